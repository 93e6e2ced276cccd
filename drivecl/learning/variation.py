"""Vary training frames, so that a few of them stand for many.

Frames are (n, height, width, 3). Lengths in pixels are for 66 x 200, and grow with a frame.
"""

from functools import cache

import cv2
import numpy as np

from drivecl.arrays import Floats, Pixels
from drivecl.policies.inputs import INPUT_SIZE_PX
from drivecl.sim.camera import MOUNT_HEIGHT_M, SKY_SHARE, Camera
from drivecl.world.pursuit import LOOK_AHEAD_S, along_arc, steering_towards
from drivecl.world.vehicle import Pose

_HEIGHT_PX, _WIDTH_PX = INPUT_SIZE_PX
_HORIZON_PX = SKY_SHARE * _HEIGHT_PX

_MOVED_SHARE = 0.75
_MOVE_SPREAD = (0.22, 0.022)  # to the right [m], and turning right [rad]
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


def seen_from(frame: Pixels, camera: Camera, right_m: float, turn_rad: float) -> Pixels:
    """The view from a little aside. Each row of the ground lies at one depth, so it only slides."""
    columns, rows = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in frame.shape[1::-1]))
    below_px = ((rows[:, :1] + 0.5) / len(frame) - SKY_SHARE).clip(0) * camera.height_px
    slide_px = right_m * below_px / MOUNT_HEIGHT_M + turn_rad * camera.focal_px
    slide_px = slide_px * frame.shape[1] / camera.width_px
    seen = cv2.remap(frame, columns + slide_px, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(seen, np.uint8)


def vary_view(
    pixels: Pixels, labels: Floats, speeds_mps: Floats, camera: Camera, rng: np.random.Generator
) -> tuple[Pixels, Floats]:
    """For the simulators' camera and roads: move the car a little, mirror, and swap skylines.

    A moved car steers for the point that the label was heading to.
    """
    pixels, labels, origin = pixels.copy(), labels.copy(), Pose(0.0, 0.0, 0.0)
    for row in _some(len(pixels), _MOVED_SHARE, rng):
        right_m, turn_rad = rng.normal(0, _MOVE_SPREAD).tolist()
        pixels[row] = seen_from(pixels[row], camera, right_m, turn_rad)
        aim = along_arc(origin, labels[row], LOOK_AHEAD_S * speeds_mps[row])
        labels[row] = steering_towards(Pose(0.0, right_m, turn_rad), aim)
    for row in _some(len(pixels), 0.5, rng):
        pixels[row], labels[row] = cv2.flip(pixels[row], 1), -labels[row]
    swap_skylines(pixels, _SKYLINE_PX * pixels.shape[1] // _HEIGHT_PX, rng)
    return pixels, labels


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
