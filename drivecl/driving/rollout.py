"""The one loop that steps an environment, for `record`, `evaluate`, `capture`, `hunt` and `--watch`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from drivecl.metrics.judge import Event
from drivecl.sim.environment import Drive


class Controller(ABC):
    """Whoever has the wheel in a rollout, together with what they write down."""

    def is_driving(self, drive: Drive) -> bool:
        return not drive.finished

    @abstractmethod
    def steer(self, drives: Sequence[Drive]) -> Sequence[float | None]:
        """Give each car's steering. None holds a car still, as in a pause."""

    def after_step(self, drive: Drive, event: Event | None) -> None:  # noqa: B027
        """Told of each step that a car has made."""


def roll_out(drives: Sequence[Drive], controller: Controller) -> None:
    """The cars step side by side, so that a network sees their frames as one batch."""
    while running := [drive for drive in drives if controller.is_driving(drive)]:
        for drive, steering in zip(running, controller.steer(running), strict=True):
            if steering is not None:
                controller.after_step(drive, drive.step(steering))
