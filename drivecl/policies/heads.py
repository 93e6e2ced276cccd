"""drivecl's own layers from features to controls, for PilotNet and for a registered network."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from drivecl.arrays import Floats
from drivecl.policies.inputs import Framing
from drivecl.policies.network import Network, huber_loss
from drivecl.policies.policy import STEERING, THROTTLE
from drivecl.store.records import Rig


class ThrottleHead(nn.Module):
    """It reads the steering's features but never changes them, so the steering is the same without it."""

    usual: Tensor
    limits: Tensor  # of what was recorded; a scene that it never saw cannot make the car go faster

    def __init__(self, feature_count: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(feature_count, 16), nn.ELU(), nn.Linear(16, 1))
        self.register_buffer("usual", torch.zeros(2))  # the mean, and the typical size
        self.register_buffer("limits", torch.zeros(2))

    def allow(self, throttles: Floats) -> None:
        known = torch.from_numpy(throttles[~np.isnan(throttles)]).to(self.limits)
        if self.usual[1]:
            known = torch.cat([known, self.limits])
        else:
            self.usual.copy_(torch.stack([known.mean(), known.square().mean().sqrt()]))
        self.limits.copy_(torch.stack([known.min(), known.max()]))

    def forward(self, features: Tensor) -> Tensor:
        return self._unlimited(features).maximum(self.limits[0]).minimum(self.limits[1])

    def loss(self, features: Tensor, targets: Tensor, beta: float) -> Tensor:
        return huber_loss(self._unlimited(features.detach()), targets, self.usual[1], beta)

    def _unlimited(self, features: Tensor) -> Tensor:
        throttle: Tensor = self.layers(features).squeeze(1) * self.usual[1] + self.usual[0]
        return throttle


class HeadedNetwork(Network):
    """A kind gives `features`, and calls `add_heads` once it has made its own layers."""

    def __init__(self, rig: Rig, steering_scale: float) -> None:
        super().__init__(rig, Framing(rig), steering_scale)

    def add_heads(self, feature_count: int, with_throttle: bool) -> None:
        self.feature_count = feature_count
        self.embedding = nn.Sequential(nn.Linear(feature_count, 100), nn.ELU())
        self.head = nn.Sequential(nn.Linear(100, 50), nn.ELU(), nn.Linear(50, 10), nn.ELU(), nn.Linear(10, 1))
        self.throttle = ThrottleHead(feature_count) if with_throttle else None
        self.control_names = (STEERING, THROTTLE) if with_throttle else (STEERING,)

    def decide(self, features: Tensor) -> dict[str, Tensor]:
        # Always float32: bfloat16's rounding would show up as steering jitter.
        with torch.autocast(features.device.type, enabled=False):
            steering = {STEERING: self._steering(features)}
            return steering | {THROTTLE: self.throttle(features)} if self.throttle else steering

    def loss(self, features: Tensor, targets: Mapping[str, Tensor], beta: float) -> Tensor:
        loss = huber_loss(self._steering(features), targets[STEERING], self.steering_scale, beta)
        return loss + self.throttle.loss(features, targets[THROTTLE], beta) if self.throttle else loss

    def parameter_groups(self) -> list[list[nn.Parameter]]:
        steering = [one for name, one in self.named_parameters() if not name.startswith("throttle.")]
        return [steering, list(self.throttle.parameters())] if self.throttle else [steering]

    def allow_throttles(self, throttles: Floats) -> None:
        if self.throttle:
            self.throttle.allow(throttles)

    def _steering(self, features: Tensor) -> Tensor:
        # The layers work near 1 in any steering unit.
        steering: Tensor = self.head(self.embedding(features)).squeeze(1) * self.steering_scale
        return steering
