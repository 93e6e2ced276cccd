"""Choose the few frames that will stand in for everything a model has learned from."""

from collections import Counter
from collections.abc import Callable, Collection
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from drivecl.arrays import Floats, Indices
from drivecl.errors import InputError
from drivecl.learning.features import Features, to_unit_length
from drivecl.learning.frames import FrameSet
from drivecl.learning.rarity import USUAL_FRAMES, Rarity
from drivecl.learning.settings import WEATHER_FLOOR
from drivecl.runtime import plugins
from drivecl.runtime.jobs import INLINE
from drivecl.selection import select, share_out, steering_bins, tf_idf
from drivecl.store.records import Kind, SessionInfo
from drivecl.store.session_writer import SessionWriter

# k-medoids costs the square of a bin's size, and most of a large bin is near-duplicates.
_MIN_CANDIDATES_PER_BIN = 1000
_CANDIDATES_PER_PICK = 10
_EXACT_CANDIDATES = 2000
_SAMPLE_PER_BIN = 200  # to tell how rare its frames are
_SMALL_POOL = 5000  # its samples would overlap so much that all of its features are found at once


class _Pool(NamedTuple):
    """The frames of one origin, to choose rows from."""

    features: Callable[[Indices], Floats]
    steering: Floats
    bins: Indices
    weights: Floats
    weathers: NDArray[np.object_]
    is_mixed: bool  # a first training, whose rare situations nobody has marked
    executor: Executor  # each bin is a job

    def members(self) -> list[Indices]:
        return [np.flatnonzero(self.bins == value) for value in np.unique(self.bins)]

    def equal_quotas(self, budget: int) -> list[tuple[Indices, int]]:
        members = self.members()
        quotas = share_out(budget, list(map(len, members)))
        return [(rows, int(quota)) for rows, quota in zip(members, quotas, strict=True) if quota]


def _submodular(pool: _Pool, budget: int, rng: np.random.Generator) -> Indices:
    """Weighted k-medoids on unit-length features in each bin, with shares by the root of its weight."""
    members = [rng.permutation(rows) for rows in pool.members()]
    totals, rarity = [pool.weights[own].sum() for own in members], None
    if pool.is_mixed:
        if len(pool.bins) <= _SMALL_POOL:
            pool = pool._replace(features=pool.features(np.arange(len(pool.bins))).__getitem__)
        rarity = Rarity(to_unit_length(pool.features(rng.permutation(len(pool.bins))[:USUAL_FRAMES])))
        samples = (to_unit_length(pool.features(own[:_SAMPLE_PER_BIN])) for own in members)
        totals = [total * rarity(rows).mean() for total, rows in zip(totals, samples, strict=True)]
    quotas, searches = share_out(budget, list(map(len, members)), "sqrt", totals).tolist(), []
    for own, quota in zip(members, quotas, strict=True):
        if quota:
            candidates = own[: max(_MIN_CANDIDATES_PER_BIN, _CANDIDATES_PER_PICK * quota)]
            rows = to_unit_length(pool.features(candidates))
            weights = pool.weights[candidates] * (rarity(rows) if rarity else 1)
            search = partial(select, objective="facility", weights=weights, exact_rows=_EXACT_CANDIDATES)
            searches.append((candidates, pool.executor.submit(search, rows, quota)))
    picks = np.concatenate([candidates[medoids.result()] for candidates, medoids in searches])
    return _with_each_weather(picks, pool.weathers, rng) if pool.is_mixed else picks


