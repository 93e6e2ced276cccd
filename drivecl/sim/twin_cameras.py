"""Cameras that drivecl is told nothing about. They share no code with its own model of a lens."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from drivecl.arrays import Floats, Mask, Pixels
from drivecl.sim.mesh import Mesh
from drivecl.sim.render import render
from drivecl.world.vehicle import Pose

_IMAGE_CIRCLE_RAD = math.radians(66)  # a fisheye's picture is black beyond it
_BONNET_RGB = (150, 30, 35)


class _Canvas(NamedTuple):
    """The level pinhole picture that the renderer draws, and where each of the camera's pixels lies in it."""

    shape: tuple[int, int, int]
    horizon_px: float
    sources_px: Floats


@dataclass(frozen=True)
class TwinCamera:
    width_px: int
    height_px: int
    focal_px: float
    mount_m: float
    pitch_deg: float  # down
    roll_deg: float = 0.0
    fisheye: bool = False  # equisolid; otherwise a pinhole
    blur_px: float = 0.0
    bonnet_share: float = 0.0  # of the picture's height, at its middle

    @property
    def horizon_row(self) -> float:
        """Where the horizon crosses the middle column."""
        down_rad = math.atan(math.tan(math.radians(self.pitch_deg)) / math.cos(math.radians(self.roll_deg)))
        radius = 2 * math.sin(down_rad / 2) if self.fisheye else math.tan(down_rad)
        return self.height_px / 2 - self.focal_px * radius

    def picture(self, mesh: Mesh, pose: Pose) -> Pixels:
        shape, horizon_px, sources_px = self._canvas
        level = np.empty(shape, np.uint8)
        render(level, mesh, pose, self.focal_px, horizon_px, self.mount_m)
        picture = cv2.remap(level, sources_px[0], sources_px[1], cv2.INTER_LINEAR)
        if self.bonnet_share:
            # Paint is as bright as the scene that it reflects.
            picture[self._bonnet] = np.multiply(_BONNET_RGB, picture[::8, ::8].mean() / 160).clip(0, 255)
        if self.blur_px:
            picture = cv2.GaussianBlur(picture, (0, 0), self.blur_px)
        return np.asarray(picture, np.uint8)

    @cached_property
    def _bonnet(self) -> Mask:
        down, across = np.indices((self.height_px, self.width_px)) + 0.5
        bulge = 1 - (2 * across / self.width_px - 1) ** 2 * 0.7
        bonnet: Mask = down / self.height_px > 1 - self.bonnet_share * bulge
        return bonnet

    @cached_property
    def _canvas(self) -> _Canvas:
        rows, columns = np.indices((self.height_px, self.width_px)) + 0.5
        spots = (columns - self.width_px / 2 + 1j * (rows - self.height_px / 2)) / self.focal_px
        off_axis_rad = 2 * np.arcsin(np.abs(spots) / 2) if self.fisheye else np.arctan(np.abs(spots))
        around_rad = np.angle(spots) + math.radians(self.roll_deg)
        right = np.sin(off_axis_rad) * np.cos(around_rad)
        tipped = np.cos(off_axis_rad) + 1j * np.sin(off_axis_rad) * np.sin(around_rad)
        level = tipped * np.exp(1j * math.radians(self.pitch_deg))
        across_px, down_px = (self.focal_px * part / level.real for part in (right, level.imag))
        lit = off_axis_rad < _IMAGE_CIRCLE_RAD
        half_width_px, horizon_px = math.ceil(np.abs(across_px[lit]).max()) + 1, 1 - down_px[lit].min() // 1
        sources_px = np.stack([across_px + half_width_px, down_px + horizon_px]) - 0.5
        sources_px[:, ~lit] = -2
        shape = math.ceil(horizon_px + down_px[lit].max()) + 1, 2 * half_width_px, 3
        return _Canvas(shape, float(horizon_px), sources_px.astype(np.float32))


CAMERAS = {
    "plain": TwinCamera(320, 160, focal_px=256, mount_m=1.4, pitch_deg=6),
    "narrow": TwinCamera(256, 144, focal_px=350, mount_m=1.7, pitch_deg=9),
    "fisheye": TwinCamera(160, 120, focal_px=80, mount_m=1.4, pitch_deg=15, fisheye=True, blur_px=0.8),
    "rolled": TwinCamera(320, 160, focal_px=200, mount_m=1.2, pitch_deg=4, roll_deg=5, bonnet_share=0.2),
}
