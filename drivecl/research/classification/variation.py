"""Random changes that leave an image's class alone."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from drivecl.research.classification.examples import Examples
from drivecl.research.classification.loop import Method

_TURN_RAD, _ZOOM, _SHIFT = math.radians(10), 0.15, 0.16  # the shift is in half-widths
_BRIGHTNESS, _TINT = 0.5, 0.1  # as logarithms of a gain


def varied(images: Tensor, *, mirror: bool = False) -> Tensor:
    """Turned, zoomed, shifted and tinted. A mirrored traffic sign may be another sign."""
    count = len(images)

    def within(reach: float, *shape: int) -> Tensor:
        return torch.empty(count, *shape).uniform_(-reach, reach)

    turn_rad, zoom = within(_TURN_RAD), within(_ZOOM).exp()
    cos, sin, side = zoom * turn_rad.cos(), zoom * turn_rad.sin(), within(1).sign() if mirror else 1
    source_from_result = torch.stack([side * cos, -sin, within(_SHIFT), side * sin, cos, within(_SHIFT)], 1)
    grid = functional.affine_grid(source_from_result.view(-1, 2, 3), list(images.shape), align_corners=False)
    moved = functional.grid_sample(images.float(), grid, padding_mode="border", align_corners=False)
    return (moved * (within(_BRIGHTNESS, 1, 1, 1) + within(_TINT, 3, 1, 1)).exp()).clamp(max=255)


class VaryAll(Method):
    """Put it last, so that it varies what other methods replay too."""

    def extend(self, batch: Examples) -> Examples:
        return Examples(varied(batch.images), batch.labels)
