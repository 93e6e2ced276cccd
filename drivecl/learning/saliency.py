"""Which pixels drive PilotNet's features: VisualBackProp (Bojarski et al. 2017, arXiv:1704.07911)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from drivecl.arrays import Floats, Pixels
from drivecl.learning.hardware import device
from drivecl.learning.pilotnet import INPUT_SIZE_PX, PilotNet, fit_to_input


@torch.inference_mode()
def saliency(network: PilotNet, frames: Pixels) -> tuple[Pixels, Floats]:
    """The frames as the network gets them, and a mask of 0..1 for each.

    From the last layer back, each layer's mean activation is scaled up and multiplied into the one before.
    """
    fitted = fit_to_input(torch.from_numpy(frames).to(device()), network.rig)
    means: list[Tensor] = []
    hooks = [
        layer.register_forward_hook(lambda _, __, output: means.append(output.mean(1, keepdim=True)))
        for layer in network.convolutions
        if isinstance(layer, nn.ReLU)
    ]
    network.features(fitted)
    for hook in hooks:
        hook.remove()
    convolutions = [layer for layer in network.convolutions if isinstance(layer, nn.Conv2d)]
    mask = torch.ones_like(means[-1])
    input_sizes = [INPUT_SIZE_PX, *(mean.shape[2:] for mean in means[:-1])]
    for mean, layer, (height, width) in reversed(list(zip(means, convolutions, input_sizes, strict=True))):
        mask = functional.conv_transpose2d(
            mask * mean, mask.new_ones(1, 1, *layer.kernel_size), stride=layer.stride
        )
        mask = functional.pad(mask, (0, width - mask.shape[3], 0, height - mask.shape[2]))
        mask /= mask.amax(dim=(2, 3), keepdim=True).clamp(min=1e-12)
    return fitted.round().byte().cpu().numpy(), mask[:, 0].cpu().numpy()
