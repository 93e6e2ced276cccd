"""A policy drives alone, and every step is written down for its score."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from drivecl.driving.film import FilmCamera
from drivecl.driving.rollout import Controller, roll_out
from drivecl.metrics.judge import Event
from drivecl.metrics.scores import Disengagement, Outcome
from drivecl.policies.policy import STEERING, Policy
from drivecl.sim.environment import Drive, Environment
from drivecl.world.episode import Episode

MAX_CARS = 112
MAX_FILMED = 200  # of a scenario's first drives; films of all would fill the memory

_PIXELS_PER_BATCH = MAX_CARS * 66 * 200


class ScoredPolicy(Controller):
    """With `until_failure` a drive ends at its first event, which alone decides if it passes.

    `advance` is told of each step, with the share of a drive that it made.
    """

    def __init__(
        self,
        environment: Environment,
        policy: Policy,
        advance: Callable[[float], None] = lambda drives: None,
        until_failure: bool = False,
    ) -> None:
        self._environment, self._policy = environment, policy
        self._advance, self._until_failure = advance, until_failure
        self._rows: defaultdict[Drive, list[tuple[float, ...]]] = defaultdict(list)
        self._disengagements: defaultdict[Drive, list[Disengagement]] = defaultdict(list)
        self._shares: defaultdict[Drive, float] = defaultdict(float)
        self._stopped: set[Drive] = set()
        self._cameras: dict[Drive, FilmCamera] = {}

    def drive_all(self, episodes: Sequence[Episode]) -> list[Outcome]:
        environment, outcomes = self._environment, list[Outcome]()
        frames_per_batch = _PIXELS_PER_BATCH // (environment.rig.width_px * environment.rig.height_px)
        cars = min(max(1, frames_per_batch), environment.max_cars)
        for first in range(0, len(episodes), cars):
            drives = [environment.start(car, one) for car, one in enumerate(episodes[first : first + cars])]
            if not environment.can_be_redrawn:
                self._cameras = {
                    one: FilmCamera(environment.hz) for one in drives if one.episode.number < MAX_FILMED
                }
            roll_out(drives, self)
            outcomes += map(self._outcome, drives)
        return outcomes

    def is_driving(self, drive: Drive) -> bool:
        return not drive.finished and drive not in self._stopped

    def choose(self, drives: Sequence[Drive]) -> list[float]:
        self._frames = self._environment.look([drive.view() for drive in drives])
        steering: list[float] = self._policy.controls(self._frames)[STEERING].tolist()
        return steering

    def steer(self, drives: Sequence[Drive]) -> list[float]:
        steering = self.choose(drives)
        for place, (drive, own) in enumerate(zip(drives, steering, strict=True)):
            if drive in self._cameras and not self._disengagements[drive]:
                self._cameras[drive].add(len(self._rows[drive]), self._frames[place])
            row = own, drive.expert_steering(), drive.station_m, drive.offset_m, *drive.pose
            self._rows[drive].append(row)
        return steering

    def after_step(self, drive: Drive, event: Event | None) -> None:
        if event:
            self._disengagements[drive].append(Disengagement(len(self._rows[drive]) - 1, event))
        self._show(drive, event)
        if event and (self._until_failure or not drive.resume_past_hazard()):
            self._stopped.add(drive)
        share = 1.0 if drive in self._stopped else drive.share_done
        self._advance(share - self._shares[drive])
        self._shares[drive] = share

    def _show(self, drive: Drive, event: Event | None) -> None:
        """`--watch` draws each step here, before the car is put back after an event."""

    def _outcome(self, drive: Drive) -> Outcome:
        rows, degrees = np.array(self._rows.pop(drive)), self._environment.lock_deg
        events = tuple(self._disengagements.pop(drive, ()))
        self._stopped.discard(drive)
        del self._shares[drive]
        traces = rows[:, 0] * degrees, rows[:, 1] * degrees, rows[:, 2], rows[:, 3], rows[:, 4:]
        film = self._cameras[drive].film() if events and drive in self._cameras else None
        return Outcome(drive.episode, False, *traces, events, self._environment.hz, film)
