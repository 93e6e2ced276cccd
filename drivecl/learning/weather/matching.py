"""A generator's start: make its frames spread as the target weather's do, row by row.

A discriminator needs thousands of updates to find a faint shadow. Sorted values show one at once.
"""

import numpy as np
import torch
from torch import Tensor

from drivecl.learning.adam import Adam
from drivecl.learning.schedule import cosine
from drivecl.learning.weather.effects import Effects
from drivecl.learning.weather.gan_networks import FieldGenerator
from drivecl.learning.weather.resizing import averaged

_BATCH = 16
_COLOUR_RATE, _SHAPE_RATE = 0.025, 0.2
_EFFECT_PRICE = 0.05
_COARSE_CELLS = (4, 10)
_DETAIL_WEIGHT = 3.0


def match(
    tint: FieldGenerator, effects: Effects, sources: Tensor, targets: Tensor, updates: int, seed: int
) -> None:
    """Descend on the Wasserstein distance of each measure."""
    rng, sizes = np.random.default_rng(seed), [one.shape[1] for one in _measures(targets[[0] * _BATCH])]
    wanted = list(map(_quantiles, _measures(targets), sizes, strict=True))
    colours, shapes = [*tint.row_terms(), *effects.colours()], effects.shapes()
    optimisers = [Adam(weights, betas=(0.8, 0.95)) for weights in (colours, shapes)]
    for share in cosine(1, updates):
        relit = tint(sources[torch.from_numpy(rng.integers(len(sources), size=_BATCH))])
        opacities = effects.opacities(relit, rng)
        measures = _measures(effects.laid_over(relit, opacities))
        # An effect has a price, so that it never does what the tint can.
        loss = sum(
            map(_distance, measures, wanted, strict=True),
            _EFFECT_PRICE * torch.stack(opacities).sum(dim=0).mean(),
        )
        loss.backward(inputs=[*colours, *shapes])
        for adam, rate in zip(optimisers, (_COLOUR_RATE, _SHAPE_RATE), strict=True):
            adam.step(share * rate)
            adam.forget_gradients()


def _measures(pictures: Tensor) -> list[Tensor]:
    """Each row of each is a sample: of an image row's colours or its edges, or of one region's brightness."""
    pictures = pictures.clamp(max=1)  # too bright is white in a real frame too, but too dark would erase
    grey = pictures.mean(dim=1, keepdim=True)
    colours = torch.cat([pictures, pictures[:, :2] - pictures[:, 1:]], dim=1)[..., ::3]
    edges = _DETAIL_WEIGHT * pictures.diff(dim=3)[..., ::2], _DETAIL_WEIGHT * grey.diff(dim=2)[..., ::3]
    regions = averaged(grey, _COARSE_CELLS).flatten(1).T
    return [*(one.permute(1, 2, 0, 3).flatten(0, 1).flatten(1) for one in (colours, *edges)), regions]


def _quantiles(values: Tensor, count: int) -> Tensor:
    places = ((np.arange(count) + 0.5) / count * values.shape[1]).astype(int)
    return torch.from_numpy(np.sort(values.cpu().numpy())[:, places]).to(values)


def _distance(values: Tensor, quantiles: Tensor) -> Tensor:
    # numpy sorts several times as fast as torch does on a processor.
    order = torch.from_numpy(values.detach().cpu().numpy().argsort()).to(values.device)
    return (values.gather(1, order) - quantiles).abs().mean()
