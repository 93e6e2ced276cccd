"""The renderer's whole-picture passes: sky, ground texture, light, fog and glare."""

import math

import numpy as np
from numba import njit

from drivecl.arrays import Floats, Pixels
from drivecl.sim.raster import Canvas
from drivecl.world.scene import Light
from drivecl.world.vehicle import Pose

_NOISE_CELLS = 64
_NOISE = np.random.default_rng(0).uniform(-1, 1, (_NOISE_CELLS, _NOISE_CELLS))
_BY_X, _BY_Y = (np.roll(_NOISE, -1, axis) - _NOISE for axis in (0, 1))
# Each cell's value at its corner, and its change with x, with y and with their product.
_BILINEAR = np.stack([_NOISE, _BY_X, _BY_Y, np.roll(_BY_X, -1, 1) - _BY_X], axis=2).astype(np.float32)
_MOTTLES = ((0.35, 0.07), (2.2, 0.06))  # (cell size [m], change in brightness)
_SKY_GRADIENT_RAD = 0.16
_GLARE_RGB = (1.0, 0.97, 0.88)
_GLARE_HALO_RAD = 0.17
_GLARE_STREAK_RAD = 0.07


@njit(inline="always")
def _add_noise(mottle: Floats, strength: float, x: float, y: float, step_x: float, step_y: float) -> None:
    """Along a line through the cells. Starting near zero lets float32 keep its digits."""
    start_x, start_y = np.float32(x % _NOISE_CELLS), np.float32(y % _NOISE_CELLS)
    wrap = np.uint32(_NOISE_CELLS - 1)
    for column in range(np.uint64(len(mottle))):
        at_x = start_x + np.float32(np.int32(column)) * np.float32(step_x)
        at_y = start_y + np.float32(np.int32(column)) * np.float32(step_y)
        cell_x, cell_y = np.floor(at_x), np.floor(at_y)
        x0, y0 = np.uint32(np.int32(cell_x)) & wrap, np.uint32(np.int32(cell_y)) & wrap
        share_x, share_y = at_x - cell_x, at_y - cell_y
        base, by_x, by_y, by_both = (
            _BILINEAR[x0, y0, 0],
            _BILINEAR[x0, y0, 1],
            _BILINEAR[x0, y0, 2],
            _BILINEAR[x0, y0, 3],
        )
        mottle[column] += np.float32(strength) * (
            base + share_y * by_y + share_x * (by_x + share_y * by_both)
        )


@njit(cache=True, fastmath=True, error_model="numpy")
def light_ground_and_sky(image: Floats, sunlit: Floats, canvas: Canvas, light: Light, pose: Pose) -> None:
    """Turn the ground's paint into what the camera sees. Each row of it lies at one depth."""
    _, height_px, width_px = image.shape
    cos, sin = math.cos(pose.heading_rad), math.sin(pose.heading_rad)
    mottle = np.empty(width_px, np.float32)
    for row in range(height_px):
        below_px = row + 0.5 - canvas.horizon_px
        if below_px <= 0:
            up = 1 - math.exp(below_px / canvas.focal_px / _SKY_GRADIENT_RAD)
            for channel in range(3):
                image[channel, row] = light.horizon[channel] + up * (
                    light.zenith[channel] - light.horizon[channel]
                )
            continue
        depth_m = canvas.focal_px * canvas.mount_height_m / below_px
        mottle[:] = 1
        for cell_m, contrast in _MOTTLES:
            # Texture finer than the ground that one row spans would flicker, so it fades out first.
            strength = contrast * (1 - depth_m / below_px / cell_m)
            if strength > 0:
                x, y = (pose.x_m + depth_m * cos) / cell_m, (pose.y_m + depth_m * sin) / cell_m
                cells_per_px = depth_m / canvas.focal_px / cell_m
                right = (0.5 - width_px / 2) * cells_per_px
                _add_noise(
                    mottle,
                    strength,
                    x - right * sin,
                    y + right * cos,
                    -cells_per_px * sin,
                    cells_per_px * cos,
                )
        clear = np.float32(math.exp(-light.fog_per_m * depth_m))
        for channel in range(3):
            ambient, fog = np.float32(light.ambient[channel]), np.float32(light.horizon[channel])
            sun = np.float32(light.sun[channel] * math.sin(light.sun_elevation_rad))
            for column in range(width_px):
                lit = image[channel, row, column] * mottle[column] * (ambient + sun * sunlit[0, row, column])
                image[channel, row, column] = fog + clear * (lit - fog)


@njit(cache=True, fastmath=True, error_model="numpy")
def add_glare(image: Floats, canvas: Canvas, light: Light, pose: Pose) -> None:
    """Veil the picture with the sun's halo and its streak on the road."""
    _, height_px, width_px = image.shape
    bearing_rad = np.arctan((np.arange(width_px) + 0.5 - width_px / 2) / canvas.focal_px)
    aside_rad = (bearing_rad + pose.heading_rad - light.sun_heading_rad + np.pi) % (2 * np.pi) - np.pi
    streak = 0.3 / (1 + (aside_rad / _GLARE_STREAK_RAD) ** 2)
    veil = np.empty(width_px, np.float32)
    for row in range(height_px):
        elevation_rad = math.atan((canvas.horizon_px - row - 0.5) / canvas.focal_px)
        on_ground = min(max(-elevation_rad / 0.02, 0.0), 1.0)
        for column in range(width_px):
            off_sun_rad2 = aside_rad[column] ** 2 + (elevation_rad - light.sun_elevation_rad) ** 2
            halo = 1.05 / (1 + off_sun_rad2 / _GLARE_HALO_RAD**2)
            veil[column] = min(light.glare * (halo + (1 - halo) * on_ground * streak[column]), 1.0)
        for channel in range(3):
            glare = np.float32(_GLARE_RGB[channel])
            for column in range(width_px):
                image[channel, row, column] += veil[column] * (glare - image[channel, row, column])


@njit(cache=True, fastmath=True)
def round_to_bytes(frame: Pixels, image: Floats) -> None:
    values, planes = frame.reshape(-1), image.reshape(3, -1)
    for pixel in range(planes.shape[1]):
        for channel in range(3):
            values[3 * pixel + channel] = np.int32(
                min(planes[channel, pixel], np.float32(1)) * np.float32(255) + np.float32(0.5)
            )
