"""Vary training frames, so that a few of them stand for many.

Frames are (n, height, width, 3). Lengths in pixels are for 66 x 200, and grow with a frame.
"""

import math
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numba import njit

from drivecl.arrays import Floats, Mask, Pixels
from drivecl.policies.inputs import INPUT_SIZE_PX
from drivecl.sim.camera import MOUNT_HEIGHT_M, SKY_SHARE, Camera
from drivecl.world.pursuit import LOOK_AHEAD_S, along_arc, steering_towards
from drivecl.world.vehicle import Pose

_HEIGHT_PX, _WIDTH_PX = INPUT_SIZE_PX
_HORIZON_PX = SKY_SHARE * _HEIGHT_PX

_MOVED_SHARE = 0.75
_MOVE_SPREAD = (0.22, 0.022)  # to the right [m], and turning right [rad]
_BENT_SHARE, _BEND_SPREAD_PER_M = 0.7, 0.008
_BEND_REACH_M = 25.0
_BUMP_SPREAD_PX, _BUMP_FADE_PX = 0.6, 15.0
_SKYLINE_SHARE = 0.85
_SKYLINE_PX = round(_HORIZON_PX) - 2

_SHAKE_SPREAD_PX = (2.0, 4.0)  # down, right
_STEERING_SCALES_PER_PX = 0.02

_BRIGHTNESS_SPREAD, _TINT_SPREAD = 0.15, 0.1
_SHADOW_SHARE, _FLARE_SHARE = 0.25, 0.2


@cache
def _grid(height_px: int, width_px: int) -> tuple[Floats, Floats]:
    """Each row's and each column's place in a frame of 66 x 200."""
    rows, columns = np.indices((height_px, width_px), np.float32, sparse=True)
    return rows * (_HEIGHT_PX / height_px), columns * (_WIDTH_PX / width_px)


class Change(NamedTuple):
    """Of the car's place, and of the road ahead. Each is positive to the right."""

    right_m: float = 0.0
    turn_rad: float = 0.0
    bend_per_m: float = 0.0
    # Far things move up or down by this. A far cone is a few pixels high, and a model that reacts to just
    # which rows those are steers differently on every frame.
    bump_px: float = 0.0


def _bend_rad(bend_per_m: float, depth_m: Floats | float) -> Floats:
    """The bearing that a bend adds to the ground at a depth.

    It levels off far ahead. A cone's top shares its row with ground twice as far, and would be torn off.
    """
    return np.asarray(bend_per_m / 2 * depth_m / np.hypot(1, depth_m / _BEND_REACH_M))


def seen_with(frame: Pixels, camera: Camera, change: Change) -> Pixels:
    """Each row of the ground lies at one depth, so it only slides."""
    height_px, width_px, _ = frame.shape
    rows = np.arange(height_px)
    below = ((rows + 0.5) / height_px - SKY_SHARE).clip(1e-4)  # the horizon, in frame heights
    depth_m = camera.focal_px * MOUNT_HEIGHT_M / (below * camera.height_px)
    slide_rad = change.right_m / depth_m + change.turn_rad - _bend_rad(change.bend_per_m, depth_m)
    across_px = slide_rad * camera.focal_px * width_px / camera.width_px
    down_px = change.bump_px * height_px / _HEIGHT_PX * np.exp(-below * _HEIGHT_PX / _BUMP_FADE_PX)
    from_rows = (rows + down_px).clip(0, height_px - 1)
    return _slid(frame.reshape(height_px, -1), from_rows, across_px).reshape(frame.shape)


@njit(cache=True, nogil=True, fastmath=True)
def _slid(frame: Pixels, from_rows: Floats, across_px: Floats) -> Pixels:
    """Bilinear, and the edges go on. A row holds its pixels' three colours in turn."""
    slid, line = np.empty_like(frame), np.empty(frame.shape[1], np.float32)
    for row in range(len(frame)):
        top, whole_px = int(from_rows[row]), math.floor(across_px[row])
        down, across = np.float32(from_rows[row] - top), np.float32(across_px[row] - whole_px)
        upper, lower, out = frame[top], frame[min(top + 1, len(frame) - 1)], slid[row]
        for place in range(len(line)):
            # With the half, the cut to a byte rounds.
            line[place] = (
                np.float32(upper[place]) * (np.float32(1) - down)
                + np.float32(lower[place]) * down
                + np.float32(0.5)
            )
        first = min(max(-3 * whole_px, 0), len(line))
        end = min(max(len(line) - 3 * (whole_px + 1), first), len(line))
        inside, seen = out[first:end], line[first + 3 * whole_px :]
        for place in range(len(inside)):
            inside[place] = np.int32(seen[place] + across * (seen[place + 3] - seen[place]))
        for place in range(first):
            out[place] = np.int32(line[place % 3])
        for place in range(end, len(line)):
            out[place] = np.int32(line[place % 3 - 3])
    return slid


