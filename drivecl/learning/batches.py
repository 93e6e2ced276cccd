"""Which frames make up each batch."""

from collections import Counter
from collections.abc import Collection, Iterator

import numpy as np

from drivecl.arrays import Floats, Indices, Mask
from drivecl.learning.frames import FrameSet

_FIRST_TRAINING_SHARE = 0.35  # of the replay, once there are corrections to replay too


def replay_chances(
    frames: FrameSet, replayed: Mask, first_origins: Collection[str], replay_share: float
) -> Floats:
    """Each frame's chance of being drawn in a retraining. They add up to 1."""
    first = replayed & np.isin(frames.origins, list(first_origins))
    new, corrections = ~replayed, replayed & ~first
    chances = np.zeros(len(frames))
    chances[first] = _FIRST_TRAINING_SHARE / max(first.sum(), 1)
    for origin in (origins := dict.fromkeys(frames.origins[corrections])):
        members = corrections & (frames.origins == origin)
        chances[members] = (1 - _FIRST_TRAINING_SHARE) / len(origins) * _by_weather(frames, members)
    if replayed.any():
        chances *= replay_share / chances.sum()
    chances[new] = (1 - chances.sum()) * _by_weather(frames, new)
    return chances


def _by_weather(frames: FrameSet, members: Mask) -> Floats:
    """Shares of 1 that give each of a session's weathers the same total, however many copies it has."""
    cells = list(zip(frames.origins[members], frames.weathers[members], strict=True))
    sizes, origin_sizes = Counter(cells), Counter(origin for origin, _ in cells)
    weather_counts = Counter(origin for origin, _ in sizes)
    totals = {origin: size / len(cells) / weather_counts[origin] for origin, size in origin_sizes.items()}
    return np.array([totals[origin] / sizes[origin, weather] for origin, weather in cells])


def batches(chances: Floats, size: int, rng: np.random.Generator) -> Iterator[Indices]:
    """One frame from each of `size` equal slices of the chances, so that every batch has the same mix."""
    edges = np.cumsum(chances)
    while True:
        yield np.searchsorted(edges, (np.arange(size) + rng.random(size)) / size * edges[-1])
