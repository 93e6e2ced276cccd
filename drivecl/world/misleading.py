"""Corner cases where the lanes stay open, but the road looks new. `side` is -1 for left and 1 for right."""

import numpy as np

from drivecl.world import shapes
from drivecl.world.road import LANE_WIDTH_M, PAVED_HALF_WIDTH_M, Bend
from drivecl.world.scene import Strip
from drivecl.world.suburb import Suburb
from drivecl.world.zone import Shift, Zone

_IN_SIGHT_M = 15.0
_TAPE = (0.98, 0.78, 0.05)
_TAPE_HALF_WIDTH_M = 0.06
_TAPE_PIECE_M = 0.5  # strips run along the road, so a slanting line is laid in short pieces
_SAND = (0.62, 0.56, 0.44)
_TUNNEL_RING_M = 3.0
_LAMPLIGHT = (1.0, 0.72, 0.3)
_LAMP_REACHES_M = (2.0, 3.2, 4.4)  # pools that overlap, and so brighten towards the wall


def yellow_lines(
    suburb: Suburb, rng: np.random.Generator, start_m: float, *, side: int, ramp_m: float, shift_m: float
) -> Zone:
    """Temporary yellow lines lead both lanes aside and back, over the white ones that they overrule."""
    back_m = start_m + ramp_m + rng.uniform(8, 16)
    shifts = Shift(start_m, start_m + ramp_m, side * shift_m), Shift(back_m, back_m + ramp_m, -side * shift_m)
    zone = Zone(start_m - _IN_SIGHT_M, start_m, back_m + ramp_m, shifts=shifts)
    from_m, to_m = start_m - 6, zone.end_m + 6
    left_m, right_m = sorted((side * (PAVED_HALF_WIDTH_M - 0.1), side * (PAVED_HALF_WIDTH_M + shift_m)))
    suburb.clear(from_m, to_m, within_m=PAVED_HALF_WIDTH_M + shift_m + 3)
    suburb.strips.append(Strip(from_m, to_m, left_m, right_m, suburb.asphalt))
    for piece_m in np.arange(from_m, to_m, _TAPE_PIECE_M).tolist():
        for line_m in (-LANE_WIDTH_M, 0.0, LANE_WIDTH_M):
            offset_m = line_m + zone.shift_m(piece_m + _TAPE_PIECE_M / 2)
            edges_m = offset_m - _TAPE_HALF_WIDTH_M, offset_m + _TAPE_HALF_WIDTH_M
            suburb.strips.append(Strip(piece_m, piece_m + _TAPE_PIECE_M, *edges_m, _TAPE))
    return zone


def worn_markings(
    suburb: Suburb, rng: np.random.Generator, start_m: float, *, bend: Bend, paint_left: float
) -> Zone:
    """A tight bend where little paint is left, and sand has drifted over the road's edges."""
    end_m = start_m + bend.length_m
    worn_m = PAVED_HALF_WIDTH_M - 0.5
    suburb.strips.append(Strip(start_m, end_m, -worn_m, worn_m, suburb.asphalt, 1 - paint_left))
    for side in (-1, 1):
        reach_m = PAVED_HALF_WIDTH_M
        for station_m in np.arange(start_m, end_m, 1.5).tolist():
            reach_m = float(
                np.clip(reach_m + rng.normal(-0.05, 0.25), LANE_WIDTH_M - 0.5, PAVED_HALF_WIDTH_M)
            )
            left_m, right_m = sorted((side * reach_m, side * (PAVED_HALF_WIDTH_M + 1.2)))
            suburb.strips.append(Strip(station_m, station_m + 1.6, left_m, right_m, _SAND))
    return Zone(start_m - _IN_SIGHT_M, start_m, end_m)


def tunnel(suburb: Suburb, rng: np.random.Generator, start_m: float, *, bend: Bend, darkness: float) -> Zone:
    """A bend between walls, under a roof. A scene has one light, so gloom and lamplight are paint."""
    end_m, wall_m = start_m + bend.length_m, PAVED_HALF_WIDTH_M + rng.uniform(0.4, 0.8)
    suburb.clear(start_m - 8, end_m + 8, within_m=60)
    suburb.strips.append(Strip(start_m, end_m, -wall_m, wall_m, (0.02, 0.015, 0.0), darkness))
    for side in (-1, 1):
        suburb.place(shapes.TUNNEL_PORTALS[side], start_m - 1, side * wall_m)
        for number, station_m in enumerate(np.arange(start_m + 1, end_m, _TUNNEL_RING_M).tolist()):
            lamp = number % 4 == 2 + side
            suburb.place(shapes.tunnel_ring(side, lamp), station_m, side * wall_m)
            for reach_m in _LAMP_REACHES_M if lamp else ():
                along_m = station_m - 0.6 * reach_m, station_m + 0.6 * reach_m
                left_m, right_m = sorted((side * wall_m, side * (wall_m - reach_m)))
                suburb.strips.append(Strip(*along_m, left_m, right_m, _LAMPLIGHT, 0.16))
    return Zone(start_m - _IN_SIGHT_M, start_m, end_m)


def sharp_bend(suburb: Suburb, rng: np.random.Generator, start_m: float, *, bend: Bend) -> Zone:
    """A bend far tighter than a highway's, with chevrons along its outside."""
    end_m, side = start_m + bend.length_m, 1 if bend.curvature_per_m > 0 else -1
    for station_m in np.arange(start_m + rng.uniform(0, 4), end_m + 6, 6).tolist():
        suburb.place(shapes.CHEVRONS[side], station_m, -side * (PAVED_HALF_WIDTH_M + 1.2))
    return Zone(start_m - _IN_SIGHT_M, start_m, end_m + 10)
