"""A script drives the twin as a person would, and saves the drive as plain files."""

import csv
import math
from collections import deque
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from drivecl.driving.rollout import Controller, roll_out
from drivecl.errors import DriveclError
from drivecl.metrics.judge import Event
from drivecl.sim.environment import Drive
from drivecl.sim.twin import TwinWorld
from drivecl.world.episode import Episode
from drivecl.world.vehicle import FULL_LOCK_DEG

_REACTION_S = 0.2
_NOISE_DEG, _NOISE_MEMORY_S = 0.3, 1.0
_PAUSE_S = 10.0  # in the log, between two roads
_JPEG_QUALITY = 85
_MOST_TRIES = 20


class _ScriptedPerson(Controller):
    """Steers as the expert does, but late and with a slowly wandering error."""

    def __init__(self, world: TwinWorld, folder: Path, rng: np.random.Generator) -> None:
        self._world, self._folder, self._rng = world, folder, rng
        self.rows: list[tuple[str, float, float]] = []
        self._time_s = self._noise = 0.0

    def drive(self, drive: Drive) -> bool:
        """Whether it went without an event. Otherwise nothing of it is kept."""
        first_row, late_frames = len(self.rows), round(_REACTION_S * self._world.hz)
        self._intentions, self._had_event = deque([drive.expert_steering()] * late_frames), False
        self._time_s += _PAUSE_S
        roll_out([drive], self)
        if self._had_event:
            del self.rows[first_row:]
        return not self._had_event

    def after_step(self, drive: Drive, event: Event | None) -> None:
        self._had_event |= event is not None

    def steer(self, drives: Sequence[Drive]) -> list[float]:
        (drive,), kept = drives, math.exp(-1 / self._world.hz / _NOISE_MEMORY_S)
        kick = self._rng.normal(0, _NOISE_DEG / FULL_LOCK_DEG * math.sqrt(1 - kept**2))
        self._noise = kept * self._noise + kick
        self._intentions.append(drive.expert_steering())
        steering, image = self._intentions.popleft() + self._noise, f"{len(self.rows)}.jpg"
        Image.fromarray(self._world.look([drive.view()])[0]).save(self._folder / image, quality=_JPEG_QUALITY)
        self.rows.append((image, round(steering, 6), round(self._time_s, 4)))
        self._time_s += 1 / self._world.hz
        return [steering]


def write_recording(
    world: TwinWorld,
    episodes: Sequence[Episode],
    folder: Path,
    seed: Sequence[int],
    *,
    hazards_only: bool = False,
) -> None:
    """Write JPEG files, and a table of their steering and times. Nothing else of the world is in them."""
    person = _ScriptedPerson(world, folder, np.random.default_rng(seed))

    def started(episode: Episode) -> Drive:
        drive = world.start(0, episode)
        if hazards_only:
            drive.keep_to_hazard()
        return drive

    for episode in episodes:
        # One merge in ten touches a cone. A person would delete it, and drive it again.
        if not any(person.drive(started(episode)) for _ in range(_MOST_TRIES)):
            raise DriveclError(f"The scripted driver cannot drive {episode} without an event.")
    with (folder / "log.csv").open("w", newline="") as log:
        csv.writer(log).writerows([("image", "steering", "time_s"), *person.rows])
