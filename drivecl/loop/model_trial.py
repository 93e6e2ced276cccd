"""Try an imported model on recorded frames. Wrong preprocessing gives no error, only worse steering."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from drivecl.arrays import Floats, Pixels
from drivecl.errors import DriveclError
from drivecl.loop.inputs import never_changes
from drivecl.metrics.scores import rms
from drivecl.policies.imported.policy import ImportedPolicy
from drivecl.policies.imported.settings import IMAGENET
from drivecl.policies.policy import STEERING
from drivecl.store.imported import Crop, Preprocessing
from drivecl.store.session import Session

_FRAMES, _SEARCH_FRAMES = 300, 60
_FOLLOWS = 0.3  # the least correlation
_BEYOND_DOUBT = 0.8  # with this correlation, no other preprocessing is looked for
_CLEARLY_BETTER = 0.15  # in correlation
_MOST_SIZE_RATIO = 4.0
_LARGE_BYTES = 30_000_000  # a larger model is slow to try, so only its scale is varied
_SCALES = ("0..1", "-1..1", "-0.5..0.5", "0..255", IMAGENET)


class Sample(NamedTuple):
    frames: Pixels
    labels: Floats
    throttles: Floats

    def spread(self, count: int) -> Sample:
        rows = _spread(len(self.labels), count)
        return Sample(self.frames[rows], self.labels[rows], self.throttles[rows])


class Trial(NamedTuple):
    frames: int
    correlation: float  # of its steering with the recorded
    rmse: float
    straight_rmse: float
    warnings: list[str]


def sample_of(sessions: Sequence[Session]) -> Sample:
    frames, rows = [], []
    for session in sessions:
        positions = np.flatnonzero(session.usable & session.index["centre"])
        positions = positions[_spread(len(positions), math.ceil(_FRAMES / len(sessions)))]
        frames.append(session.images(positions))
        rows.append(session.index[positions])
    index = np.concatenate(rows)
    return Sample(np.concatenate(frames), index["label"], index["throttle"])


def tried(policy: ImportedPolicy, sample: Sample, name: str) -> Trial:
    steering, labels = policy.controls(sample.frames)[STEERING], sample.labels
    correlation, size_ratio = _correlation(steering, labels), rms(steering) / rms(labels)
    problem, settings, strength = None, None, abs(correlation)
    if strength < _BEYOND_DOUBT and (better := _better_preprocessing(policy, sample, strength)):
        settings, reached = better
        problem = f"{correlation:.2f} as it is prepared, but {reached:.2f} otherwise"
    elif correlation <= -_FOLLOWS:
        readout = policy.imported.readouts[STEERING]
        scale = readout.gain * (readout.bins - 1) / 2 if readout.bins else readout.gain
        problem, settings = (
            f"{correlation:.2f}, so it steers the other way",
            f"model.steering_scale={-scale:g}",
        )
    elif correlation < _FOLLOWS:
        problem = f"{correlation:.2f}"
    elif not 1 / _MOST_SIZE_RATIO < size_ratio < _MOST_SIZE_RATIO:
        problem = f"{correlation:.2f}, but it steers {size_ratio:.2g} times as much"
    advice = f"Try {settings}" if settings else "Check the model.* settings against its training program"
    warning = (
        f"Its steering does not follow the recorded one: the correlation is {problem}. {advice}, "
        f"after: drivecl remove {name}"
    )
    return Trial(len(labels), correlation, rms(steering - labels), rms(labels), [warning] if problem else [])


def _better_preprocessing(
    policy: ImportedPolicy, sample: Sample, correlation: float
) -> tuple[str, float] | None:
    """The settings of a usual preprocessing with which it follows clearly better, and their correlation."""

    def reached(steps: Preprocessing, own: Sample) -> float:
        other = replace(policy, imported=replace(policy.imported, preprocessing=steps))
        try:
            return _correlation(other.controls(own.frames)[STEERING], own.labels)
        except DriveclError:  # it overflows on such pictures
            return 0.0

    few, given = sample.spread(_SEARCH_FRAMES), policy.imported.preprocessing
    best = max(_usual_preprocessings(policy), key=lambda steps: reached(steps, few))
    if (found := reached(best, sample)) < max(correlation, _FOLLOWS) + _CLEARLY_BETTER:
        return None
    words = [
        f"model.{key}={getattr(best, key)}"
        for key in ("colour", "scale")
        if getattr(best, key) != getattr(given, key)
    ]
    words += [
        f"model.crop.{side}={px}"
        for side, px in best.crop._asdict().items()
        if px != getattr(given.crop, side)
    ]
    return " ".join(words + ["model.blackout=true"] * (best.blackout > given.blackout)), found


def _usual_preprocessings(policy: ImportedPolicy) -> Iterator[Preprocessing]:
    given, layout, rig = policy.imported.preprocessing, policy.imported.layout, policy.rig
    colours = ("rgb", "bgr", "yuv") if layout.channels == 3 else (given.colour,)
    scales = (given.scale,) if policy.core.takes_bytes else _SCALES[: None if layout.channels == 3 else -1]
    framings = [given]
    if sum(one.nbytes for one in policy.stored().values()) > _LARGE_BYTES:
        colours, rig = (given.colour,), replace(rig, crop_top_px=0, crop_bottom_px=0)
    if not any(given.crop) and any(usual := Crop(rig.crop_top_px, rig.crop_bottom_px)):
        takes_whole_frame = (layout.height_px, layout.width_px) == (rig.height_px, rig.width_px)
        framings.append(replace(given, crop=usual, blackout=takes_whole_frame))
    for framing, colour, scale in product(framings, colours, scales):
        yield replace(framing, colour=colour, scale=scale)


def _correlation(steering: Floats, labels: Floats) -> float:
    if never_changes(steering) or never_changes(labels):
        return 0.0
    return float(np.corrcoef(steering, labels)[0, 1])


def _spread(total: int, count: int) -> list[int]:
    return [int(row) for row in np.linspace(0, total - 1, min(total, count))]
