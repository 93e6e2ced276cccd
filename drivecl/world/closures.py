"""Corner cases that block a lane. `side` is -1 for left and 1 for right."""

import math

import numpy as np

from drivecl.world import shapes
from drivecl.world.road import LANE_WIDTH_M, PAVED_HALF_WIDTH_M
from drivecl.world.scene import Strip
from drivecl.world.suburb import DASH_M, Suburb
from drivecl.world.zone import Merge, Zone

_CONE_GAP_M = 3.5
_BARRIER_GAP_M = 3.0
_BARRIERS_PAST_TAPER_M = 4.0
_SWERVE_M = 24.0  # from further away, a car is too few pixels to learn from
_IN_SIGHT_M = 20.0  # where no sign warns of a hazard, a merge may begin this far before it


def _lane_opposite(side: int) -> str:
    return "right" if side < 0 else "left"


def lane_closure(
    suburb: Suburb,
    rng: np.random.Generator,
    start_m: float,
    *,
    side: int,
    signs_m: float,
    taper_m: float,
    closed_m: float,
) -> Zone:
    """Warning signs, then a taper of cones that closes one lane, with dashes painted over."""
    taper_start_m, taper_end_m, end_m = (start_m + np.cumsum([signs_m, taper_m, closed_m])).tolist()
    for roadside_m in (-PAVED_HALF_WIDTH_M - 0.7, PAVED_HALF_WIDTH_M + 0.7):
        suburb.place(shapes.ROADWORKS_SIGN, start_m, roadside_m)
        suburb.place(shapes.LANE_ENDS_SIGNS[side], start_m + signs_m / 2, roadside_m)
    for station_m in np.arange(taper_start_m, end_m, _CONE_GAP_M).tolist():
        offset_m = side * float(np.interp(station_m, (taper_start_m, taper_end_m), (LANE_WIDTH_M, 0.4)))
        suburb.place(
            shapes.TRAFFIC_CONE, station_m + rng.uniform(-0.3, 0.3), offset_m + rng.uniform(-0.06, 0.06)
        )
    for dash_m in suburb.dash_starts_m:
        if taper_start_m - 10 < dash_m < end_m and rng.uniform() < 0.8:
            grey, half_width_m = suburb.asphalt[0] * rng.uniform(0.75, 1.1), rng.uniform(0.15, 0.35)
            from_m, to_m = dash_m + rng.uniform(-0.6, 0.5), dash_m + DASH_M + rng.uniform(-0.5, 0.6)
            patch = Strip(from_m, to_m, -half_width_m, half_width_m, (grey, grey, grey), rng.uniform(0.85, 1))
            suburb.strips.append(patch)
    return Zone(
        start_m, taper_start_m, end_m, (Merge(start_m, taper_start_m, taper_end_m, _lane_opposite(side)),)
    )


def stalled_car(
    suburb: Suburb,
    rng: np.random.Generator,
    start_m: float,
    *,
    triangle_m: float,
    offset_m: float,
    paint: float,
) -> Zone:
    """A warning triangle on the shoulder, then a car that stands in the right lane."""
    car_m, paints = start_m + triangle_m, shapes.CAR_PAINTS
    colour = paints[min(int(paint * len(paints)), len(paints) - 1)]
    suburb.place(shapes.WARNING_TRIANGLE, start_m, PAVED_HALF_WIDTH_M - rng.uniform(0, 0.3))
    suburb.place(shapes.car(colour), car_m, offset_m, turn_rad=rng.uniform(-0.03, 0.1))
    merge = Merge(start_m - _IN_SIGHT_M, car_m - _SWERVE_M, car_m, "left")
    return Zone(merge.warning_m, start_m, car_m + 10, (merge,))


def chicane(
    suburb: Suburb, rng: np.random.Generator, start_m: float, *, side: int, taper_m: float, gap_m: float
) -> Zone:
    """Barriers close the lane on `side`, and after a gap the other one."""
    merges: list[Merge] = []
    row_m = taper_m + _BARRIERS_PAST_TAPER_M
    for closed_side, from_m in ((side, start_m), (-side, start_m + row_m + gap_m)):
        for number, along_m in enumerate(np.arange(0, row_m, _BARRIER_GAP_M).tolist()):
            offset_m = float(np.interp(along_m, (0, taper_m), (LANE_WIDTH_M + 0.3, 0.6)))
            slant_rad = math.atan2(LANE_WIDTH_M - 0.3, taper_m) * (along_m < taper_m)
            turn_rad = rng.uniform(-0.04, 0.04) - closed_side * slant_rad
            suburb.place(shapes.BARRIERS[number % 2], from_m + along_m, closed_side * offset_m, 1.0, turn_rad)
        warning_m = from_m - (gap_m if merges else _IN_SIGHT_M)
        merges.append(Merge(warning_m, from_m, from_m + taper_m, _lane_opposite(closed_side)))
    return Zone(merges[0].warning_m, start_m, merges[1].taper_start_m + row_m, tuple(merges))
