"""The one training loop, for a first training and for a retraining with replay."""

from collections.abc import Iterator, Mapping
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from drivecl.arrays import Floats, Mask, Pixels
from drivecl.errors import DriveclError
from drivecl.learning.batches import batches
from drivecl.learning.checkpoint import Checkpoint, adam_state
from drivecl.learning.frames import FrameSet
from drivecl.learning.halves import Halves, in_halves
from drivecl.learning.muon import MUON_RATE_FACTOR, Muon
from drivecl.learning.recovery import Recovery
from drivecl.learning.schedule import cosine
from drivecl.learning.settings import TrainSettings
from drivecl.learning.spotting import Spotter, paste_boxes
from drivecl.learning.variation import shake, swap_skylines, vary_light, vary_view
from drivecl.policies.network import Network
from drivecl.policies.policy import STEERING, THROTTLE
from drivecl.runtime.hardware import ahead, device, seeded
from drivecl.runtime.progress import track
from drivecl.sim.camera import Camera
from drivecl.store.calibration import Calibration
from drivecl.store.recipe import Recipe

_MUON_MIN_OUTPUTS = 11  # the last two layers are too narrow to orthogonalise
_MAX_GRADIENT_NORM = 1.0
_SKYLINE_MARGIN_PX = 2  # above the horizon, for what stands on the road far ahead


class Replay(NamedTuple):
    """What a retraining adds to a first training."""

    chances: Floats  # of each frame, to be drawn
    replayed: Mask  # the frames that come from the memory
    teacher: Network | None  # the old model, if the features of those frames are held to its own


class _Batch(NamedTuple):
    inputs: Tensor
    targets: dict[str, Tensor]  # by control
    old: list[int]  # the rows that are replayed
    spots: Floats | None
    keep: Tensor | None  # dropout's factor for each feature
    rng_state: Mapping[str, Any]  # as this batch left it, since the next one is drawn meanwhile


def fit(
    network: Network,
    frames: FrameSet,
    settings: TrainSettings,
    recipe: Recipe,
    seed: int,
    description: str,
    checkpoint: Checkpoint,
    replay: Replay | None = None,
    calibrations: Mapping[str, Calibration] | None = None,
) -> None:
    """`calibrations` give recovery views to the frames of their origins."""
    rng, spotter = np.random.default_rng(seed), Spotter(network)
    muon_factor = MUON_RATE_FACTOR if replay else recipe.first_muon_factor or MUON_RATE_FACTOR
    first, *others = network.parameter_groups()
    groups = [[one for one in own if one.requires_grad] for own in ([*first, *spotter.parameters()], *others)]
    learning = list(chain(*groups))
    wide = {one: recipe.uses_muon and one.dim() > 1 and len(one) >= _MUON_MIN_OUTPUTS for one in learning}
    muon = Muon([parameter for parameter in learning if wide[parameter]])
    adam = torch.optim.AdamW([parameter for parameter in learning if not wide[parameter]], fused=True)

    network.allow_throttles(frames.throttles)
    done = checkpoint.resume([*learning, *network.buffers(), *muon.momenta.values(), *adam_state(adam)], rng)
    rates = islice(cosine(settings.learning_rate, settings.updates), done, None)
    left = settings.updates - done
    network.train()
    varied = islice(_varied_batches(network, frames, settings, recipe, calibrations or {}, rng, replay), left)
    with seeded(seed), in_halves(network) as halves, ahead(varied) as drawn:
        coming = next(drawn, None)
        for update in track(range(done + 1, settings.updates + 1), description, left):
            batch = coming
            assert batch
            loss = _loss(halves, network, spotter, replay.teacher if replay else None, recipe, batch)
            if not loss.isfinite():
                raise DriveclError(f"Training diverged at update {update}. Lower the learning rate.")
            network.zero_grad()
            spotter.zero_grad()
            halves.backward(loss, learning)
            # Taking a batch sets the loader going, and the optimisers leave a core free for it.
            coming = next(drawn, None)
            for group in groups:
                torch.nn.utils.clip_grad_norm_(group, _MAX_GRADIENT_NORM)
            adam.param_groups[0]["lr"] = rate = next(rates)
            adam.step()
            muon.step(muon_factor * rate)
            checkpoint.save_if_due(update, batch.rng_state)
    network.eval()


