"""Less-forgetting learning (Jung et al. 2016): freeze the old classes' outputs, and hold what feeds them."""

from copy import deepcopy

import torch
from torch import Tensor

from drivecl.research.classification.examples import Examples
from drivecl.research.classification.loop import Method, Step
from drivecl.research.classification.networks import Classifier


class Lfl(Method):
    def __init__(self, strength: float) -> None:
        self._strength = strength

    def penalty(self, step: Step) -> Tensor:
        with torch.no_grad():
            before: Tensor = self._teacher.head[:-1](self._teacher(step.images)[0])
        # Without dropout, whose noise is no drift.
        self._network.eval()
        now: Tensor = self._network.head[:-1](self._network(step.images)[0])
        self._network.train()
        return self._strength / 2 * (now - before).square().sum(1).mean()

    def adjust_gradients(self, network: Classifier) -> None:
        for weight in network.last.parameters():
            assert weight.grad is not None
            weight.grad[self._old] = 0

    def remember(self, network: Classifier, session: Examples) -> None:
        self._network, self._teacher, self._old = network, deepcopy(network).eval(), session.labels.unique()
