"""Rain: streaks in a box that repeats through the world, so that the camera is always inside one."""

import math

from numba import njit

from drivecl.arrays import Floats
from drivecl.runtime.compiled import borrowing
from drivecl.sim.raster import Canvas, fill_polygon
from drivecl.world.scene import Light
from drivecl.world.vehicle import Pose

_DOWNPOUR_STREAKS = 2000
_BOX_SIDE_M, _BOX_HEIGHT_M = 20.0, 5.0
_STREAK_WIDTH_M, _STREAK_HEIGHT_M, _STREAK_OPACITY = 0.012, 0.45, 0.55
_FALL_PER_M = 0.6  # tied to the camera's travel, not to a clock, so that a pose has one picture
# Multiples of these irrational steps fill a box evenly, and any renderer can repeat them.
_STEPS = (math.sqrt(2), math.sqrt(3), math.sqrt(7))


@njit(inline="always")
def _fraction(value: float) -> float:
    return value - math.floor(value)


@borrowing
def draw_rain(image: Floats, canvas: Canvas, corners: Floats, light: Light, pose: Pose) -> None:
    cos, sin = math.cos(pose.heading_rad), math.sin(pose.heading_rad)
    half_view = canvas.width_px / 2 / canvas.focal_px
    for streak in range(int(light.rain * _DOWNPOUR_STREAKS)):
        x_m = _BOX_SIDE_M * (_fraction(streak * _STEPS[0] - pose.x_m / _BOX_SIDE_M) - 0.5)
        y_m = _BOX_SIDE_M * (_fraction(streak * _STEPS[1] - pose.y_m / _BOX_SIDE_M) - 0.5)
        ahead_m, right_m = x_m * cos + y_m * sin, y_m * cos - x_m * sin
        if abs(right_m) - _STREAK_WIDTH_M > half_view * ahead_m:
            continue
        foot_m = _BOX_HEIGHT_M * _fraction(streak * _STEPS[2] - _FALL_PER_M * pose.x_m / _BOX_HEIGHT_M)
        for corner, (side, up) in enumerate(((-1, 0), (1, 0), (1, 1), (-1, 1))):
            corners[corner, 0] = ahead_m
            corners[corner, 1] = right_m + side * _STREAK_WIDTH_M / 2
            corners[corner, 2] = foot_m + up * _STREAK_HEIGHT_M
        fill_polygon(image, canvas, corners, 4, light.horizon, _STREAK_OPACITY)
