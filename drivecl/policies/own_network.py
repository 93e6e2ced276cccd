"""A user's own torch module, under drivecl's heads."""

import torch
from torch import Tensor, nn

from drivecl.errors import InputError
from drivecl.policies.heads import HeadedNetwork
from drivecl.policies.inputs import INPUT_SIZE_PX, MID_GREY
from drivecl.runtime.hardware import device
from drivecl.store.records import Rig


class OwnNetwork(HeadedNetwork):
    """`module` takes (n, 3, 66, 200) RGB on a scale of -1..1, and gives features of any shape for each."""

    def __init__(self, module: nn.Module, rig: Rig, steering_scale: float, with_throttle: bool) -> None:
        super().__init__(rig, steering_scale)
        self.module = module.cpu().eval()
        try:
            with torch.no_grad():
                count = self.features(torch.zeros(2, *INPUT_SIZE_PX, 3)).shape[1]
        except (AttributeError, IndexError, RuntimeError) as error:
            raise InputError(
                f"Your network gives no features for a batch of (2, 3, 66, 200): {error}"
            ) from error
        self.add_heads(count, with_throttle)
        self.to(device())

    def features(self, fitted: Tensor) -> Tensor:
        features: Tensor = self.module((fitted / MID_GREY - 1).permute(0, 3, 1, 2))
        return features.flatten(1).float()
