"""What passes in a weather, and so differs from frame to frame: shadows, a glow, and streaks of rain.

Each is a see-through layer of one colour, placed by chance and never by the picture. So it can dim a cone,
but cannot move one, nor paint over it in the road's colour. Pictures are (n, 3, height, width), in -1..1.
"""

import math

import numpy as np
import torch
from torch import Tensor, nn

from drivecl.learning.weather.resizing import averaged, stretched

MIN_CLEAR_SHARE = 0.15  # of the picture, that shows through all layers together

_GLOW_CELLS = (10, 10)  # by row, and by the logarithm of the distance from its middle
_GLOW_CORE, _MOST_REACH = 0.7, 1.5  # in half widths of the frame
_EDGE_SHARPNESS = 12  # of a patch; a hard edge would have no gradient to learn by
_FAINT = -3.0  # a logit


class Patches(nn.Module):
    """Wherever random noise of `cells` passes a level. That level is learned for each band of rows."""

    def __init__(self, cells: tuple[int, int], level: float, grey: float) -> None:
        super().__init__()
        self._cells = cells
        self.levels = nn.Parameter(torch.full((1, 1, 6, 1), level))
        self.strength = nn.Parameter(torch.tensor(-1.0))
        self.colour = nn.Parameter(torch.full((3, 1, 1), grey))

    def forward(self, count: int, size_px: tuple[int, int], rng: np.random.Generator) -> Tensor:
        noise = torch.from_numpy(rng.standard_normal((count, 1, *self._cells), np.float32)).to(self.levels)
        # Streaks are thinner than a pixel of a shrunken frame, so they are drawn first and shrunk after.
        drawn_px = size_px[0], max(size_px[1], self._cells[1])
        above = stretched(noise, drawn_px) - stretched(self.levels, (size_px[0], 1))
        covered = (_EDGE_SHARPNESS * above).sigmoid()
        return self.strength.sigmoid() * averaged(covered, size_px)


class Glow(nn.Module):
    """A learned shape that slides sideways: a low sun with its sheen on the road, or headlights."""

    def __init__(self) -> None:
        super().__init__()
        self.shape = nn.Parameter(
            _FAINT + torch.linspace(1, -1, _GLOW_CELLS[1]).repeat(1, 1, _GLOW_CELLS[0], 1)
        )
        self.reach = nn.Parameter(torch.tensor(-0.5))  # of its middle, from the frame's
        self.colour = nn.Parameter(torch.full((3, 1, 1), 0.8))

    def forward(self, count: int, size_px: tuple[int, int], rng: np.random.Generator) -> Tensor:
        places = torch.from_numpy((rng.permutation(count) + rng.random(count)) / count * 2 - 1).to(self.reach)
        columns = torch.linspace(-1, 1, size_px[1], device=places.device)
        away = (columns - _MOST_REACH * self.reach.sigmoid() * places[:, None]).abs()
        away = (away / _GLOW_CORE).log1p().div(math.log1p(2 / _GLOW_CORE)).clamp(max=1)
        cells = torch.arange(_GLOW_CELLS[1], device=places.device)
        blend = (1 - (away[:, None] * cells[-1] - cells[:, None]).abs()).clamp(min=0)
        return (stretched(self.shape, (size_px[0], _GLOW_CELLS[1])) @ blend[:, None]).sigmoid()


class Effects(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        shadows, rain = Patches((16, 3), level=0.8, grey=-0.9), Patches((7, 200), level=1.8, grey=0.5)
        self.layers = nn.ModuleList([shadows, rain, Glow()])

    def colours(self) -> list[Tensor]:
        return [layer.get_parameter("colour") for layer in self.layers]

    def shapes(self) -> list[Tensor]:
        return [weight for name, weight in self.named_parameters() if not name.endswith("colour")]

    def opacities(self, pictures: Tensor, rng: np.random.Generator) -> list[Tensor]:
        """Only the pictures' number and size count."""
        count, _, height_px, width_px = pictures.shape
        return [layer(count, (height_px, width_px), rng) for layer in self.layers]

    def laid_over(self, pictures: Tensor, opacities: list[Tensor]) -> Tensor:
        covered = pictures
        for opacity, colour in zip(opacities, self.colours(), strict=True):
            covered = covered.lerp(colour.clamp(-1, 1), opacity.float())
        return covered.lerp(pictures, MIN_CLEAR_SHARE)

    def forward(self, pictures: Tensor, rng: np.random.Generator) -> Tensor:
        return self.laid_over(pictures, self.opacities(pictures, rng))
