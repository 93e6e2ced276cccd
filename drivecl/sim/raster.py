"""Fill polygons with each pixel's exact covered area, so that thin, distant things do not shimmer.

In each row, an edge adds to every pixel the signed area of that pixel which lies to its right. The edges
of a closed polygon leave the area that it covers. The loops over columns have no branches, so they
compile to vector instructions; their indices are unsigned, which spares numba's check for negative ones.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from drivecl.arrays import Floats
from drivecl.runtime.compiled import borrowing

NEAR_M = 0.5
MAX_CORNERS = 512

_LANES = 16  # columns are taken in whole vectors
_ZERO, _HALF, _ONE = np.float32(0), np.float32(0.5), np.float32(1)


class Canvas(NamedTuple):
    """A pinhole's projection, and the scratch space that filling needs."""

    focal_px: float
    horizon_px: float
    mount_height_m: float
    cover: Floats  # (height, width), all zero between polygons
    outline_px: Floats  # a row of x and y for each point


@njit(cache=True)
def new_canvas(height_px: int, width_px: int, focal_px: float, horizon_px: float, mount_m: float) -> Canvas:
    cover = np.zeros((height_px, width_px), np.float32)
    return Canvas(focal_px, horizon_px, mount_m, cover, np.empty((2 * MAX_CORNERS, 2)))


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
            canvas.outline_px[points, 0] = canvas.cover.shape[1] / 2 + right_m * px_per_m
            canvas.outline_px[points, 1] = canvas.horizon_px + (canvas.mount_height_m - up_m) * px_per_m
            points += 1
    return points


@njit(inline="always")
def _add_edge(cover: Floats, first: int, columns: int, x0: float, y0: float, x1: float, y1: float) -> None:
    if y0 == y1:
        return
    slope, sign = (x1 - x0) / (y1 - y0), math.copysign(1.0, y1 - y0)
    # The vectors to its left get nothing.
    skipped = max(0, math.floor(min(x0, x1)) - first) // _LANES * _LANES
    first, columns = first + skipped, max(0, columns - skipped)
    high, low = min(y0, y1), max(y0, y1)
    for row in range(max(0, math.floor(high)), min(len(cover), math.ceil(low))):
        top, bottom = max(high, row), min(low, row + 1)
        height = np.float32(sign * (bottom - top))
        run = np.float32(abs(slope) * (bottom - top) + 1e-6)
        per_run = _ONE / run
        right = np.float32(x0 - first + max((top - y0) * slope, (bottom - y0) * slope))
        for column in range(np.uint64(columns)):
            # The pixel's width to the right of the edge is `past + run * t`, cut to 0..1, for t in 0..1.
            past = np.float32(np.int32(column)) + _ONE - right
            enters, leaves = (
                min(max(-past * per_run, _ZERO), _ONE),
                min(max((_ONE - past) * per_run, _ZERO), _ONE),
            )
            mean_width = _ONE - leaves + (leaves - enters) * (past + run * _HALF * (enters + leaves))
            cover[np.uint64(row), np.uint64(first) + column] += height * mean_width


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
    height_px, width_px = cover.shape
    left, right, top, bottom = 1e9, -1e9, 1e9, -1e9
    for point in range(points):
        left, right = min(left, outline[point, 0]), max(right, outline[point, 0])
        top, bottom = min(top, outline[point, 1]), max(bottom, outline[point, 1])
    first, end = max(0, math.floor(left)), min(width_px, math.ceil(right))
    if first >= end:
        return
    columns = min(width_px, (end - first + _LANES - 1) // _LANES * _LANES)
    first = min(first, width_px - columns)
    for point in range(points):
        before = point - 1 if point else points - 1
        _add_edge(
            cover,
            first,
            columns,
            outline[before, 0],
            outline[before, 1],
            outline[point, 0],
            outline[point, 1],
        )

    red, green, blue, most = np.float32(rgb[0]), np.float32(rgb[1]), np.float32(rgb[2]), np.float32(opacity)
    for row in range(
        np.uint64(max(0, math.floor(top))), np.uint64(max(0, min(height_px, math.ceil(bottom))))
    ):
        for column in range(np.uint64(first), np.uint64(first + columns)):
            share = min(abs(cover[row, column]), _ONE) * most
            cover[row, column] = 0
            image[0, row, column] += share * (red - image[0, row, column])
            if len(image) == 3:
                image[1, row, column] += share * (green - image[1, row, column])
                image[2, row, column] += share * (blue - image[2, row, column])
