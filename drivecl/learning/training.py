"""The one training loop, for a first training and for a retraining with replay."""

from collections.abc import Collection, Iterator, Mapping
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from drivecl.arrays import Floats, Mask
from drivecl.errors import DriveclError
from drivecl.learning.adam import Adam
from drivecl.learning.batches import batches
from drivecl.learning.checkpoint import Checkpoint
from drivecl.learning.features import Features
from drivecl.learning.frames import FrameSet
from drivecl.learning.halves import Halves, in_halves
from drivecl.learning.hardness import Hardness
from drivecl.learning.mirroring import TRIAL_SHARE, USUAL_SHARE, Mirror
from drivecl.learning.muon import MUON_RATE_FACTOR, Muon
from drivecl.learning.schedule import cosine
from drivecl.learning.settings import TrainSettings
from drivecl.learning.spotting import Spotter
from drivecl.learning.varied_batches import Batch, BatchMaker
from drivecl.policies.network import Network
from drivecl.policies.policy import STEERING
from drivecl.runtime.hardware import seeded
from drivecl.runtime.progress import progress_bar
from drivecl.runtime.torch_threads import ahead
from drivecl.store.calibration import Calibration
from drivecl.store.recipe import Recipe

_MUON_MIN_OUTPUTS = 11  # the last two layers are too narrow to orthogonalise
_MAX_GRADIENT_NORM = 1.0
_ADAM_DECAY = 0.01
_STAGE_UPDATES = 150  # between two reviews of which frames to draw
_TRIAL_PART = 0.3  # of a retraining. Any earlier, frames that are not learned yet would pass for harmed.


class Replay(NamedTuple):
    """What a retraining adds to a first training."""

    chances: Floats  # of each frame, to be drawn
    replayed: Mask  # the frames that come from the memory
    teacher: Network | None  # the old model, if the features of those frames are held to its own
    mirrored: Collection[str] = ()  # the origins that earlier retrainings showed to hold in a mirror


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
) -> set[str]:
    """Returns the origins that held in a mirror. `calibrations` give recovery views to those they name."""
    rng, spotter, hardness = np.random.default_rng(seed), Spotter(network), Hardness(len(frames))
    maker = BatchMaker(
        network, frames, settings, recipe, calibrations or {}, rng, is_first_training=not replay
    )
    muon_factor = MUON_RATE_FACTOR if replay else recipe.first_muon_factor or MUON_RATE_FACTOR
    first, *others = network.parameter_groups()
    groups = [[one for one in own if one.requires_grad] for own in ([*first, *spotter.parameters()], *others)]
    learning = list(chain(*groups))
    wide = {one: recipe.uses_muon and one.dim() > 1 and len(one) >= _MUON_MIN_OUTPUTS for one in learning}
    # A retraining that is as long as a first training gathers as much noise in its weights.
    decays = not replay or settings.updates >= TrainSettings.updates
    muon = Muon([one for one in learning if wide[one]], recipe.first_weight_decay if decays else 0)
    adam = Adam([one for one in learning if not wide[one]], decay=_ADAM_DECAY)

    network.allow_throttles(frames.throttles)
    # A trial of the mirror takes a stage or more, and may have to be undone.
    trial_updates = _STAGE_UPDATES * max(1, int(_TRIAL_PART * settings.updates / _STAGE_UPDATES))
    on_trial = proven = np.zeros(len(frames), bool)
    if replay and recipe.moves_the_car and settings.updates >= 3 * _STAGE_UPDATES:
        # On a session that is learned already, a trial would take the noise of training for harm.
        proven = ~replay.replayed & np.isin(frames.origins, list(replay.mirrored))
        on_trial = ~replay.replayed & ~proven
    mirror = Mirror(Features(network, frames), on_trial, proven)
    state = [*learning, *network.buffers(), *muon.momenta.values(), *adam.state()]
    done = checkpoint.resume([*state, hardness.state, mirror.state], rng)
    rates = islice(cosine(settings.learning_rate, settings.updates), done, None)
    with seeded(seed), progress_bar(description, settings.updates - done) as advance:
        for updates in _stages(done, settings.updates):
            # A stage that is resumed halfway has had both.
            if updates[0] % _STAGE_UPDATES == 1:
                hardness.review()
            if updates[0] == trial_updates + 1:
                mirror.end_trial()
            network.train()
            numbers = batches(replay.chances if replay else hardness.chances, settings.batch_size, rng)
            share = TRIAL_SHARE if mirror.state.any() and updates[0] <= trial_updates else USUAL_SHARE
            varied = map(partial(maker.make, hardness.usual, share), islice(numbers, len(updates)))
            with in_halves(network) as halves, ahead(varied) as drawn:
                coming = next(drawn, None)
                for update in updates:
                    batch = coming
                    assert batch
                    loss, errors = _loss(halves, network, spotter, mirror, replay, recipe, batch)
                    if not loss.isfinite():
                        raise DriveclError(f"Training diverged at update {update}. Lower the learning rate.")
                    if recipe.draws_by_error and not replay:
                        hardness.note(batch.numbers, errors.cpu().numpy())
                    network.zero_grad()
                    spotter.zero_grad()
                    halves.backward(loss, learning)
                    # Taking a batch sets the loader going, and the optimisers leave a core free for it.
                    coming = next(drawn, None)
                    for group in groups:
                        torch.nn.utils.clip_grad_norm_(group, _MAX_GRADIENT_NORM)
                    adam.step(rate := next(rates))
                    muon.step(muon_factor * rate)
                    checkpoint.save_if_due(update, batch.rng_state)
                    advance(1)
    network.eval()
    return set(frames.origins[mirror.state.numpy()])


def _stages(done: int, total: int) -> Iterator[range]:
    """The numbers of the updates that are left, from 1. No batch is drawn ahead across a stage's end."""
    while done < total:
        end = min(done - done % _STAGE_UPDATES + _STAGE_UPDATES, total)
        yield range(done + 1, end + 1)
        done = end


def _loss(
    halves: Halves,
    network: Network,
    spotter: Spotter,
    mirror: Mirror,
    replay: Replay | None,
    recipe: Recipe,
    batch: Batch,
) -> tuple[Tensor, Tensor]:
    """The loss, and each frame's steering error in scales, or NaN where its steering is not learned."""
    numbers, inputs, targets, mirrored, spots, keep, _ = batch
    features = halves.features(network, inputs)
    loss = inputs.new_zeros(()) if spots is None else spotter.loss(features, spots)
    if replay and replay.teacher and (old := np.flatnonzero(replay.replayed[numbers]).tolist()):
        # A few labels are soon memorised. The old model's many features of each frame are not.
        old_features = halves.fixed_features(replay.teacher, inputs[old])
        drift = functional.mse_loss(features[old], old_features) / (old_features.square().mean() + 1e-6)
        loss += recipe.distillation_weight * drift
        for name, values in replay.teacher.decide(old_features).items():
            if name != STEERING or recipe.replays_parents_steering:
                targets[name][old] = values.detach()
    with torch.no_grad():
        errors = (network.decide(features)[STEERING] - targets[STEERING]).abs() / network.steering_scale
    doubted = mirror.doubted(numbers, mirrored, errors)
    targets[STEERING] = targets[STEERING].masked_fill(doubted, torch.nan)
    loss = loss + network.loss(features if keep is None else features * keep, targets, recipe.huber_beta)
    return loss, errors.masked_fill(doubted, torch.nan)
