"""A policy that can be trained: layers that find features, and a head that steers by them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from drivecl.arrays import Floats, Pixels
from drivecl.errors import DriveclError, InputError
from drivecl.policies.inputs import fit_to_input
from drivecl.policies.policy import STEERING
from drivecl.runtime.hardware import device, threads_for
from drivecl.store.records import Rig

_INFERENCE_BATCH = 50


class Network(nn.Module, ABC):
    """A kind gives `features`, and calls `add_head` once it has made its own layers.

    `steering_scale` is the labels' typical size, so that the layers work near 1 in any steering unit.
    """

    steering_scale: Tensor
    feature_columns_px: Floats | None = None  # where features lie in columns, the middle of each one's view

    def __init__(self, rig: Rig, steering_scale: float) -> None:
        super().__init__()
        self.rig = rig
        self.register_buffer("steering_scale", torch.tensor(steering_scale))

    def add_head(self, feature_count: int) -> None:
        self.feature_count = feature_count
        self.embedding = nn.Sequential(nn.Linear(feature_count, 100), nn.ELU())
        self.head = nn.Sequential(nn.Linear(100, 50), nn.ELU(), nn.Linear(50, 10), nn.ELU(), nn.Linear(10, 1))

    @abstractmethod
    def features(self, fitted: Tensor) -> Tensor:
        """(n, feature_count) float32, from (n, 66, 200, 3) frames on a scale of 0..255."""

    def freeze_for_retraining(self) -> None:
        """Fix the layers that a retraining has no need to change."""

    def saliency(self, fitted: Tensor) -> Floats | None:
        """For each frame, a mask of 0..1 of the pixels that its features respond to, if the kind can tell."""
        return None

    def as_onnx(self, notes: Mapping[str, str]) -> bytes:
        raise InputError(
            "export cannot write a network of your own. Only the built-in one has an ONNX graph."
        )

    def forward(self, frames: Tensor) -> Tensor:
        return self.decide(self.features(fit_to_input(frames, self.rig))) * self.steering_scale

    def decide(self, features: Tensor) -> Tensor:
        """The steering, in units of `steering_scale`."""
        # Always float32: bfloat16's rounding would show up as steering jitter.
        with torch.autocast(features.device.type, enabled=False):
            steering: Tensor = self.head(self.embedding(features)).squeeze(1)
        return steering

    def controls(self, frames: Pixels) -> Mapping[str, Floats]:
        return {STEERING: self.predict(frames)}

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
