"""The one training loop, and the places where a method can act on it."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from drivecl.research.classification.examples import Examples
from drivecl.research.classification.networks import Classifier

Criterion = Callable[[Tensor, Tensor], Tensor]  # logits and labels to a loss


class Step(NamedTuple):
    arrivals: Examples  # they come first in the tensors, before whatever was replayed
    images: Tensor
    labels: Tensor
    features: Tensor
    logits: Tensor


class Method:
    """On its own this is fine-tuning: it does nothing."""

    def extend(self, batch: Examples) -> Examples:
        return batch

    def penalty(self, step: Step) -> Tensor | None:
        return None

    def adjust_gradients(self, network: Classifier) -> None:
        pass

    def after_update(self, network: Classifier, step: Step) -> None:
        pass

    def remember(self, network: Classifier, session: Examples) -> None:
        """Called when a session has been learned, just before it is thrown away."""


def learn(
    network: Classifier,
    batches: Iterable[Examples],
    update: Callable[[], None],
    methods: Sequence[Method],
    criterion: Criterion = functional.cross_entropy,
) -> None:
    parameters = list(network.train().parameters())
    for arrivals in batches:
        batch = arrivals
        for method in methods:
            batch = method.extend(batch)
        features, logits = network(batch.images)
        step = Step(arrivals, batch.images, batch.labels.to(logits.device), features, logits)
        loss = criterion(logits, step.labels)
        for method in methods:
            if (penalty := method.penalty(step)) is not None:
                loss = loss + penalty
        for parameter, gradient in zip(parameters, torch.autograd.grad(loss, parameters), strict=True):
            parameter.grad = gradient
        for method in methods:
            method.adjust_gradients(network)
        update()
        for method in methods:
            method.after_update(network, step)


def gradients(network: Classifier) -> list[Tensor]:
    return [parameter.grad for parameter in network.parameters() if parameter.grad is not None]