def _varied_batches(
    network: Network,
    frames: FrameSet,
    settings: TrainSettings,
    recipe: Recipe,
    calibrations: Mapping[str, Calibration],
    rng: np.random.Generator,
    replay: Replay | None,
) -> Iterator[_Batch]:
    chances, replayed, _ = replay or Replay(np.ones(len(frames)), np.zeros(len(frames), bool), None)
    scale = float(network.steering_scale)
    all_labels = frames.steadied_labels(calibrations) if recipe.steadies_labels else frames.labels
    horizon_row = min((one.camera.horizon_row for one in calibrations.values()), default=0)
    skyline_px = round(horizon_row * network.framing.size_px[0] / network.rig.height_px) - _SKYLINE_MARGIN_PX
    camera = Camera(network.rig.width_px, network.rig.height_px)
    recoveries = {origin: Recovery(one, network.framing) for origin, one in calibrations.items()}
    for batch in batches(chances, settings.batch_size, rng):
        pixels, labels = frames.pixels(batch), all_labels[batch]
        old, keep = np.flatnonzero(replayed[batch]).tolist(), None
        if recipe.moves_the_car:
            pixels, labels = vary_view(pixels, labels, frames.speeds_mps[batch], camera, rng)
        elif recoveries and settings.recovery:
            for row, origin in enumerate(frames.origins[batch]):
                pixels[row], labels[row] = recoveries[origin].vary(pixels[row], labels[row], rng)
        else:
            pixels, labels = shake(pixels, labels / scale, rng)
            labels = labels * scale
        if recipe.swaps_skylines and skyline_px > 0:
            swap_skylines(pixels, skyline_px, rng)
        spots = None
        if recipe.spots_boxes and not replay and (columns_px := network.feature_columns_px) is not None:
            # A pasted box is no reason to steer, so none goes into a frame that has a real obstacle.
            spots = paste_boxes(pixels, frames.open_road[batch], camera, columns_px, rng)
        inputs = _tensor(vary_light(pixels, rng) if settings.jitter else pixels)
        # A replayed frame must keep every feature. If only new frames lost some, the network would learn to
        # tell them apart by that, and would forget the correction when it drives with all of them.
        if (dropout := recipe.dropout) and not replay:
            keep = _tensor((rng.random((len(batch), network.feature_count)) >= dropout) / (1 - dropout))
        targets = {STEERING: _tensor(labels), THROTTLE: _tensor(frames.throttles[batch])}
        yield _Batch(inputs, targets, old, spots, keep, rng.bit_generator.state)


def _loss(
    halves: Halves, network: Network, spotter: Spotter, teacher: Network | None, recipe: Recipe, batch: _Batch
) -> Tensor:
    inputs, targets, old, spots, keep, _ = batch
    features = halves.features(network, inputs)
    loss = inputs.new_zeros(()) if spots is None else spotter.loss(features, spots)
    if teacher and old:
        # A few labels are soon memorised. The old model's many features of each frame are not.
        old_features = halves.fixed_features(teacher, inputs[old])
        drift = functional.mse_loss(features[old], old_features) / (old_features.square().mean() + 1e-6)
        loss += recipe.distillation_weight * drift
        for name, values in teacher.decide(old_features).items():
            if name != STEERING or recipe.replays_parents_steering:
                targets[name][old] = values.detach()
    return loss + network.loss(features if keep is None else features * keep, targets)


def _tensor(values: Floats | Pixels) -> Tensor:
    return torch.from_numpy(values).float().to(device())
