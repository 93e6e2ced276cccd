"""The centre line of a two-lane, one-way highway."""

import math
from typing import NamedTuple

import numpy as np

from drivecl.arrays import Floats
from drivecl.world.vehicle import Pose

LANE_WIDTH_M = 3.6
PAVED_HALF_WIDTH_M = LANE_WIDTH_M + 0.9
LANE_OFFSETS_M = {"left": -LANE_WIDTH_M / 2, "right": LANE_WIDTH_M / 2}

# (chance, length range [m], radius range [m]) of straights, gentle bends and sharp bends
_SECTIONS = (
    (0.35, (30, 90), None),
    (0.50, (40, 110), (150, 500)),
    (0.15, (30, 50), (55, 100)),
)
_TRANSITION_M = 21
# Past this heading the next bend turns back, so that a road never crosses itself.
_TURN_BACK_RAD = 0.5


class Bend(NamedTuple):
    start_m: float
    length_m: float
    curvature_per_m: float  # positive to the right


class Road:
    """A centre line, sampled at every metre of station."""

    def __init__(self, curvature_per_m: Floats) -> None:
        heading_rad = np.concatenate([[0.0], np.cumsum(curvature_per_m)])
        chord_rad = (heading_rad[:-1] + heading_rad[1:]) / 2
        x_m = np.concatenate([[0.0], np.cumsum(np.cos(chord_rad))])
        y_m = np.concatenate([[0.0], np.cumsum(np.sin(chord_rad))])
        self.length_m = len(curvature_per_m)
        self.centre_line: Floats = np.column_stack([x_m, y_m, heading_rad])
        self._samples: list[list[float]] = self.centre_line.tolist()

    @classmethod
    def random(cls, length_m: float, rng: np.random.Generator, bend: Bend | None = None) -> Road:
        """Random sections, with `bend` laid over them."""
        curvature_per_m: list[float] = []
        while len(curvature_per_m) < length_m + _TRANSITION_M:
            _, lengths_m, radii_m = _SECTIONS[rng.choice(len(_SECTIONS), p=[s[0] for s in _SECTIONS])]
            heading_rad = sum(curvature_per_m)
            side = -np.sign(heading_rad) if abs(heading_rad) > _TURN_BACK_RAD else rng.choice([-1, 1])
            section_per_m = side / rng.uniform(*radii_m) if radii_m else 0.0
            curvature_per_m += [section_per_m] * int(rng.integers(*lengths_m))
        if bend:
            first, count = round(bend.start_m) + _TRANSITION_M // 2, round(bend.length_m)
            curvature_per_m[first : first + count] = [bend.curvature_per_m] * count
        # Averaging the curvature joins the sections with clothoids, as real roads are laid out.
        eased = np.convolve(curvature_per_m, np.full(_TRANSITION_M, 1 / _TRANSITION_M), mode="valid")
        return cls(eased[: math.ceil(length_m)])

    def pose_at(self, station_m: float, offset_m: float = 0.0) -> Pose:
        index = min(max(int(station_m), 0), self.length_m - 1)
        share = station_m - index
        (x0, y0, heading0), (x1, y1, heading1) = self._samples[index], self._samples[index + 1]
        centre = Pose(
            x0 + share * (x1 - x0), y0 + share * (y1 - y0), heading0 + share * (heading1 - heading0)
        )
        return centre.moved(right_m=offset_m) if offset_m else centre

    def nearest(self, pose: Pose) -> tuple[float, float]:
        """The whole station closest to a pose anywhere, and the distance to it."""
        distances_m2 = (self.centre_line[:, 0] - pose.x_m) ** 2 + (self.centre_line[:, 1] - pose.y_m) ** 2
        station = distances_m2.argmin()
        return float(station), math.sqrt(distances_m2[station])

    def locate(self, pose: Pose, near_station_m: float) -> tuple[float, float]:
        """The station and offset of a pose that is within a few metres of `near_station_m`."""
        station_m, offset_m = near_station_m, 0.0
        for _ in range(3):
            ahead_m, offset_m = self.pose_at(station_m).sees(pose.x_m, pose.y_m)
            station_m += ahead_m
        return station_m, offset_m
