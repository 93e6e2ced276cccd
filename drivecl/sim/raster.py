"""Fill polygons with each pixel's exact covered area, so that thin, distant things do not shimmer.

An edge adds, to every pixel to its right, the signed height that it spans. Summed along a row, the
edges of a closed polygon leave the area that it covers.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from drivecl.arrays import Floats, Indices

NEAR_M = 0.5


class Canvas(NamedTuple):
    """A pinhole's projection, and the scratch space that filling needs."""

    focal_px: float
    horizon_px: float
    mount_height_m: float
    cover_steps: Floats  # (height, width): the change in coverage from one pixel to the next
    spans: Indices  # (height, 2): the first and last column that an edge touched


@njit(cache=True)
def new_canvas(height_px: int, width_px: int, focal_px: float, horizon_px: float, mount_m: float) -> Canvas:
    spans = np.empty((height_px, 2), np.int64)
    spans[:, 0], spans[:, 1] = width_px, -1
    return Canvas(focal_px, horizon_px, mount_m, np.zeros((height_px, width_px)), spans)


@njit(inline="always")
def _ramp_area(x: float) -> float:
    """The integral of clamp(u, 0, 1) up to x."""
    return 0.0 if x <= 0 else (x * x / 2 if x < 1 else x - 0.5)


@njit(inline="always")
def _add_edge(steps: Floats, spans: Indices, x0: float, y0: float, x1: float, y1: float) -> None:
    height_px, width_px = steps.shape
    sign = 1.0
    if y0 > y1:
        x0, y0, x1, y1, sign = x1, y1, x0, y0, -1.0
    if y1 - y0 < 1e-9:
        return
    slope = (x1 - x0) / (y1 - y0)
    for row in range(max(0, math.floor(y0)), min(height_px, math.ceil(y1))):
        top, bottom = max(y0, row), min(y1, row + 1)
        left, right = x0 + (top - y0) * slope, x0 + (bottom - y0) * slope
        left, right = min(left, right), max(left, right) + 1e-6
        first = min(max(math.floor(left), 0), width_px - 1)
        last = min(max(math.floor(right) + 1, 0), width_px - 1)
        height_per_px = sign * (bottom - top) / (right - left)
        before = 0.0
        for column in range(first, last + 1):
            covered = height_per_px * (_ramp_area(column + 1 - left) - _ramp_area(column + 1 - right))
            steps[row, column] += covered - before
            before = covered
        spans[row, 0], spans[row, 1] = min(spans[row, 0], first), max(spans[row, 1], last)


@njit(cache=True, fastmath=True, error_model="numpy")
def fill_polygon(
    image: Floats,
    canvas: Canvas,
    corners: Floats,
    count: int,
    rgb: tuple[float, float, float],
    opacity: float,
) -> None:
    """Blend the polygon `corners[:count]` into the planes of `image`, (3, height, width).

    Corners are (ahead of the camera, right of it, above the ground), in metres.
    """
    steps, spans = canvas.cover_steps, canvas.spans
    height_px, width_px = steps.shape
    started, first_x, first_y, last_x, last_y, top, bottom = False, 0.0, 0.0, 0.0, 0.0, 1e9, -1e9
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
            x = width_px / 2 + right_m * px_per_m
            y = canvas.horizon_px + (canvas.mount_height_m - up_m) * px_per_m
            if started:
                _add_edge(steps, spans, last_x, last_y, x, y)
            else:
                started, first_x, first_y = True, x, y
            last_x, last_y, top, bottom = x, y, min(top, y), max(bottom, y)
    if not started:
        return
    _add_edge(steps, spans, last_x, last_y, first_x, first_y)

    red, green, blue = np.float32(rgb[0]), np.float32(rgb[1]), np.float32(rgb[2])
    for row in range(max(0, math.floor(top)), min(height_px, math.ceil(bottom))):
        covered = 0.0
        # Unsigned indices spare numba's check for negative ones.
        for column in range(np.uint64(spans[row, 0]), np.uint64(spans[row, 1] + 1)):
            covered += steps[row, column]
            steps[row, column] = 0.0
            share = np.float32(min(abs(covered), 1.0) * opacity)
            image[0, row, column] += share * (red - image[0, row, column])
            image[1, row, column] += share * (green - image[1, row, column])
            image[2, row, column] += share * (blue - image[2, row, column])
        spans[row, 0], spans[row, 1] = width_px, -1
