"""The policy seam: camera frames in, controls out."""

from collections.abc import Mapping
from typing import Protocol

from drivecl.arrays import Floats, Pixels
from drivecl.store.records import Rig

STEERING, THROTTLE = "steering", "throttle"
BUILT_IN_NETWORK = "pilotnet"


class Policy(Protocol):
    """It sees pixels only, and each frame by itself. One that can also be trained is a `Network`."""

    @property
    def rig(self) -> Rig:
        """The camera that it sees through, and the unit that it steers in."""

    def controls(self, frames: Pixels) -> Mapping[str, Floats]:
        """From (n, height, width, 3) RGB frames, n finite values of `STEERING`, and of any `THROTTLE`."""
