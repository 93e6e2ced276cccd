"""Which pixels drive PilotNet's features: VisualBackProp (Bojarski et al. 2017, arXiv:1704.07911)."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from drivecl.arrays import Floats
from drivecl.policies.inputs import INPUT_SIZE_PX


@torch.inference_mode()
def visual_backprop(layers: nn.Sequential, run: Callable[[], object]) -> Floats:
    """A mask of 0..1 for each frame that `run` passes through the layers.

    From the last layer back, each layer's mean activation is scaled up and multiplied into the one before.
    """
    means: list[Tensor] = []
    hooks = [
        layer.register_forward_hook(lambda _, __, output: means.append(output.mean(1, keepdim=True)))
        for layer in layers
        if isinstance(layer, nn.ReLU)
    ]
    run()
    for hook in hooks:
        hook.remove()
    convolutions = [layer for layer in layers if isinstance(layer, nn.Conv2d)]
    mask = torch.ones_like(means[-1])
    input_sizes = [INPUT_SIZE_PX, *(mean.shape[2:] for mean in means[:-1])]
    for mean, layer, (height, width) in reversed(list(zip(means, convolutions, input_sizes, strict=True))):
        mask = functional.conv_transpose2d(
            mask * mean, mask.new_ones(1, 1, *layer.kernel_size), stride=layer.stride
        )
        mask = functional.pad(mask, (0, width - mask.shape[3], 0, height - mask.shape[2]))
        mask /= mask.amax(dim=(2, 3), keepdim=True).clamp(min=1e-12)
    masks: Floats = mask[:, 0].cpu().numpy()
    return masks
