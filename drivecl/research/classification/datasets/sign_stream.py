"""GTSRB as a drive might meet it: whole tracks, with classes that come and go, by day and then by night."""

import numpy as np
from torch import Tensor

from drivecl.arrays import Indices
from drivecl.errors import InputError
from drivecl.research.classification.examples import Examples

_DAYS = 3
_NIGHT_SHARE = 0.26  # as in CLAD-C
_CLASS_SPREAD = 0.35  # of a class's tracks around its own time, where the classes' times span 0..1
_TRACKS_IN_VIEW = 5


def drifting_segments(
    signs: Examples, tracks: Tensor, images: int, rng: np.random.Generator
) -> list[Examples]:
    """A day and a night, three times, of at most `images` in all. Classes keep GTSRB's own imbalance."""
    frames = [np.flatnonzero(tracks == track) for track in tracks.unique()]
    labels = signs.labels.numpy()[[own[0] for own in frames]]
    # Each class's tracks are spread evenly through the queue, so that any cut keeps the classes' shares.
    places = np.empty(len(frames))
    for label in set(labels):
        own = labels == label
        places[own] = rng.permutation(own.sum()) / own.sum()
    queue = np.argsort(places, kind="stable")
    chosen = queue[np.cumsum([len(frames[track]) for track in queue]) <= images]
    if len(chosen) < 2 * _DAYS:
        raise InputError(f"A stream of {images:,} images holds too few whole tracks. Raise protocol.images.")

    times = rng.random(labels.max() + 1)[labels[chosen]] + rng.normal(0, _CLASS_SPREAD, len(chosen))
    segments = []
    for day in np.array_split(chosen[np.argsort(times)], _DAYS):
        brightness = [float(signs.images[frames[track]].float().mean()) for track in day]
        dark = np.argsort(np.argsort(brightness)) < _NIGHT_SHARE * len(day)
        segments += [signs[_in_view([frames[track] for track in part])] for part in (day[~dark], day[dark])]
    return segments


def _in_view(tracks: list[Indices]) -> Indices:
    """A new sign comes into view every few frames, while the last ones are still drawing near."""
    times = [number / _TRACKS_IN_VIEW + np.arange(len(own)) / len(own) for number, own in enumerate(tracks)]
    order: Indices = np.concatenate(tracks)[np.argsort(np.concatenate(times), kind="stable")]
    return order
