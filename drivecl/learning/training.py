"""The one training loop, for a first training and for a retraining with replay."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from drivecl.arrays import Floats, Indices, Pixels
from drivecl.errors import DriveclError
from drivecl.learning.frames import FrameSet
from drivecl.learning.hardware import device, mixed_precision
from drivecl.learning.pilotnet import PilotNet
from drivecl.learning.settings import TrainSettings
from drivecl.progress import track

_WARM_UP_SHARE = 0.05
_WEIGHT_DECAY = 0.01
_MAX_GRADIENT_NORM = 1.0
_BRIGHTNESS_SPREAD = 0.15
_DROPOUT = 0.5
_SHAKE_SPREAD_PX = (2.0, 4.0)  # down, right
_STEERING_SCALES_PER_PX = 0.02
# Errors beyond this many steering scales count linearly, so that a wild new session cannot drown the memory.
_HUBER_BETA = 0.5


class Replay(NamedTuple):
    """Every batch takes `per_batch` frames from among `numbers`, and learns them from `teacher` if given."""

    numbers: Indices
    per_batch: int
    teacher: PilotNet | None


def fit(
    network: PilotNet,
    frames: FrameSet,
    settings: TrainSettings,
    seed: int,
    description: str,
    replay: Replay | None = None,
) -> None:
    old, old_count, teacher = replay or Replay(np.empty(0, np.int64), 0, None)
    new = np.setdiff1d(np.arange(len(frames)), old)
    rng = np.random.default_rng(seed)
    scale = float(network.steering_scale)
    # A short recording of a person is soon memorised. Simulated labels are exact, and would only be blurred.
    imported = network.rig.degrees_per_unit is None
    all_labels = (frames.steadied_labels() if imported else frames.labels) / scale
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=_WEIGHT_DECAY, fused=True)

    for update in track(range(settings.updates), description, settings.updates):
        done = (update + 0.5) / settings.updates
        rate_share = min(1.0, done / _WARM_UP_SHARE) * (1 + math.cos(math.pi * done)) / 2
        optimiser.param_groups[0]["lr"] = settings.learning_rate * rate_share

        batch = np.concatenate([rng.choice(old, old_count), rng.choice(new, settings.batch_size - old_count)])
        pixels, labels = frames.pixels(batch), all_labels[batch]
        if imported:
            pixels, labels = shake(pixels, labels, rng)
        brightness = np.exp(rng.normal(0, _BRIGHTNESS_SPREAD, (len(batch), 1, 1, 1)))
        inputs, targets = _tensor(pixels) * _tensor(brightness), _tensor(labels)

        with mixed_precision():
            features = network.features(inputs)
        if imported:
            keep = (rng.random(features.shape) >= _DROPOUT) / (1 - _DROPOUT)
            keep[:old_count] = 1  # the teacher sees every feature of a replayed frame
            features = features * _tensor(keep)
        embedding, steering = network.decide(features)
        loss = inputs.new_zeros(())
        if teacher:
            # A few noisy labels are soon memorised. The old model's whole response says much more.
            with torch.no_grad(), mixed_precision():
                old_embedding, targets[:old_count] = teacher.decide(teacher.features(inputs[:old_count]))
            loss += _drift(embedding[:old_count], old_embedding)
        loss += functional.smooth_l1_loss(steering, targets, beta=_HUBER_BETA)
        if not loss.isfinite():
            raise DriveclError(f"Training diverged at update {update}. Lower the learning rate.")

        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), _MAX_GRADIENT_NORM)
        optimiser.step()


def _drift(embedding: Tensor, old_embedding: Tensor) -> Tensor:
    """Squared change, relative to how much the old embedding varies from frame to frame."""
    spread = old_embedding.var(dim=0, correction=0).mean()
    return functional.mse_loss(embedding, old_embedding) / (spread + 0.01 * old_embedding.square().mean())


def shake(pixels: Pixels, targets: Floats, rng: np.random.Generator) -> tuple[Pixels, Floats]:
    """Slide each frame a few pixels, and nudge its steering after the road."""
    _, height_px, width_px, _ = pixels.shape
    slides_px = np.rint(rng.normal(0, _SHAKE_SPREAD_PX, (len(pixels), 2))).astype(int)
    slid = [
        frame.take(np.arange(height_px) - down_px, 0, mode="clip").take(
            np.arange(width_px) - right_px, 1, mode="clip"
        )
        for frame, (down_px, right_px) in zip(pixels, slides_px, strict=True)
    ]
    return np.stack(slid), targets + _STEERING_SCALES_PER_PX * slides_px[:, 1]


def _tensor(values: Floats | Pixels) -> Tensor:
    return torch.from_numpy(values).float().to(device())
