"""What a recording's pictures tell of its camera and its car. `drivecl.footage` finds it, and gives the axes.

Pictures have no scale, so every length on the ground is in camera heights.
"""

from dataclasses import dataclass, replace
from typing import Self


@dataclass(frozen=True)
class CameraFit:
    """Pixel positions are measured from the picture's top left corner, so the first pixel's middle is 0.5."""

    width_px: int
    height_px: int
    focal_px: float
    distortion: float  # 0 for a pinhole, and about 1/3 for a fisheye
    ahead_column: float  # with the next: the point that the car heads for, which lies on the horizon
    horizon_row: float
    roll_rad: float  # positive if the camera's right side is low
    lever: float  # how far the camera is ahead of the point that the car turns about
    body_row: float | None = None  # where the car's own body begins
    circle_px: float | None = None  # the radius outside which a fisheye's picture is black

    def resized(self, width_px: int, height_px: int) -> Self:
        """The same camera, for pictures of another size and about the same shape."""
        across, down = width_px / self.width_px, height_px / self.height_px
        return replace(
            self,
            width_px=width_px,
            height_px=height_px,
            focal_px=self.focal_px * across,
            ahead_column=self.ahead_column * across,
            horizon_row=self.horizon_row * down,
            body_row=self.body_row and self.body_row * down,
            circle_px=self.circle_px and self.circle_px * across,
        )


@dataclass(frozen=True)
class Calibration:
    """The path's curvature, in radians per camera height, is `turn_per_unit * (steering - straight)`."""

    camera: CameraFit
    turn_per_unit: float  # negative where positive steering turns left
    straight: float
    delay_s: float  # from a steering command to the turn, on average
    speed_per_s: float  # the usual one
    usual_turn_rad_s: float  # the root mean square of the recorded turning rate
    lock: float | None  # the steering at which the wheels reach their stop, if the driver got there
    fit: float  # the correlation between the steering and the turns in the pictures
    duration_s: float
