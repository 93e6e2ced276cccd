"""Train a CycleGAN on unpaired frames of two weathers, and translate frames with it."""

from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel

from drivecl.arrays import Pixels
from drivecl.errors import DriveclError
from drivecl.learning.adam import Adam
from drivecl.learning.checkpoint import Checkpoint
from drivecl.learning.settings import CycleGanSettings
from drivecl.learning.weather.effects import Effects
from drivecl.learning.weather.gan_networks import FieldGenerator, PatchDiscriminator, ResnetGenerator
from drivecl.learning.weather.matching import match
from drivecl.policies.weights import load_weights, weights_bytes
from drivecl.runtime.hardware import device, gpu_precision, seeded
from drivecl.runtime.progress import track

_GENERATORS = {"light": FieldGenerator, "field": FieldGenerator, "resnet": ResnetGenerator}
_AVERAGED_SHARE = 0.4  # of the updates, at the end; averaging cancels the adversarial game's wobble
_MIN_TRAINING_HEIGHT_PX = 16


class CycleGan(nn.Module):
    """The two generators: `there` from the source weather to the target, and `back`."""

    def __init__(self, generator: str) -> None:
        super().__init__()
        self.there, self.back = _GENERATORS[generator](), _GENERATORS[generator]()
        self.effects = Effects() if generator == "light" else None
        self.to(device())

    @torch.inference_mode()
    def relit(self, frames: Pixels) -> Pixels:
        """The part of a translation that follows from the picture."""
        return _as_frames(self.there(_as_pictures(frames)))

    @torch.inference_mode()
    def with_effects(self, relit: Pixels, rng: np.random.Generator) -> Pixels:
        return _as_frames(self.effects(_as_pictures(relit), rng)) if self.effects else relit

    def translate(self, frames: Pixels) -> Pixels:
        return self.with_effects(self.relit(frames), np.random.default_rng(0))

    def as_bytes(self) -> bytes:
        return weights_bytes(self)

    @classmethod
    def load(cls, path: Path, generator: str) -> Self:
        gan = cls(generator)
        load_weights(gan, path)
        return gan


def train_cyclegan(
    source: Pixels,
    target: Pixels,
    settings: CycleGanSettings,
    seed: int,
    description: str,
    checkpoint: Checkpoint,
) -> CycleGan:
    """Least-squares adversarial, cycle and identity losses. The rate falls to zero over the second half."""
    sources, targets = (_as_pictures(frames) for frames in (source, target))
    with seeded(seed):
        gan = CycleGan(settings.generator)
        judges = nn.ModuleList([PatchDiscriminator(), PatchDiscriminator()]).to(device())
    judge_source, judge_target = judges
    for generator, pair in ((gan.there, (sources, targets)), (gan.back, (targets, sources))):
        if isinstance(generator, FieldGenerator):
            generator.start_from_moments(*pair)
    if gan.effects and isinstance(gan.there, FieldGenerator):
        match(gan.there, gan.effects, sources, targets, settings.updates, seed)
    averaged = AveragedModel(gan)
    optimisers = [Adam(networks.parameters(), betas=(0.5, 0.999)) for networks in (gan, judges)]
    rng = np.random.default_rng(seed)

    state = [tensor for network in (gan, judges, averaged) for tensor in network.state_dict().values()]
    done = checkpoint.resume([*state, *optimisers[0].state(), *optimisers[1].state()], rng)
    for update in track(range(done, settings.updates), description, settings.updates - done):
        remaining = 1 - update / settings.updates
        rate = settings.learning_rate * min(1.0, 2 * remaining)
        real_source, real_target = (
            pictures[torch.from_numpy(rng.integers(len(pictures), size=settings.batch_size))]
            for pictures in (sources, targets)
        )
        with gpu_precision():
            fake_target, fake_source = gan.there(real_source), gan.back(real_target)
            # The effects stay out of the cycle, since `back` could not know where chance has put them.
            shown = gan.effects(fake_target, rng) if gan.effects else fake_target
            adversarial = _squared(judge_target(shown) - 1) + _squared(judge_source(fake_source) - 1)
            cycle = _absolute(gan.back(fake_target) - real_source) + _absolute(
                gan.there(fake_source) - real_target
            )
            identity = _absolute(gan.there(real_target) - real_target) + _absolute(
                gan.back(real_source) - real_source
            )
        _descend(
            optimisers[0],
            rate,
            adversarial + settings.cycle_weight * cycle + settings.identity_weight * identity,
        )

        with gpu_precision():
            misjudged = _misjudged(judge_source, real_source, fake_source) + _misjudged(
                judge_target, real_target, shown
            )
        _descend(optimisers[1], rate, misjudged)
        if remaining <= _AVERAGED_SHARE:
            averaged.update_parameters(gan)
        checkpoint.save_if_due(update + 1, rng.bit_generator.state)

    if averaged.n_averaged:
        gan.load_state_dict(averaged.module.state_dict())
    return gan


def shrink(frames: Pixels, width_px: int) -> Pixels:
    """Frames at the size that a CycleGAN trains on."""
    _, height_px, full_width_px, _ = frames.shape
    size_px = max(round(height_px * width_px / full_width_px), _MIN_TRAINING_HEIGHT_PX), width_px
    planes = functional.interpolate(
        torch.from_numpy(frames).permute(0, 3, 1, 2).float(), size_px, mode="area"
    )
    shrunk: Pixels = planes.round().byte().permute(0, 2, 3, 1).numpy()
    return shrunk


def _as_pictures(frames: Pixels) -> Tensor:
    """In planes, since arithmetic is slow where a pixel's three colours lie side by side."""
    return torch.from_numpy(frames).to(device()).permute(0, 3, 1, 2).contiguous().float().div_(127.5).sub_(1)


def _as_frames(pictures: Tensor) -> Pixels:
    frames = (pictures + 1).mul_(127.5).round_().clamp_(0, 255).byte().permute(0, 2, 3, 1)
    return np.ascontiguousarray(frames.cpu().numpy())


def _squared(errors: Tensor) -> Tensor:
    return errors.float().square().mean()


def _absolute(errors: Tensor) -> Tensor:
    return errors.abs().mean()


def _misjudged(judge: nn.Module, real: Tensor, fake: Tensor) -> Tensor:
    real_scores, fake_scores = judge(torch.cat([real, fake.detach()])).chunk(2)
    return _squared(real_scores - 1) + _squared(fake_scores)


def _descend(optimiser: Adam, rate: float, loss: Tensor) -> None:
    if not loss.isfinite():
        raise DriveclError("CycleGAN's training diverged. Lower cyclegan.learning_rate.")
    optimiser.forget_gradients()
    loss.backward(inputs=optimiser.weights)
    optimiser.step(rate)
