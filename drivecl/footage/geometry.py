"""Between pixels and rays, and what a move of the car does to a ray.

The lens is Fitzgibbon's division model (CVPR 2001). A pixel at (x, y) focal lengths from the picture's
middle sees along (x, y, 1 - distortion (x^2 + y^2)).
"""

import math
from functools import lru_cache

import numpy as np

from drivecl.arrays import Floats, Indices, Mask
from drivecl.store.calibration import CameraFit

Amount = float | Floats  # one for all rays, or an array that broadcasts over them


def rays_of(camera: CameraFit, pixels: Floats) -> Floats:
    """Unit rays."""
    rays = np.tensordot(_level_from_camera(camera), _camera_rays(camera, pixels), 1)
    unit: Floats = rays / np.sqrt((rays * rays).sum(axis=0))
    return unit


def pixels_of(camera: CameraFit, rays: Floats) -> Floats:
    right, down, ahead = np.tensordot(_level_from_camera(camera).T, rays, 1)
    depth = ahead + np.sqrt(ahead * ahead + 4 * camera.distortion * (right * right + down * down))
    scale = 2 * camera.focal_px / np.maximum(depth, 1e-3)
    return np.stack([right * scale + camera.width_px / 2, down * scale + camera.height_px / 2])


def shifted(rays: Floats, ahead: Amount, right: Amount) -> Floats:
    """The rays to the same points, from a camera that has moved this far.

    A ray below the horizon ends on flat ground, and one above it ends too far away to move.
    """
    nearness = np.maximum(rays[1], 0)
    return np.stack(np.broadcast_arrays(rays[0] - nearness * right, rays[1], rays[2] - nearness * ahead))


def turned(rays: Floats, turn_rad: Amount, nod_rad: Amount = 0.0, lean_rad: Amount = 0.0) -> Floats:
    """The same rays, from a camera that has turned right, and has nodded down and leant right a little."""
    cos, sin = np.cos(turn_rad, dtype=np.float32), np.sin(turn_rad, dtype=np.float32)
    right, down, ahead = rays[0] * cos - rays[2] * sin, rays[1], rays[2] * cos + rays[0] * sin
    return np.stack(
        [right + lean_rad * down, down - nod_rad * ahead - lean_rad * right, ahead + nod_rad * down]
    )


def in_view(camera: CameraFit, pixels: Floats, margin_px: float = 0.0) -> Mask:
    """The pixels that show neither the car's own body nor a fisheye's black corners."""
    from_middle_px = np.hypot(pixels[0] - camera.width_px / 2, pixels[1] - camera.height_px / 2)
    clear: Mask = from_middle_px <= (camera.circle_px or math.inf) - margin_px
    clear &= pixels[1] <= (camera.body_row or math.inf) - margin_px
    return clear


def pixel_grid(columns: Floats | Indices, rows: Floats | Indices) -> Floats:
    return np.stack(np.meshgrid(columns, rows)).astype(np.float32)


def _camera_rays(camera: CameraFit, pixels: Floats) -> Floats:
    right = (pixels[0] - camera.width_px / 2) / camera.focal_px
    down = (pixels[1] - camera.height_px / 2) / camera.focal_px
    return np.stack([right, down, 1 - camera.distortion * (right * right + down * down)])


@lru_cache(64)
def _level_from_camera(camera: CameraFit) -> Floats:
    """Its rows are the car's right, down and ahead, in the camera's axes."""
    ahead = _camera_rays(camera, np.array([camera.ahead_column, camera.horizon_row]))
    ahead /= np.linalg.norm(ahead)
    down = np.cross(ahead, [math.cos(camera.roll_rad), -math.sin(camera.roll_rad), 0])
    down /= np.linalg.norm(down)
    return np.array([np.cross(down, ahead), down, ahead], np.float32)
