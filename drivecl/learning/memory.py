"""Choose the few frames that will stand in for everything a model has learned from."""

from collections.abc import Callable, Collection
from pathlib import Path

import numpy as np
import torch

from drivecl.arrays import Floats, Indices, Mask
from drivecl.learning.frames import FrameSet
from drivecl.learning.hardware import device, mixed_precision
from drivecl.learning.pilotnet import PilotNet
from drivecl.selection import select, share_out, steering_bins, tf_idf
from drivecl.store.records import Kind, SessionInfo
from drivecl.store.session import SessionWriter

# k-medoids costs the square of a bin's size, and most of a large bin is near-duplicates.
_MIN_CANDIDATES_PER_BIN = 1000
_CANDIDATES_PER_PICK = 10
_FEATURE_BATCH = 50

# From (features of given rows, each row's steering bin, budget, random generator) to the rows to keep.
_Selector = Callable[[Callable[[Indices], Floats], Indices, int, np.random.Generator], Indices]


def _bin_quotas(bins: Indices, budget: int, shares: str) -> list[tuple[Indices, int]]:
    values, sizes = np.unique(bins, return_counts=True)
    quotas = zip(values, share_out(budget, sizes, shares), strict=True)
    return [(np.flatnonzero(bins == value), int(quota)) for value, quota in quotas if quota]


def _submodular(
    features: Callable[[Indices], Floats], bins: Indices, budget: int, rng: np.random.Generator
) -> Indices:
    """k-medoids on unit-length features in each bin, with shares by the square root of its size."""
    picks = []
    for members, quota in _bin_quotas(bins, budget, "sqrt"):
        candidates = rng.permutation(members)[: max(_MIN_CANDIDATES_PER_BIN, _CANDIDATES_PER_PICK * quota)]
        rows = features(candidates)
        directions = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
        picks.append(candidates[select(directions, quota, objective="facility")])
    return np.concatenate(picks)


def _paper(
    features: Callable[[Indices], Floats], bins: Indices, budget: int, rng: np.random.Generator
) -> Indices:
    """Eqs. 10-12 in each bin, with equal shares."""
    return select(tf_idf(features(np.arange(len(bins)))), budget, objective="feature", partitions=bins)


def _random(
    features: Callable[[Indices], Floats], bins: Indices, budget: int, rng: np.random.Generator
) -> Indices:
    return rng.choice(len(bins), budget, replace=False)


def _binned_random(
    features: Callable[[Indices], Floats], bins: Indices, budget: int, rng: np.random.Generator
) -> Indices:
    return np.concatenate(
        [rng.choice(rows, quota, replace=False) for rows, quota in _bin_quotas(bins, budget, "equal")]
    )


SELECTORS: dict[str, _Selector] = {
    "submodular": _submodular,
    "paper": _paper,
    "random": _random,
    "binned_random": _binned_random,
}


def origin_quotas(budget: int, first_size: int, correction_sizes: list[int]) -> list[int]:
    """The first training keeps at least half; corrections share the rest equally. Unused places pass on."""
    first = min(first_size, budget - min(budget // 2, sum(correction_sizes)))
    return [first, *share_out(budget - first, correction_sizes).tolist()]


class Features:
    """The last convolution's activations of a set's frames, each worked out when first asked for."""

    def __init__(self, network: PilotNet, frames: FrameSet) -> None:
        self.network, self.frames = network, frames
        self._rows: dict[int, Floats] = {}

    @torch.inference_mode()
    def __call__(self, numbers: Indices) -> Floats:
        missing = [number for number in numbers.tolist() if number not in self._rows]
        for start in range(0, len(missing), _FEATURE_BATCH):
            batch = missing[start : start + _FEATURE_BATCH]
            pixels = torch.from_numpy(self.frames.pixels(np.array(batch))).to(device())
            with mixed_precision():
                self._rows.update(zip(batch, self.network.features(pixels).cpu().numpy(), strict=True))
        return np.stack([self._rows[number] for number in numbers.tolist()])


def choose_memory(
    features: Features,
    candidates: Mask,
    first_origins: Collection[str],
    method: str,
    budget: int,
    bins: int,
    seed: int,
) -> Indices:
    """The numbers of the frames to keep. A correction and its copies have one origin, and so one quota."""
    rng, frames = np.random.default_rng(seed), features.frames
    corrections = [origin for origin in dict.fromkeys(frames.origins) if origin not in first_origins]
    groups = [
        np.flatnonzero(candidates & np.isin(frames.origins, origins))
        for origins in [list(first_origins), *corrections]
    ]
    quotas = origin_quotas(budget, len(groups[0]), [len(group) for group in groups[1:]])

    def choose(group: Indices, quota: int) -> Indices:
        group_bins = steering_bins(frames.labels[group], bins)
        return group[SELECTORS[method](lambda rows: features(group[rows]), group_bins, quota, rng)]

    return np.concatenate(
        [choose(group, quota) for group, quota in zip(groups, quotas, strict=True) if quota]
    )


def write_memory(path: Path, frames: FrameSet, numbers: Indices) -> None:
    """Copy the frames, with their images as they were encoded, so that the memory needs no other file."""
    first = frames.sessions[0].info
    with SessionWriter(path, SessionInfo(Kind.MEMORY, first.rig, first.hz, config={})) as writer:
        for owner, session in enumerate(frames.sessions):
            drives: dict[int, int] = {}
            positions = np.sort(frames.positions[numbers[frames.owners[numbers] == owner]])
            for frame, encoded in session.read(positions):
                if frame.drive not in drives:
                    drives[frame.drive] = writer.add_drive(session.drives[frame.drive])
                writer.add_frame(frame._replace(drive=drives[frame.drive], source=None), encoded)
