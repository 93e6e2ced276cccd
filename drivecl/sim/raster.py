"""Fill polygons with each pixel's exact covered area, so that thin, distant things do not shimmer.

In each row, an edge adds to every pixel the signed area of that pixel which lies to its right. The edges
of a closed polygon leave the area that it covers. Most polygons are a few pixels wide, so one
vector of columns holds a whole row of them.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from drivecl.arrays import Floats
from drivecl.runtime.compiled import borrowing
from drivecl.runtime.lanes import LANES, Lanes, greater, lane_numbers, lesser, read, write

NEAR_M = 0.5
MAX_CORNERS = 512


class Canvas(NamedTuple):
    """A pinhole's projection, and the scratch space that filling needs."""

    focal_px: float
    horizon_px: float
    mount_height_m: float
    width_px: int
    cover: Floats  # (height, width + LANES). Up to the width, it is all zero between polygons.
    outline_px: Floats  # a row of x and y for each point


@njit(cache=True)
def new_canvas(height_px: int, width_px: int, focal_px: float, horizon_px: float, mount_m: float) -> Canvas:
    if width_px < LANES:
        raise ValueError("A picture must be at least 8 pixels wide.")
    cover = np.zeros((height_px, width_px + LANES), np.float32)
    return Canvas(focal_px, horizon_px, mount_m, width_px, cover, np.empty((2 * MAX_CORNERS, 2)))


@njit(inline="always")
def _project(canvas: Canvas, corners: Floats, count: int) -> int:
    """Write the outline of what lies beyond the near plane, and return its number of points."""
    points = 0
    for corner in range(count):
        before = corner - 1 if corner else count - 1
        ahead0, ahead1 = corners[before, 0], corners[corner, 0]
        # Each side gives up to two points: where it crosses the near plane, and its end.
        for crossing in (True, False):
            if not ((ahead0 < NEAR_M) != (ahead1 < NEAR_M) if crossing else ahead1 >= NEAR_M):
                continue
            back = (ahead1 - NEAR_M) / (ahead1 - ahead0) if crossing else 0.0
            px_per_m = canvas.focal_px / (NEAR_M if crossing else ahead1)
            right_m = corners[corner, 1] + back * (corners[before, 1] - corners[corner, 1])
            up_m = corners[corner, 2] + back * (corners[before, 2] - corners[corner, 2])
            canvas.outline_px[points, 0] = canvas.width_px / 2 + right_m * px_per_m
            canvas.outline_px[points, 1] = canvas.horizon_px + (canvas.mount_height_m - up_m) * px_per_m
            points += 1
    return points


@njit(inline="always")
def _within_one(values: Lanes) -> Lanes:
    return lesser(greater(values, 0), 1)


@njit(inline="always")
def _add_edge(cover: Floats, first: int, end: int, x0: float, y0: float, x1: float, y1: float) -> None:
    if y0 == y1:
        return
    slope, sign = (x1 - x0) / (y1 - y0), math.copysign(1.0, y1 - y0)
    # The vectors to its left get nothing, and those to its right get each row's whole height.
    column = first + max(0, math.floor(min(x0, x1)) - first) // LANES * LANES
    high, low = min(y0, y1), max(y0, y1)
    for row in range(max(0, math.floor(high)), min(len(cover), math.ceil(low))):
        top, bottom = max(high, row), min(low, row + 1)
        height, run = sign * (bottom - top), np.float32(abs(slope) * (bottom - top) + 1e-6)
        per_run, right = np.float32(1) / run, x0 + max((top - y0) * slope, (bottom - y0) * slope)
        at = column
        while at < end and at < right:
            # The pixel's width to the right of the edge is `past + run * t`, cut to 0..1, for t in 0..1.
            past = lane_numbers() + (at + 1 - right)
            enters, leaves = _within_one(past * -per_run), _within_one((1 - past) * per_run)
            mean_width = 1 - leaves + (leaves - enters) * (past + (enters + leaves) * run * 0.5)
            write(cover, (row, at), read(cover, (row, at)) + height * mean_width)
            at += LANES
        while at < end:
            write(cover, (row, at), read(cover, (row, at)) + height)
            at += LANES


@borrowing
def fill_polygon(
    image: Floats,
    canvas: Canvas,
    corners: Floats,
    count: int,
    rgb: tuple[float, float, float],
    opacity: float,
) -> None:
    """Blend the polygon `corners[:count]` into the planes of `image`, (3 or 1, height, width).

    Corners are (ahead of the camera, right of it, above the ground), in metres.
    """
    cover, outline, points = canvas.cover, canvas.outline_px, _project(canvas, corners, count)
    height_px, width_px = len(cover), canvas.width_px
    left, right, top, bottom = 1e9, -1e9, 1e9, -1e9
    for point in range(points):
        left, right = min(left, outline[point, 0]), max(right, outline[point, 0])
        top, bottom = min(top, outline[point, 1]), max(bottom, outline[point, 1])
    first, end = max(0, math.floor(left)), min(width_px, math.ceil(right))
    if first >= end:
        return
    for point in range(points):
        before = point - 1 if point else points - 1
        _add_edge(
            cover, first, end, outline[before, 0], outline[before, 1], outline[point, 0], outline[point, 1]
        )

    for row in range(max(0, math.floor(top)), min(height_px, math.ceil(bottom))):
        for column in range(first, end, LANES):
            # A vector that is moved back from the picture's edge finds no cover where it has been.
            at = min(column, width_px - LANES)
            covered = read(cover, (row, at))
            share = lesser(greater(covered, 0 - covered), 1) * opacity
            write(cover, (row, at), lane_numbers() * 0)
            for plane in range(3):
                if plane < len(image):
                    behind = read(image, (plane, row, at))
                    write(image, (plane, row, at), behind + share * (rgb[plane] - behind))
