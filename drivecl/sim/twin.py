"""The built-in world through one of the twin's cameras, at a small car's frame rate."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from drivecl.arrays import Pixels
from drivecl.metrics.judge import Event
from drivecl.sim.builtin import BuiltinSimulator
from drivecl.sim.camera import Camera
from drivecl.sim.course_drive import CourseDrive
from drivecl.sim.courses import BuiltinCourses
from drivecl.sim.environment import View
from drivecl.sim.settings import SimSettings
from drivecl.sim.twin_cameras import TwinCamera
from drivecl.world.episode import Episode
from drivecl.world.vehicle import STEPS_PER_S

_STEPS_PER_FRAME = 2


class _Simulator(BuiltinSimulator):
    def __init__(self, twin: TwinCamera) -> None:
        super().__init__(Camera(twin.width_px, twin.height_px), threads=1)
        self._twin = twin

    def look(self, views: Sequence[View]) -> Pixels:
        return np.stack([self._twin.picture(self._meshes[car], pose) for car, pose in views])


class _Drive(CourseDrive):
    def step(self, steering: float) -> Event | None:
        """The steering holds until the camera's next frame."""
        for _ in range(_STEPS_PER_FRAME):
            if event := super().step(steering):
                return event
        return None


class TwinWorld(BuiltinCourses):
    hz = STEPS_PER_S / _STEPS_PER_FRAME

    def __init__(self, twin: TwinCamera) -> None:
        super().__init__(SimSettings(), Camera(twin.width_px, twin.height_px))
        self._twin = twin

    @cached_property
    def simulator(self) -> _Simulator:
        return _Simulator(self._twin)

    def start(self, car: int, episode: Episode) -> CourseDrive:
        assert episode.plan
        return _Drive(self.simulator, car, episode.plan, episode.scenario)
