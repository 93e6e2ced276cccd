"""From the numbers of a batch's frames to what a network learns from, as the lineage's recipe says."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from drivecl.arrays import Floats, Indices, Mask, Pixels
from drivecl.learning.frames import FrameSet
from drivecl.learning.recovery import Recovery
from drivecl.learning.settings import TrainSettings
from drivecl.learning.spotting import paste_boxes
from drivecl.learning.variation import shake, swap_skylines, vary_light, vary_view
from drivecl.policies.network import Network
from drivecl.policies.policy import STEERING, THROTTLE
from drivecl.runtime.hardware import device
from drivecl.sim.camera import Camera
from drivecl.store.calibration import Calibration
from drivecl.store.recipe import Recipe

_SKYLINE_MARGIN_PX = 2  # above the horizon, for what stands on the road far ahead


class Batch(NamedTuple):
    numbers: Indices
    inputs: Tensor
    targets: dict[str, Tensor]  # by control; NaN where there is nothing to learn
    mirrored: Tensor
    spots: Floats | None
    keep: Tensor | None  # dropout's factor for each feature
    rng_state: Mapping[str, Any]  # as this batch left it, since the next one is drawn meanwhile


class BatchMaker:
    """`calibrations` give recovery views to the frames of their origins."""

    def __init__(
        self,
        network: Network,
        frames: FrameSet,
        settings: TrainSettings,
        recipe: Recipe,
        calibrations: Mapping[str, Calibration],
        rng: np.random.Generator,
        *,
        is_first_training: bool,
    ) -> None:
        self._frames, self._settings, self._recipe, self._rng = frames, settings, recipe, rng
        self._labels = frames.steadied_labels(calibrations) if recipe.steadies_labels else frames.labels
        self._scale, self._feature_count = float(network.steering_scale), network.feature_count
        self._camera = Camera(network.rig.width_px, network.rig.height_px)
        self._recoveries = {origin: Recovery(one, network.framing) for origin, one in calibrations.items()}
        horizon_row = min((one.camera.horizon_row for one in calibrations.values()), default=0)
        horizon_px = round(horizon_row * network.framing.size_px[0] / network.rig.height_px)
        self._skyline_px = horizon_px - _SKYLINE_MARGIN_PX if recipe.swaps_skylines else 0
        self._columns_px = network.feature_columns_px if recipe.spots_boxes and is_first_training else None
        # A replayed frame must keep every feature. If only new frames lost some, the network would learn to
        # tell them apart by that, and would forget the correction when it drives with all of them.
        self._dropout = recipe.dropout if is_first_training else 0

    def make(self, usual: Mask, mirrored_share: float, numbers: Indices) -> Batch:
        """Only the `usual` frames get boxes. Another may show a real obstacle, which is not "no box"."""
        rng, spots, keep = self._rng, None, None
        pixels, labels, mirrored = self._moved(numbers, mirrored_share)
        if self._skyline_px > 0:
            swap_skylines(pixels, self._skyline_px, rng)
        if self._columns_px is not None:
            spots, blocked = paste_boxes(pixels, usual[numbers], labels, self._camera, self._columns_px, rng)
            labels = np.where(blocked, np.nan, labels)  # or it would learn to drive through things
        inputs = _tensor(vary_light(pixels, rng) if self._settings.jitter else pixels)
        if dropout := self._dropout:
            keep = _tensor((rng.random((len(numbers), self._feature_count)) >= dropout) / (1 - dropout))
        targets = {STEERING: _tensor(labels), THROTTLE: _tensor(self._frames.throttles[numbers])}
        return Batch(numbers, inputs, targets, _tensor(mirrored).bool(), spots, keep, rng.bit_generator.state)

    def _moved(self, numbers: Indices, mirrored_share: float) -> tuple[Pixels, Floats, Mask]:
        """The frames from another place, their labels from there, and which of them are mirrored."""
        frames, rng = self._frames, self._rng
        pixels, labels = frames.pixels(numbers), self._labels[numbers]
        if self._recipe.moves_the_car:
            return vary_view(pixels, labels, frames.speeds_mps[numbers], mirrored_share, self._camera, rng)
        if self._recoveries and self._settings.recovery:
            for row, origin in enumerate(frames.origins[numbers]):
                pixels[row], labels[row] = self._recoveries[origin].vary(pixels[row], labels[row], rng)
        else:
            pixels, labels = shake(pixels, labels / self._scale, rng)
            labels = labels * self._scale
        return pixels, labels, np.zeros(len(numbers), bool)


def _tensor(values: Floats | Pixels | Mask) -> Tensor:
    return torch.from_numpy(values).float().to(device())
