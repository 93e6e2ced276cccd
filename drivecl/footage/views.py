"""Redraw a frame as it would look from beside the recorded path, taking the ground as flat."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from drivecl.arrays import Floats, Mask, Pixels
from drivecl.footage.geometry import in_view, pixel_grid, pixels_of, rays_of, shifted, turned
from drivecl.store.calibration import CameraFit

_CELL_PX = (8, 3)  # the move is worked out on a grid this coarse, and is linear in between
_WEIGHT_BITS = 8


class _Window(NamedTuple):
    """Where a frame lies in the camera's picture, and how much of that shows the road. All in its pixels."""

    column_step: float  # from one of the frame's pixels to the next
    row_step: float
    top_row: float
    lowest_row: float
    middle_column: float
    middle_row: float
    circle_px: float


class Viewer:
    """For frames of `size_px`, a width and a height, that show the camera's picture between two `rows`."""

    def __init__(
        self, camera: CameraFit, size_px: tuple[int, int], rows: tuple[float, float] | None = None
    ) -> None:
        (width_px, height_px), (top, foot) = size_px, rows or (0, camera.height_px)
        column_step, row_step = camera.width_px / width_px, (foot - top) / height_px
        lowest_row, circle_px = min(camera.body_row or foot, foot), camera.circle_px or math.inf
        middle = camera.width_px / 2, camera.height_px / 2
        self._camera = camera
        self._window = _Window(*map(float, (column_step, row_step, top, lowest_row, *middle, circle_px)))

        def spread(columns: int, rows: int) -> Floats:
            across, down = np.linspace(0.5, width_px - 0.5, columns), np.linspace(0.5, height_px - 0.5, rows)
            return pixel_grid(across * column_step, top + down * row_step)

        self._rays = rays_of(camera, spread(width_px // _CELL_PX[0] + 2, height_px // _CELL_PX[1] + 2))
        self._fixed = ~in_view(camera, spread(*size_px))

    def seen_from(self, frame: Pixels, right: float, turn_rad: float, *, even_edges: bool = False) -> Pixels:
        """The view from `right` camera heights aside, turned right. The car's own body stays where it is.

        What the camera did not see is filled by smearing the picture's edge. That smear tells which way the
        view was moved, so `even_edges` smears the other edge alike, and leaves only the road to tell it.
        """
        if frame.shape != (*self._fixed.shape, 3):
            raise ValueError(f"This viewer cannot redraw a frame of the shape {frame.shape}.")
        sources = pixels_of(self._camera, shifted(turned(self._rays, -turn_rad), 0.0, -right))
        within = _within_frame(sources.astype(np.float32, copy=False), self._window, even_edges)
        return _resampled(np.require(frame, requirements=("C", "W")), within, self._fixed)


@njit(cache=True, nogil=True)
def _within_frame(sources: Floats, window: _Window, even_edges: bool) -> Floats:
    """Move the grid's sources onto what the camera saw, and give them as positions in the frame's array."""
    within, unseen_px = np.empty_like(sources), np.empty(sources.shape[2], np.float32)
    for line in range(sources.shape[1]):
        for node in range(len(unseen_px)):
            row = min(max(sources[1, line, node], window.top_row), window.lowest_row)
            lit_px = math.sqrt(max(window.circle_px**2 - (row - window.middle_row) ** 2, 0))
            reach_px, aside_px = (
                min(lit_px, window.middle_column),
                sources[0, line, node] - window.middle_column,
            )
            unseen_px[node] = aside_px - min(max(aside_px, -reach_px), reach_px)
            within[1, line, node] = (row - window.top_row) / window.row_step - 0.5
        for node in range(len(unseen_px)):
            column = sources[0, line, node] - unseen_px[node] + even_edges * unseen_px[-1 - node]
            within[0, line, node] = column / window.column_step - 0.5
    return within


@njit(cache=True, nogil=True)
def _resampled(frame: Pixels, grid: Floats, fixed: Mask) -> Pixels:
    """Bilinear, in whole numbers. `grid` has the source's column and row at nodes from corner to corner."""
    (height_px, width_px), (_, lines, nodes) = fixed.shape, grid.shape
    one, seen, flat = 1 << _WEIGHT_BITS, frame.copy(), frame.reshape(-1)
    along = np.arange(width_px) * ((nodes - 1) / (width_px - 1))
    cells = np.minimum(along.astype(np.uint32), np.uint32(nodes - 2))
    shares, between = (along - cells).astype(np.float32), np.empty((2, nodes), np.float32)
    spots = np.empty((2, width_px), np.int32)
    for row in range(height_px):
        down = row * (lines - 1) / (height_px - 1)
        line = min(int(down), lines - 2)
        for axis, side_px in enumerate((width_px, height_px)):
            for node in range(nodes):
                above = grid[axis, line, node]
                between[axis, node] = one * (above + (down - line) * (grid[axis, line + 1, node] - above))
            for column in range(width_px):
                left, right = between[axis, cells[column]], between[axis, cells[column] + np.uint32(1)]
                spots[axis, column] = left + shares[column] * (right - left)
            # Whatever the grid holds, this keeps every read inside the frame.
            for column in range(width_px):
                spots[axis, column] = min(max(spots[axis, column], 0), (side_px - 1) * one - 1)
        for column in range(width_px):
            if fixed[row, column]:
                continue
            x, y = spots[0, column], spots[1, column]
            rightwards, downwards = x & (one - 1), y & (one - 1)
            upper = np.uint64(3 * ((y >> _WEIGHT_BITS) * width_px + (x >> _WEIGHT_BITS)))
            lower = upper + np.uint64(3 * width_px)
            for colour in range(3):
                here, beside = np.uint64(colour), np.uint64(colour + 3)
                top = flat[upper + here] * (one - rightwards) + flat[upper + beside] * rightwards
                foot = flat[lower + here] * (one - rightwards) + flat[lower + beside] * rightwards
                seen[row, column, colour] = (top * (one - downwards) + foot * downwards + one * one // 2) >> (
                    2 * _WEIGHT_BITS
                )
    return seen
