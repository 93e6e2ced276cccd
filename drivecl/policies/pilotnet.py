"""PilotNet (Bojarski et al. 2016, arXiv:1604.07316): a raw RGB frame in, controls out."""

from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import has_torch_function

from drivecl.arrays import Floats
from drivecl.policies.heads import HeadedNetwork
from drivecl.policies.inputs import MID_GREY
from drivecl.policies.saliency import visual_backprop
from drivecl.policies.winograd import convolved
from drivecl.runtime.hardware import device
from drivecl.store.records import Rig

FEATURES = 1152

_YUV_FROM_RGB = ((0.299, 0.587, 0.114), (-0.14713, -0.28886, 0.436), (0.615, -0.51499, -0.10001))
_YUV_SPREAD = (0.25, 0.1, 0.1)
_CONVOLUTIONS = ((3, 24, 5, 2), (24, 36, 5, 2), (36, 48, 5, 2), (48, 64, 3, 1), (64, 64, 3, 1))


class PilotNet(HeadedNetwork):
    input_from_rgb: Tensor
    feature_columns_px = 30.0 + 8 * np.arange(18)
    trains_in_halves = True

    def __init__(self, rig: Rig, steering_scale: float = 1.0, with_throttle: bool = False) -> None:
        super().__init__(rig, steering_scale)
        self.convolutions = nn.Sequential(
            *(layer for shape in _CONVOLUTIONS for layer in (nn.Conv2d(*shape), nn.ReLU(inplace=True))),
            nn.Flatten(),
        )
        self.add_heads(FEATURES, with_throttle)
        self.register_buffer(
            "input_from_rgb", torch.tensor(_YUV_FROM_RGB) / torch.tensor(_YUV_SPREAD)[:, None] / 255
        )
        self.to(device(), memory_format=torch.channels_last)  # type: ignore[call-overload]

    def features(self, fitted: Tensor) -> Tensor:
        """The last convolution's activations, for 66 x 200 frames on a scale of 0..255."""
        # The compiled code is the faster, but it gives the frames no gradient and `export` cannot trace it.
        is_traced = has_torch_function((fitted,))
        if is_traced or fitted.requires_grad or not fitted.is_cpu:
            return self._features_by_torch(fitted)
        layers = [one for one in self.convolutions if isinstance(one, nn.Conv2d)]
        out = convolved(
            np.subtract(fitted.numpy(), MID_GREY, dtype=np.float32),
            [self.first_weights_on_rgb(), *(layer.weight for layer in layers[1:])],
            [cast(Tensor, layer.bias) for layer in layers],
            [layer.stride[0] for layer in layers],
        )
        return out.permute(0, 3, 1, 2).flatten(1)

    def _features_by_torch(self, fitted: Tensor) -> Tensor:
        first = cast(nn.Conv2d, self.convolutions[0])
        centred = (fitted - MID_GREY).permute(0, 3, 1, 2)
        features: Tensor = self.convolutions[1:](
            functional.conv2d(centred, self.first_weights_on_rgb(), first.bias, first.stride)
        )
        return features.float()

    def first_weights_on_rgb(self) -> Tensor:
        """Turning the first layer's weights from YUV to RGB equals turning every pixel from RGB to YUV."""
        weights = cast(nn.Conv2d, self.convolutions[0]).weight
        return (weights[:, :, None] * self.input_from_rgb[:, :, None, None]).sum(dim=1)

    def freeze_for_retraining(self) -> None:
        # The first layer's edges and colours serve every corner case, and cost a third of an update.
        self.convolutions[0].requires_grad_(False)

    def saliency(self, fitted: Tensor) -> Floats:
        return visual_backprop(self.convolutions, lambda: self._features_by_torch(fitted))
