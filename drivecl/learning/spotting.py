"""A side task of the first training: spot a box that has been pasted onto the ground ahead.

Lane keeping alone leaves the convolutions blind to what stands on the road. A correction would have to
teach them to see it from a few takeovers, and a few remembered frames to keep it.
"""

import math

import numpy as np
import torch
from numba import njit
from torch import Tensor, nn

from drivecl.arrays import Floats, Mask, Pixels
from drivecl.policies.inputs import INPUT_SIZE_PX
from drivecl.policies.network import Network
from drivecl.runtime.hardware import device
from drivecl.sim.camera import MOUNT_HEIGHT_M, SKY_SHARE, Camera
from drivecl.world.pursuit import along_arc
from drivecl.world.vehicle import Pose

_HEIGHT_PX, _WIDTH_PX = INPUT_SIZE_PX
_SPOT_SPREAD_PX = 10.0

_PASTED_SHARE = 0.7
_NEAREST_M, _FARTHEST_M = 10, 45
_BOX_WIDTH_M, _BOX_HEIGHT_M = (0.4, 2.2), (0.6, 1.6)
_MAX_ASIDE_M, _MAX_ASIDE_PX = 8.0, 70.0
_IN_THE_WAY_M = 1.8  # from the path; half a lane
_WELL_LIT = 80  # of 255; a box in darker surroundings is darkened with them


class Spotter(nn.Module):
    """Reads each column of features alike. It is thrown away after the training."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self._columns = 1 if network.feature_columns_px is None else len(network.feature_columns_px)
        self.read = nn.Conv1d(network.feature_count // self._columns, 2, 1, device=device())
        for parameter in self.parameters():
            nn.init.zeros_(parameter)

    def loss(self, features: Tensor, spots: Floats) -> Tensor:
        """A spot of NaN adds nothing."""
        found = self.read(features.view(len(features), -1, self._columns))
        wanted = torch.from_numpy(spots).to(found)
        return torch.where(wanted.isnan(), 0, found - wanted).square().mean()


def paste_boxes(
    pixels: Pixels,
    allowed: Mask,
    labels: Floats,
    camera: Camera,
    columns_px: Floats,
    rng: np.random.Generator,
) -> tuple[Floats, Mask]:
    """Paste into most of the allowed frames.

    Returns each feature column's presence and distance of a box, and the frames whose label heads into it.
    """
    in_the_way = np.zeros(len(pixels), bool)
    spots = np.zeros((len(pixels), 2, len(columns_px)))
    spots[~allowed] = np.nan
    for row in np.flatnonzero(allowed & (rng.random(len(pixels)) < _PASTED_SHARE)):
        depth = rng.uniform(-1, 1)
        distance_m = _NEAREST_M * (_FARTHEST_M / _NEAREST_M) ** ((depth + 1) / 2)
        across_px_per_m = camera.focal_px / distance_m * _WIDTH_PX / camera.width_px
        up_px_per_m = camera.focal_px / distance_m * _HEIGHT_PX / camera.height_px
        middle_px = _WIDTH_PX / 2 + rng.uniform(-1, 1) * min(_MAX_ASIDE_PX, _MAX_ASIDE_M * across_px_per_m)
        half_width_px = rng.uniform(*_BOX_WIDTH_M) * across_px_per_m / 2
        foot_px = SKY_SHARE * _HEIGHT_PX + MOUNT_HEIGHT_M * up_px_per_m
        top_px = foot_px - rng.uniform(*_BOX_HEIGHT_M) * up_px_per_m
        if top_px < _HEIGHT_PX and foot_px > 0:
            box = (
                _covered(top_px, foot_px, _HEIGHT_PX),
                _covered(middle_px - half_width_px, middle_px + half_width_px, _WIDTH_PX),
            )
            _paint(pixels[row], *box, _colours(rng), rng.uniform(0.4, 1))
            presence = np.exp(-(((columns_px - middle_px) / _SPOT_SPREAD_PX) ** 2) / 2)
            spots[row] = presence, presence * depth
            path_m = along_arc(Pose(0.0, 0.0, 0.0), labels[row], distance_m).y_m
            in_the_way[row] = abs((middle_px - _WIDTH_PX / 2) / across_px_per_m - path_m) < _IN_THE_WAY_M
    return spots, in_the_way


def _covered(start_px: float, end_px: float, size_px: int) -> tuple[float, float]:
    return max(float(start_px), 0.0), min(float(end_px), float(size_px))


def _colours(rng: np.random.Generator) -> Floats:
    """Bands of random grey, in cells of random tint."""
    bands, cells = rng.integers((2, 1), 5)
    return 255 * rng.random((bands, 1, 1)) ** 1.5 + rng.normal(0, rng.uniform(0, 60), (bands, cells, 3))


@njit(cache=True, nogil=True)
def _paint(
    frame: Pixels,
    down_px: tuple[float, float],
    across_px: tuple[float, float],
    colours: Floats,
    opacity: float,
) -> None:
    """The box is see-through, as if in fog. Its edges cover a part of their pixels."""
    top, left = math.floor(down_px[0]), math.floor(across_px[0])
    behind = frame[top : math.ceil(down_px[1]), left : math.ceil(across_px[1])]
    rows, columns, _ = behind.shape
    light = min(1.0, behind.mean() / _WELL_LIT)
    for row in range(rows):
        height_px = min(top + row + 1, down_px[1]) - max(top + row, down_px[0])
        for column in range(columns):
            share = (
                opacity
                * height_px
                * (min(left + column + 1, across_px[1]) - max(left + column, across_px[0]))
            )
            for channel in range(3):
                colour = colours[row * len(colours) // rows, column * colours.shape[1] // columns, channel]
                change = light * min(max(colour, 0), 255) - behind[row, column, channel]
                behind[row, column, channel] = round(behind[row, column, channel] + share * change)
