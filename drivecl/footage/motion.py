"""The car's motion from each frame of a burst to the next."""

from typing import NamedTuple

from drivecl.arrays import Floats
from drivecl.footage.geometry import shifted, turned


class Motion(NamedTuple):
    """Each array has the shape (bursts, pairs in a burst, 1), so that it broadcasts over a pair's points."""

    turn_rad: Floats
    ahead: Floats
    nod_rad: Floats
    lean_rad: Floats

    def rotated(self, rays: Floats) -> Floats:
        """Where far points are seen in the later frame."""
        return turned(rays, self.turn_rad, self.nod_rad, self.lean_rad)

    def moved(self, rays: Floats, lever: float) -> Floats:
        """Where points on the ground are seen in the later frame."""
        return self.rotated(shifted(rays, self.ahead, self._right(lever)))

    def undone(self, rays: Floats, lever: float) -> Floats:
        """Where points on the ground were seen in the earlier frame."""
        level = turned(turned(rays, 0.0, -self.nod_rad, -self.lean_rad), -self.turn_rad)
        return shifted(level, -self.ahead, -self._right(lever))

    def pair(self, burst: int, number: int) -> Motion:
        return Motion(*(part[burst, number] for part in self))

    def _right(self, lever: float) -> Floats:
        """The car follows an arc, and a camera ahead of its rear axle also swings out."""
        return (self.ahead / 2 + lever) * self.turn_rad
