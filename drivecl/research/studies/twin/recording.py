"""A script drives the twin as a person would, and saves the drive as plain files."""

import csv
import math
from collections import deque
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from drivecl.driving.rollout import Controller, roll_out
from drivecl.sim.environment import Drive
from drivecl.sim.twin import TwinWorld
from drivecl.world.episode import Episode
from drivecl.world.vehicle import FULL_LOCK_DEG

_REACTION_S = 0.2
_NOISE_DEG, _NOISE_MEMORY_S = 0.3, 1.0
_PAUSE_S = 10.0  # in the log, between two roads
_JPEG_QUALITY = 85


class _ScriptedPerson(Controller):
    """Steers as the expert does, but late and with a slowly wandering error."""

    def __init__(self, world: TwinWorld, folder: Path, rng: np.random.Generator) -> None:
        self._world, self._folder, self._rng = world, folder, rng
        self.rows: list[tuple[str, float, float]] = []
        self._time_s = self._noise = 0.0

    def drive(self, drive: Drive) -> None:
        late_frames = round(_REACTION_S * self._world.hz)
        self._intentions = deque([drive.expert_steering()] * late_frames)
        self._time_s += _PAUSE_S
        roll_out([drive], self)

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
    for episode in episodes:
        drive = world.start(0, episode)
        if hazards_only:
            drive.keep_to_hazard()
        person.drive(drive)
    with (folder / "log.csv").open("w", newline="") as log:
        csv.writer(log).writerows([("image", "steering", "time_s"), *person.rows])
