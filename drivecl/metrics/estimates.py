"""A measure over several seeds, with its 95% interval."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from drivecl.metrics.scores import wilson_interval


class Estimate(NamedTuple):
    """One seed alone gives no interval. Nor do seeds that agree exactly, which show no spread to go by."""

    mean: float
    low: float | None
    high: float | None


def estimate(values: Sequence[float], least: float = -math.inf, most: float = math.inf) -> Estimate:
    """Student's interval of the mean, cut to what the measure can be."""
    mean = float(np.mean(values))
    if np.ptp(values) == 0:
        return Estimate(mean, None, None)
    reach = float(stdtrit(len(values) - 1, 0.975) * np.std(values, ddof=1)) / math.sqrt(len(values))
    return Estimate(mean, max(least, mean - reach), min(most, mean + reach))


def share_difference(ours: Sequence[int], theirs: Sequence[int], total: int) -> Estimate:
    """Paired by seed, of `total` drives each. It is at least as wide as the pooled drives' own interval.

    That one joins the two Wilson intervals (Newcombe 1998, Statistics in Medicine 17:873, method 10).
    """
    by_seed = estimate([(our - their) / total for our, their in zip(ours, theirs, strict=True)], -1, 1)
    drives = total * len(ours)
    (our_low, our_high), (their_low, their_high) = (
        np.subtract(wilson_interval(sum(counts), drives), sum(counts) / drives) for counts in (ours, theirs)
    )
    low, high = by_seed.mean - math.hypot(our_low, their_high), by_seed.mean + math.hypot(our_high, their_low)
    return _widened(by_seed, low, high) if len(ours) > 1 else by_seed


def share_estimate(counts: Sequence[int], total: int) -> Estimate:
    """Estimate a share of `total` drives per seed. Its interval is never narrower than the drives' own."""
    by_seed = estimate([count / total for count in counts], 0, 1)
    return _widened(by_seed, *wilson_interval(sum(counts), total * len(counts)))


def _widened(own: Estimate, low: float, high: float) -> Estimate:
    return Estimate(
        own.mean,
        low if own.low is None else min(own.low, low),
        high if own.high is None else max(own.high, high),
    )