def _with_each_weather(picks: Indices, weathers: NDArray[np.object_], rng: np.random.Generator) -> Indices:
    """A weather in which nothing looks rare still needs its frames. The fullest weather gives up places."""
    kinds = dict.fromkeys(weathers.tolist())
    floor = min(WEATHER_FLOOR, len(picks) // len(kinds))
    for weather in kinds:
        if (missing := floor - int(np.equal(weathers[picks], weather).sum())) > 0:
            unpicked = np.setdiff1d(np.flatnonzero(np.equal(weathers, weather)), picks)
            for row in rng.permutation(unpicked)[:missing]:
                ((fullest, _),) = Counter(weathers[picks].tolist()).most_common(1)
                picks[np.flatnonzero(np.equal(weathers[picks], fullest))[-1]] = row
    return picks


def _paper(pool: _Pool, budget: int, rng: np.random.Generator) -> Indices:
    """Eqs. 10-12 in each bin, with equal shares."""
    by_bin = np.argsort(pool.bins, kind="stable")
    activations, places = pool.features(by_bin), np.argsort(by_bin)
    scores = np.asarray(tf_idf(activations, out=activations))
    searches = [
        (members, pool.executor.submit(select, scores[places[members[0]] :][: len(members)], quota))
        for members, quota in pool.equal_quotas(budget)
    ]
    return np.concatenate([members[picks.result()] for members, picks in searches])


def _random(pool: _Pool, budget: int, rng: np.random.Generator) -> Indices:
    return rng.choice(len(pool.bins), budget, replace=False)


def _binned_random(pool: _Pool, budget: int, rng: np.random.Generator) -> Indices:
    return np.concatenate(
        [rng.choice(rows, quota, replace=False) for rows, quota in pool.equal_quotas(budget)]
    )


SELECTORS: dict[str, Callable[[_Pool, int, np.random.Generator], Indices]] = {
    "submodular": _submodular,
    "paper": _paper,
    "random": _random,
    "binned_random": _binned_random,
}


def _own(name: str, pool: _Pool, budget: int, rng: np.random.Generator) -> Indices:
    select_own, count = plugins.find(plugins.selectors, "selector", name), len(pool.bins)
    rows = np.asarray(select_own(pool.features(np.arange(count)), pool.steering, budget, rng))
    are_rows = rows.ndim == 1 and rows.dtype.kind in "iu" and np.isin(rows, np.arange(count)).all()
    if not (are_rows and 0 < len(np.unique(rows)) == len(rows) <= budget):
        raise InputError(
            f"The selector {name} must give 1 to {budget} different rows from 0 to {count - 1}, "
            f"not {rows!s:.80}."
        )
    return rows


def origin_quotas(budget: int, first_size: int, correction_sizes: list[int]) -> list[int]:
    """The first training keeps at least half; corrections share the rest equally. Unused places pass on."""
    first = min(first_size, budget - min(budget // 2, sum(correction_sizes)))
    return [first, *share_out(budget - first, correction_sizes).tolist()]


def least_budget(first_size: int, correction_sizes: list[int], floor: int) -> int:
    """The budget from which on `origin_quotas` gives each correction `floor` frames, or all that it has."""
    floors = sum(min(floor, size) for size in correction_sizes)
    return floors + min(floors, first_size)


def choose_memory(
    features: Features,
    weights: Floats,
    first_origins: Collection[str],
    method: str,
    budget: int,
    bins: int,
    seed: int,
    executor: Executor = INLINE,
) -> Indices:
    """The numbers of the frames to keep. A correction and its copies have one origin, and so one quota."""
    rng, frames = np.random.default_rng(seed), features.frames
    corrections = [origin for origin in dict.fromkeys(frames.origins) if origin not in first_origins]
    groups = [
        np.flatnonzero((weights > 0) & np.isin(frames.origins, origins))
        for origins in [list(first_origins), *corrections]
    ]
    quotas = origin_quotas(budget, len(groups[0]), [len(group) for group in groups[1:]])

    def choose(group: Indices, quota: int) -> Indices:
        pool = _Pool(
            lambda rows: features(group[rows]),
            frames.labels[group],
            steering_bins(frames.labels[group], bins),
            weights[group],
            frames.weathers[group],
            group is groups[0],
            executor,
        )
        return group[SELECTORS.get(method, partial(_own, method))(pool, quota, rng)]

    return np.concatenate(
        [choose(group, quota) for group, quota in zip(groups, quotas, strict=True) if quota]
    )


def write_memory(path: Path, frames: FrameSet, numbers: Indices) -> None:
    """Copy the frames, with their images as they were encoded, so that the memory needs no other file."""
    first = frames.sessions[0].info
    with SessionWriter(path, SessionInfo(Kind.MEMORY, first.rig, first.hz, config={})) as writer:
        for owner, session in enumerate(frames.sessions):
            drives: dict[int, int] = {}
            own = np.sort(numbers[frames.owners[numbers] == owner])
            for number, (frame, encoded) in zip(own, session.read(frames.positions[own]), strict=True):
                if frame.drive not in drives:
                    drives[frame.drive] = writer.add_drive(session.drives[frame.drive])
                # A teacher may have replaced the recorded controls.
                label, throttle = float(frames.labels[number]), float(frames.throttles[number])
                frame = frame._replace(label=label, throttle=None if np.isnan(throttle) else throttle)
                writer.add_frame(frame._replace(drive=drives[frame.drive], source=None), encoded)
