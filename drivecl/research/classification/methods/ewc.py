"""Elastic weight consolidation (Kirkpatrick et al. 2017): each session adds strength F (w - w*)^2 / 2."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from drivecl.research.classification.examples import Examples
from drivecl.research.classification.loop import Method
from drivecl.research.classification.networks import Classifier
from drivecl.research.classification.signals import signals

_FISHER_EXAMPLES = 1000
_FISHER_BATCH = 50


class Ewc(Method):
    """Quadratics add up to one quadratic, so a step costs the same after any number of sessions."""

    def __init__(self, strength: float) -> None:
        self._strength = strength
        self._springs: dict[Tensor, tuple[Tensor, Tensor]] = {}  # for each weight: sum of F, and of F w*

    @torch.no_grad()
    def adjust_gradients(self, network: Classifier) -> None:
        for weight, (stiffness, pull) in self._springs.items():
            assert weight.grad is not None
            weight.grad.addcmul_(stiffness, weight).sub_(pull)

    def remember(self, network: Classifier, session: Examples) -> None:
        for weight, information in fisher(
            network, session[torch.randperm(len(session))[:_FISHER_EXAMPLES]]
        ).items():
            stiffness, pull = self._springs.get(weight, (0, 0))
            added = self._strength * information
            self._springs[weight] = stiffness + added, pull + added * weight.detach()


def fisher(network: Classifier, examples: Examples) -> dict[Tensor, Tensor]:
    """The mean square of each example's own gradient, which is not the square of a batch's gradient."""
    totals: dict[Tensor, Tensor] = {weight: torch.zeros_like(weight) for weight in network.parameters()}
    for batch in examples.in_order(_FISHER_BATCH):
        for layer, inputs, slopes in signals(network.eval(), batch):
            inputs, slopes = inputs.float(), slopes.float()
            if isinstance(layer, nn.Conv2d):
                assert not isinstance(layer.padding, str)
                patches = functional.unfold(inputs, layer.kernel_size, padding=layer.padding)
                squares, slopes = (slopes.flatten(2) @ patches.mT).square().sum(0), slopes.sum((2, 3))
            else:
                squares = slopes.square().T @ inputs.square()
            assert layer.bias is not None
            totals[layer.weight] += squares.view(layer.weight.shape)
            totals[layer.bias] += slopes.square().sum(0)
    return {weight: total / len(examples) for weight, total in totals.items()}
