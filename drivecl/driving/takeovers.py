"""When a scripted expert takes the wheel from a policy."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from drivecl.driving.driver import Correction
from drivecl.driving.rollout import Controller, roll_out
from drivecl.metrics.judge import Event
from drivecl.policies.policy import STEERING
from drivecl.runtime.progress import notice
from drivecl.sim.environment import Drive, Environment
from drivecl.sim.probes import traced
from drivecl.world.episode import Episode

_DEPARTURE_STEPS = 3  # one odd frame is no reason to grab the wheel
_LEADS_S = (0.5, 1, 2, 4, 8)  # before a failure, tried in turn
_ADVISED_S, _BEYOND_S = 8, 5  # before a failure, and after it


class Takeover(NamedTuple):
    applied: list[float]  # by the policy, up to the takeover
    steps: float = math.inf  # that the expert then drives at most
    advised_from: float = math.inf  # from this step on, the expert labels the policy's frames too


def at_first_departure(environment: Environment, drive: Drive, correction: Correction) -> Takeover | None:
    """The policy drives, until it steers far from the expert or causes an event.

    The expert labels the way there too. Otherwise a retraining may spoil the approach, which was driven well.
    """
    watch = _SafetyWatch(environment, correction, correction.departure_deg)
    roll_out([drive], watch)
    return Takeover(watch.applied, advised_from=0) if watch.stopped else None


def before_its_failure(environment: Environment, drive: Drive, correction: Correction) -> Takeover | None:
    """The policy drives until it fails. The takeover is the latest from which the expert gets past.

    An expert that comes early never meets the hazard from close by, and nor would the new model. So it comes
    late, and says what it would have steered on the way there.
    """
    watch = _SafetyWatch(environment, correction, math.inf)
    roll_out([drive], watch)
    if not watch.stopped:
        return None
    failure, hz = len(watch.applied), environment.hz
    for lead_s in _LEADS_S:
        step = max(0, failure - math.ceil(lead_s * hz))
        takeover = Takeover(watch.applied[:step], failure - step + _BEYOND_S * hz, failure - _ADVISED_S * hz)
        if _expert_gets_past(environment, drive.episode, takeover):
            return takeover
    notice(f"  the model failed on {drive.episode.id}, but so did the expert", style="yellow")
    return None


class _SafetyWatch(Controller):
    def __init__(self, environment: Environment, correction: Correction, departure_deg: float) -> None:
        self._environment, self._policy, self._departure_deg = environment, correction.policy, departure_deg
        self._departed_steps = 0
        self.applied: list[float] = []
        self.stopped = False

    def is_driving(self, drive: Drive) -> bool:
        return not (drive.finished or self.stopped)

    def steer(self, drives: Sequence[Drive]) -> list[float | None]:
        (drive,) = drives
        self._steering = float(self._policy.controls(self._environment.look([drive.view()]))[STEERING][0])
        away_deg = abs(self._steering - drive.expert_steering()) * self._environment.lock_deg
        self._departed_steps = self._departed_steps + 1 if away_deg > self._departure_deg else 0
        self.stopped = self._departed_steps == _DEPARTURE_STEPS
        return [None if self.stopped else self._steering]

    def after_step(self, drive: Drive, event: Event | None) -> None:
        if event:  # the expert takes over before the step that caused it
            self.stopped = True
        else:
            self.applied.append(self._steering)


def _expert_gets_past(environment: Environment, episode: Episode, takeover: Takeover) -> bool:
    """Rehearse a takeover, unrecorded."""
    applied = takeover.applied

    def steer(drive: Drive, step: int) -> float:
        return applied[step] if step < len(applied) else drive.expert_steering()

    return not traced(environment, episode, steer, len(applied) + takeover.steps).event
