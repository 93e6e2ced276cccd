"""The one training loop, for a first training and for a retraining with replay."""

from collections.abc import Iterator, Mapping
from itertools import islice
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
from drivecl.learning.muon import MUON_RATE_FACTOR, Muon
from drivecl.learning.recovery import Recovery
from drivecl.learning.schedule import cosine
from drivecl.learning.settings import TrainSettings
from drivecl.learning.spotting import Spotter, paste_boxes
from drivecl.learning.variation import shake, vary_light, vary_view
from drivecl.policies.network import Network
from drivecl.runtime.hardware import ahead, device, mixed_precision, seeded
from drivecl.runtime.progress import track
from drivecl.sim.camera import Camera
from drivecl.store.calibration import Calibration
from drivecl.store.recipe import Recipe

_MUON_MIN_OUTPUTS = 11  # the last two layers are too narrow to orthogonalise
_MAX_GRADIENT_NORM = 1.0
_DISTILLATION_WEIGHT = 20.0
# Errors beyond this many steering scales count linearly, so that a wild new session cannot drown the memory.
_HUBER_BETA = 0.5


class Replay(NamedTuple):
    """What a retraining adds to a first training."""

    chances: Floats  # of each frame, to be drawn
    replayed: Mask  # the frames that come from the memory
    teacher: Network | None  # the old model, if the features of those frames are held to its own


class _Batch(NamedTuple):
    inputs: Tensor
    targets: Tensor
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
    learning = [one for one in (*network.parameters(), *spotter.parameters()) if one.requires_grad]
    wide = {parameter: parameter.dim() > 1 and len(parameter) >= _MUON_MIN_OUTPUTS for parameter in learning}
    muon = Muon([parameter for parameter in learning if wide[parameter]])
    adam = torch.optim.AdamW([parameter for parameter in learning if not wide[parameter]], fused=True)

    done = checkpoint.resume([*learning, *network.buffers(), *muon.momenta.values(), *adam_state(adam)], rng)
    rates = islice(cosine(settings.learning_rate, settings.updates), done, None)
    left = settings.updates - done
    network.train()
    varied = islice(_varied_batches(network, frames, settings, recipe, calibrations or {}, rng, replay), left)
    with seeded(seed), ahead(varied) as drawn:
        for update, batch in enumerate(track(drawn, description, left), done + 1):
            loss = _loss(network, spotter, replay.teacher if replay else None, recipe, batch)
            if not loss.isfinite():
                raise DriveclError(f"Training diverged at update {update}. Lower the learning rate.")
            network.zero_grad()
            spotter.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(learning, _MAX_GRADIENT_NORM)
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
    camera = Camera(network.rig.width_px, network.rig.height_px)
    recoveries = {origin: Recovery(one, network.rig) for origin, one in calibrations.items()}
    for batch in batches(chances, settings.batch_size, rng):
        pixels, labels = frames.pixels(batch), all_labels[batch]
        old, keep = np.flatnonzero(replayed[batch]).tolist(), None
        if recipe.moves_the_car:
            pixels, labels = vary_view(pixels, labels, frames.speeds_mps[batch], camera, rng)
            labels = labels / scale
        elif recoveries and settings.recovery:
            for row, origin in enumerate(frames.origins[batch]):
                pixels[row], labels[row] = recoveries[origin].vary(pixels[row], labels[row], rng)
            labels = labels / scale
        else:
            pixels, labels = shake(pixels, labels / scale, rng)
        spots = None
        if recipe.spots_boxes and not replay and (columns_px := network.feature_columns_px) is not None:
            # A pasted box is no reason to steer, so none goes into a frame that has a real obstacle.
            spots = paste_boxes(pixels, frames.open_road[batch], camera, columns_px, rng)
        inputs = _tensor(vary_light(pixels, rng) if settings.jitter else pixels)
        if dropout := recipe.dropout:
            keep = _tensor((rng.random((len(batch), network.feature_count)) >= dropout) / (1 - dropout))
            keep[old] = 1  # the teacher sees every feature of a replayed frame
        yield _Batch(inputs, _tensor(labels), old, spots, keep, rng.bit_generator.state)


def _loss(
    network: Network, spotter: Spotter, teacher: Network | None, recipe: Recipe, batch: _Batch
) -> Tensor:
    inputs, targets, old, spots, keep, _ = batch
    with mixed_precision():
        features = network.features(inputs)
    loss = inputs.new_zeros(()) if spots is None else spotter.loss(features, spots)
    if teacher and old:
        # A few labels are soon memorised. The old model's many features of each frame are not.
        with torch.no_grad(), mixed_precision():
            old_features = teacher.features(inputs[old])
        drift = functional.mse_loss(features[old], old_features) / (old_features.square().mean() + 1e-6)
        loss += _DISTILLATION_WEIGHT * drift
        if recipe.replays_parents_steering:
            targets[old] = teacher.decide(old_features).detach()
    steering = network.decide(features if keep is None else features * keep)
    return loss + functional.smooth_l1_loss(steering, targets, beta=_HUBER_BETA)


def _tensor(values: Floats | Pixels) -> Tensor:
    return torch.from_numpy(values).float().to(device())
