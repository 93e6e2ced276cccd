"""How the car's turning follows its steering: by how much, and how late."""

import math
from typing import NamedTuple

import numpy as np

from drivecl.arrays import Floats

DELAYS_S = np.arange(-0.4, 1.01, 0.025)  # those tried

_LONGEST_LAG_S = 0.08  # the wheels take about this long to swing; the rest of a delay is dead time
_LAG_QUANTILES = -np.log(1 - (np.arange(8) + 0.5) / 8)
_LOCKED_SHARE = 0.005
_KEPT_SHARE = 0.99
_RELATED_PAIRS = 60  # pairs further apart in the list are taken as independent


class Response(NamedTuple):
    turn_per_unit: float
    straight: float
    delay_s: float
    fit: float
    certainty: float  # standard errors by which the fit lies above that of an unrelated log


def ages_s(delay_s: float) -> Floats:
    """The wheels stand at the mean of the commands that were given this long ago."""
    lag_s = min(max(delay_s, 0.0), _LONGEST_LAG_S)
    ages: Floats = delay_s + lag_s * (_LAG_QUANTILES - _LAG_QUANTILES.mean())
    return ages


def wheels(clock_s: Floats, steering: Floats, times_s: Floats, delay_s: float) -> Floats:
    """The steering that is in effect between a frame at each of `times_s` and the next one."""
    in_effect: Floats = np.interp(times_s[..., None] - ages_s(delay_s), clock_s, steering).mean(axis=-1)
    return in_effect


def fit_response(
    clock_s: Floats, steering: Floats, times_s: Floats, distances: Floats, turns_rad: Floats
) -> Response:
    """The last three have a value for each pair of frames, whose steering began at its time."""
    fits = []
    for delay_s in DELAYS_S.tolist():
        causes = np.stack([wheels(clock_s, steering, times_s, delay_s) * distances, distances], axis=1)
        weights = np.ones(len(causes))
        for _ in range(4):
            gain, bias = np.linalg.lstsq(causes * weights[:, None], turns_rad * weights)[0].tolist()
            errors_rad = np.abs(turns_rad - causes @ (gain, bias))
            weights = 1 / np.sqrt(1 + (errors_rad / (3 * np.median(errors_rad) + 1e-9)) ** 2)
        # One jump in the pictures would outweigh every true turn.
        kept = errors_rad <= np.quantile(errors_rad, _KEPT_SHARE)
        fit, certainty = _correlation(causes[kept, 0], turns_rad[kept], distances[kept])
        fits.append(
            (
                errors_rad.mean(),
                Response(gain, -bias / gain if gain else 0.0, round(delay_s, 3), fit, certainty),
            )
        )
    return min(fits)[1]


def lock_of(steering: Floats) -> float | None:
    """A driver who reaches the stop leaves many frames at the very same extreme."""
    extreme = float(np.abs(steering).max())
    return extreme if (np.abs(steering) > 0.999 * extreme).sum() > 3 + _LOCKED_SHARE * len(steering) else None


def _correlation(first: Floats, second: Floats, distances: Floats) -> tuple[float, float]:
    """Its size and certainty, for what is left of each beside a steady curve, which any steady steering fits.

    Two slow signals often correlate by chance, so Bartlett's formula counts their independent samples.
    """
    rests = [one - distances * (one @ distances) / (distances @ distances) for one in (first, second)]
    first, second = (one / (np.linalg.norm(one) + 1e-12) for one in rests)
    shared = sum(
        (first[lag:] @ first[:-lag]) * (second[lag:] @ second[:-lag]) for lag in range(1, _RELATED_PAIRS)
    )
    size, samples = min(abs(float(first @ second)), 0.9999), len(first) / (1 + 2 * max(float(shared), 0))
    return size, math.atanh(size) * math.sqrt(max(samples - 3, 0))