def steered_with(label: float, speed_mps: float, change: Change) -> float:
    """The steering for the point that the label was heading to."""
    aim = along_arc(Pose(0.0, 0.0, 0.0), label, ahead_m := LOOK_AHEAD_S * speed_mps)
    aim = aim._replace(y_m=aim.y_m + ahead_m * float(_bend_rad(change.bend_per_m, ahead_m)))
    return steering_towards(Pose(0.0, change.right_m, change.turn_rad), aim)


def vary_view(
    pixels: Pixels,
    labels: Floats,
    speeds_mps: Floats,
    mirrored_share: float,
    camera: Camera,
    rng: np.random.Generator,
) -> tuple[Pixels, Floats, Mask]:
    """For the simulators' camera: move the car a little, bend the road, mirror, and swap skylines.

    Also returns which frames were mirrored.
    """
    pixels, labels, count = pixels.copy(), labels.copy(), len(pixels)
    moves = rng.normal(0, _MOVE_SPREAD, (count, 2)) * (rng.random((count, 1)) < _MOVED_SHARE)
    bends_per_m = rng.normal(0, _BEND_SPREAD_PER_M, count) * (rng.random(count) < _BENT_SHARE)
    changes = np.column_stack([moves, bends_per_m, rng.normal(0, _BUMP_SPREAD_PX, count)])
    for row, change in enumerate(map(Change._make, changes.tolist())):
        pixels[row] = seen_with(pixels[row], camera, change)
        labels[row] = steered_with(labels[row], speeds_mps[row], change)
    for row in np.flatnonzero(mirrored := rng.random(count) < mirrored_share).tolist():
        pixels[row], labels[row] = cv2.flip(pixels[row], 1), -labels[row]
    swap_skylines(pixels, _SKYLINE_PX * pixels.shape[1] // _HEIGHT_PX, rng)
    return pixels, labels, mirrored


def swap_skylines(pixels: Pixels, skyline_px: int, rng: np.random.Generator) -> None:
    """In place. With only a few skylines in a correction, a model would learn to steer by their houses."""
    swapped = _some(len(pixels), _SKYLINE_SHARE, rng)
    pixels[swapped, :skyline_px] = pixels[rng.integers(len(pixels), size=len(swapped)), :skyline_px]


def shake(pixels: Pixels, targets: Floats, rng: np.random.Generator) -> tuple[Pixels, Floats]:
    """For an unknown camera: slide each frame a few pixels, and nudge its steering after the road.

    `targets` are in steering scales.
    """
    count, height_px, width_px, _ = pixels.shape
    growth = np.array([height_px / _HEIGHT_PX, width_px / _WIDTH_PX])
    slides_px = np.rint(rng.normal(0, _SHAKE_SPREAD_PX * growth, (count, 2))).astype(int)
    slid = [
        frame.take(np.arange(height_px) - down_px, 0, mode="clip").take(
            np.arange(width_px) - right_px, 1, mode="clip"
        )
        for frame, (down_px, right_px) in zip(pixels, slides_px, strict=True)
    ]
    return np.stack(slid), targets + _STEERING_SCALES_PER_PX * slides_px[:, 1] / growth[1]


def vary_light(pixels: Pixels, rng: np.random.Generator) -> Floats:
    """Brightness and tint, and on some frames a shadow across the road or a flare: what no copy shows."""
    count, height_px, width_px, _ = pixels.shape
    rows, columns = _grid(height_px, width_px)
    gains = np.exp(rng.normal(0, _BRIGHTNESS_SPREAD, (count, 1)) + rng.normal(0, _TINT_SPREAD, (count, 3)))
    lit: Floats = pixels.astype(np.float32)
    lit *= np.tile(gains[:, None, None].astype(np.float32), (width_px, 1))
    for row in _some(count, _SHADOW_SHARE, rng):
        top_px = rng.uniform(_HORIZON_PX + 2, _HEIGHT_PX)
        inside_px = rows - top_px - rng.normal(0, 0.08) * (columns - _WIDTH_PX / 2)
        depth_px = rng.uniform(0.05, 0.6) * (top_px - _SKYLINE_PX)
        lit[row] *= _for_each_colour(
            np.where((inside_px > 0) & (inside_px < depth_px), rng.uniform(0.35, 0.7), 1)
        )
    for row in _some(count, _FLARE_SHARE, rng):
        away_px2 = (columns - rng.uniform(40, 160)) ** 2 + rng.uniform(0.3, 1) * (rows - 5) ** 2
        veil = rng.uniform(0.3, 1) / (1 + away_px2 / rng.uniform(15, 35) ** 2)
        lit[row] += _for_each_colour(veil) * (250 - lit[row])
    return lit


def _for_each_colour(plane: Floats) -> Floats:
    """numpy is slow to broadcast along an axis of only three."""
    return cv2.cvtColor(plane.astype(np.float32), cv2.COLOR_GRAY2RGB)  # type: ignore[return-value]


def _some(count: int, share: float, rng: np.random.Generator) -> list[int]:
    return [int(row) for row in np.flatnonzero(rng.random(count) < share)]
