"""The scenarios. Each is one function that adds its corner case to a suburb."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from drivecl.errors import require_choice, require_range
from drivecl.world import shapes
from drivecl.world.road import LANE_WIDTH_M, PAVED_HALF_WIDTH_M
from drivecl.world.scene import Strip
from drivecl.world.suburb import DASH_M, Suburb

_CONE_GAP_M = 3.5


@dataclass(frozen=True)
class Zone:
    """A stretch where only one lane stays open. All distances are stations."""

    warning_m: float
    taper_start_m: float
    taper_end_m: float
    end_m: float
    open_lane: str


def _normal(suburb: Suburb, start_m: float, rng: np.random.Generator) -> None:
    """Lane keeping, with nothing in the way."""


def _construction(suburb: Suburb, start_m: float, rng: np.random.Generator) -> Zone:
    """Warning signs, then a taper of cones that closes the left lane, with dashes painted over."""
    gaps_m = rng.uniform(low=(20, 30, 45, 30), high=(35, 35, 55, 40))
    warning_m, taper_start_m, taper_end_m, end_m = (start_m + np.cumsum(gaps_m)).tolist()
    for side in (-1, 1):
        roadside_m = side * (PAVED_HALF_WIDTH_M + 0.7)
        suburb.place(shapes.ROADWORKS_SIGN, warning_m, roadside_m)
        suburb.place(shapes.LEFT_LANE_ENDS_SIGN, (warning_m + taper_start_m) / 2, roadside_m)
    for station_m in np.arange(taper_start_m, end_m, _CONE_GAP_M).tolist():
        offset_m = float(np.interp(station_m, (taper_start_m, taper_end_m), (-LANE_WIDTH_M, -0.4)))
        suburb.place(
            shapes.TRAFFIC_CONE, station_m + rng.uniform(-0.3, 0.3), offset_m + rng.uniform(-0.06, 0.06)
        )
    for dash_m in suburb.dash_starts_m:
        if taper_start_m - 10 < dash_m < end_m and rng.uniform() < 0.8:
            grey, half_width_m = suburb.asphalt[0] * rng.uniform(0.75, 1.1), rng.uniform(0.15, 0.35)
            from_m, to_m = dash_m + rng.uniform(-0.6, 0.5), dash_m + DASH_M + rng.uniform(-0.5, 0.6)
            patch = Strip(from_m, to_m, -half_width_m, half_width_m, (grey, grey, grey), rng.uniform(0.85, 1))
            suburb.strips.append(patch)
    return Zone(warning_m, taper_start_m, taper_end_m, end_m, open_lane="right")


# Each scenario's builder, and the shortest drive that holds all of it [m].
SCENARIOS: dict[str, tuple[Callable[[Suburb, float, np.random.Generator], Zone | None], float]] = {
    "normal": (_normal, 30),
    "construction": (_construction, 170),
}


@dataclass
class Scenario:
    name: str = "normal"
    speed_mps: float = 15.0
    length_m: float = 180.0  # of one drive

    def __post_init__(self) -> None:
        require_choice("scenario", self.name, SCENARIOS)
        require_range("scenario.speed_mps", self.speed_mps, 5, 25)
        require_range("scenario.length_m", self.length_m, SCENARIOS[self.name][1], 10_000)
