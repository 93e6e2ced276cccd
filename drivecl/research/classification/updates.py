"""Update rules. Each takes one learning rate per update, and returns what makes the next update."""

from collections.abc import Callable, Iterator

import torch

from drivecl.learning.muon import MUON_RATE_FACTOR, Muon
from drivecl.research.classification.networks import Classifier


def sgd(network: Classifier, rates: Iterator[float]) -> Callable[[], None]:
    """Make SGD with no momentum. torch's own optimiser would take a third of a small network's step."""
    parameters = list(network.parameters())

    @torch.no_grad()
    def update() -> None:
        rate = next(rates)
        for parameter in parameters:
            assert parameter.grad is not None
            parameter.sub_(parameter.grad, alpha=rate)

    return update


def adam(network: Classifier, rates: Iterator[float], *, muon: bool = False) -> Callable[[], None]:
    """Make Adam. With `muon`, the convolutions' kernels use Muon, which learns in far fewer epochs."""
    kernels = [one for one in network.parameters() if muon and one.dim() == 4]
    others = torch.optim.AdamW([one for one in network.parameters() if not muon or one.dim() < 4], fused=True)
    orthogonal = Muon(kernels)

    def update() -> None:
        others.param_groups[0]["lr"] = rate = next(rates)
        others.step()
        orthogonal.step(MUON_RATE_FACTOR * rate)

    return update


def stepped(first: float, updates: int) -> Iterator[float]:
    """A tenth as high from update 1,000 and again from 2,000 of CLAD-C's 2,227, and so in proportion."""
    for update in range(updates):
        yield first * 0.1 ** int(update / updates * 2.227)
