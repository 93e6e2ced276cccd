"""Many gradients from one backward pass.

An example's gradient for a layer is the outer product of the layer's input and the slope at its output.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from drivecl.research.classification.examples import Examples
from drivecl.research.classification.networks import Classifier


class Signal(NamedTuple):
    layer: nn.Linear | nn.Conv2d
    inputs: Tensor
    slopes: Tensor  # of each example's own loss


def signals(network: Classifier, examples: Examples) -> list[Signal]:
    """Give the signals in the order of the network's parameters."""
    layers = [layer for layer in network.modules() if isinstance(layer, nn.Linear | nn.Conv2d)]
    inputs, outputs = {}, {}

    def note(layer: nn.Module, given: tuple[Tensor], output: Tensor) -> Tensor:
        inputs[layer], outputs[layer] = given[0].detach().to(output.dtype), output
        return output.clone()  # an activation may work in place

    hooks = [layer.register_forward_hook(note) for layer in layers]
    try:
        slopes = torch.autograd.grad(network.loss(examples) * len(examples), [outputs[one] for one in layers])
    finally:
        for hook in hooks:
            hook.remove()
    return [Signal(layer, inputs[layer], own) for layer, own in zip(layers, slopes, strict=True)]
