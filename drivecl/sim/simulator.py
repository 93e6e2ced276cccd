"""What moves the cars along drivecl's own courses, and draws what they see."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from drivecl.arrays import Pixels
from drivecl.sim.camera import Camera
from drivecl.world.scene import Scene
from drivecl.world.vehicle import Car, Pose


class Held(NamedTuple):
    """What a person holds in a simulator's own window."""

    keys: float = 0.0  # steering: -1, 0 or 1
    gamepad: float = 0.0
    buttons: int = 0  # a bit for each command


class Simulator(Protocol):
    """Cars are numbered from 0 to below `max_cars`, and each is alone in its own scene."""

    name: str
    camera: Camera
    max_cars: int

    def load(self, number: int, scene: Scene) -> None: ...

    def place(self, number: int, car: Car) -> None: ...

    def step(self, number: int, steering: float) -> Pose:
        """Move a car by one time step. Nothing else moves it."""

    def look(self, views: Sequence[tuple[int, Pose]]) -> Pixels:
        """One frame per (car, pose). A pose beside the car's own gives a side view."""

    def attend(self, caption: str) -> Held:
        """Keep the simulator's own window, if it has one, alive and captioned. Nothing moves."""

    def close(self) -> None: ...
