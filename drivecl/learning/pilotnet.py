"""PilotNet (Bojarski et al. 2016, arXiv:1604.07316): a raw RGB frame in, steering out."""

from pathlib import Path
from typing import Self, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from drivecl.arrays import Floats, Pixels
from drivecl.errors import DriveclError
from drivecl.learning.hardware import device, threads_for
from drivecl.learning.weights import load_weights, weights_bytes
from drivecl.store.model import WEIGHTS_FILE, Model
from drivecl.store.records import Rig

INPUT_SIZE_PX = (66, 200)
FEATURES = 1152
MID_GREY = 127.5

_YUV_FROM_RGB = ((0.299, 0.587, 0.114), (-0.14713, -0.28886, 0.436), (0.615, -0.51499, -0.10001))
_YUV_SPREAD = (0.25, 0.1, 0.1)
_CONVOLUTIONS = ((3, 24, 5, 2), (24, 36, 5, 2), (36, 48, 5, 2), (48, 64, 3, 1), (64, 64, 3, 1))
_INFERENCE_BATCH = 50


def resized(planes: Tensor, size_px: tuple[int, int]) -> Tensor:
    result: Tensor = functional.interpolate(planes, size_px, mode="bilinear", antialias=True)
    return result


def fit_to_input(frames: Tensor, rig: Rig) -> Tensor:
    """Crop and resize frames, (n, height, width, 3) uint8 at any scale, to PilotNet's 66 x 200.

    Resized frames are floats: another runtime would round their halves differently.
    """
    scale = frames.shape[1] / rig.height_px
    frames = frames[:, round(scale * rig.crop_top_px) : round(scale * (rig.height_px - rig.crop_bottom_px))]
    if frames.shape[1:3] == INPUT_SIZE_PX:
        return frames
    return resized(frames.permute(0, 3, 1, 2).float(), INPUT_SIZE_PX).permute(0, 2, 3, 1)


class PilotNet(nn.Module):
    """`steering_scale` is the labels' typical size, so that the layers work near 1 in any steering unit."""

    steering_scale: Tensor
    input_from_rgb: Tensor

    def __init__(self, rig: Rig, steering_scale: float = 1.0) -> None:
        super().__init__()
        self.rig = rig
        self.convolutions = nn.Sequential(
            *(layer for shape in _CONVOLUTIONS for layer in (nn.Conv2d(*shape), nn.ReLU(inplace=True))),
            nn.Flatten(),
        )
        self.embedding = nn.Sequential(nn.Linear(FEATURES, 100), nn.ELU())
        self.head = nn.Sequential(nn.Linear(100, 50), nn.ELU(), nn.Linear(50, 10), nn.ELU(), nn.Linear(10, 1))
        self.register_buffer("steering_scale", torch.tensor(steering_scale))
        self.register_buffer(
            "input_from_rgb", torch.tensor(_YUV_FROM_RGB) / torch.tensor(_YUV_SPREAD)[:, None] / 255
        )
        self.to(device(), memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, frames: Tensor) -> Tensor:
        _, steering = self.decide(self.features(fit_to_input(frames, self.rig)))
        return steering * self.steering_scale

    def features(self, fitted: Tensor) -> Tensor:
        """The last convolution's activations, for 66 x 200 frames on a scale of 0..255."""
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

    def decide(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The first dense layer's activations, and the steering in units of `steering_scale`."""
        # Always float32: bfloat16's rounding would show up as steering jitter.
        with torch.autocast(features.device.type, enabled=False):
            embedding = self.embedding(features)
            return embedding, self.head(embedding).squeeze(1)

    @torch.inference_mode()
    def predict(self, frames: Pixels) -> Floats:
        """Steering for raw frames. It runs in float32, so a score does not depend on the processor's kind."""
        batches = torch.from_numpy(frames).to(device()).split(_INFERENCE_BATCH)
        with threads_for(len(frames)):
            steering: Floats = torch.cat([self(batch) for batch in batches]).cpu().numpy().astype(np.float64)
        if not np.isfinite(steering).all():
            raise DriveclError(
                "The model's steering is not a number, so it cannot be scored. Train it again."
            )
        return steering

    def save(self, folder: Path) -> None:
        (folder / WEIGHTS_FILE).write_bytes(weights_bytes(self))

    @classmethod
    def load(cls, model: Model) -> Self:
        network = cls(model.info.rig)
        load_weights(network, model.weights())
        return network.eval()
