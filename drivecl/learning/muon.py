"""Muon (Jordan et al. 2024): momentum whose every direction is given about the same length.

A few-pixel cue, such as a distant car, has a faint gradient that AdamW takes thousands of updates to
follow. torch's own Muon takes no convolutions, and works in bfloat16, which many processors lack.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

MUON_RATE_FACTOR = 20  # times the rate of the AdamW that trains the other weights

_MOMENTUM = 0.9
_QUINTIC = (3.4445, -4.775, 2.0315)
_ITERATIONS = 5


def orthogonalised(matrix: Tensor) -> Tensor:
    """Newton-Schulz: the same singular vectors, with values near 1. It iterates on the rows' Gram matrix."""
    first, third, fifth = _QUINTIC
    matrix = matrix / (matrix.norm() + 1e-7)
    gram, identity = matrix @ matrix.T, torch.eye(len(matrix), device=matrix.device)
    whitening = identity
    for _ in range(_ITERATIONS):
        step = torch.addmm(gram, gram, gram, beta=third, alpha=fifth).add_(identity, alpha=first)
        whitening, gram = step @ whitening, step @ gram @ step
    return whitening @ matrix


class Muon:
    def __init__(self, weights: Sequence[Tensor], decay: float = 0.0) -> None:
        self._decay = decay
        self.momenta = {weight: torch.zeros_like(weight) for weight in weights}

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for weight, momentum in self.momenta.items():
            if weight.grad is None:  # a user's module may have layers that it does not use
                continue
            momentum.lerp_(weight.grad, 1 - _MOMENTUM)
            nesterov = weight.grad.lerp(momentum, _MOMENTUM)
            weight.mul_(1 - rate * self._decay).sub_(
                orthogonalised(nesterov.flatten(1)).view(weight.shape), alpha=rate
            )
