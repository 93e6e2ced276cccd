"""A measure over several seeds, with its 95% interval."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from drivecl.metrics.scores import wilson_interval


class Estimate(NamedTuple):
    """One seed alone gives no interval."""

    mean: float
    low: float | None
    high: float | None


def estimate(values: Sequence[float], least: float = -math.inf, most: float = math.inf) -> Estimate:
    """Student's interval of the mean, cut to what the measure can be."""
    mean = float(np.mean(values))
    if len(values) < 2:
        return Estimate(mean, None, None)
    reach = float(stdtrit(len(values) - 1, 0.975) * np.std(values, ddof=1)) / math.sqrt(len(values))
    return Estimate(mean, max(least, mean - reach), min(most, mean + reach))


def share_estimate(counts: Sequence[int], total: int) -> Estimate:
    """Of `total` drives per seed. Seeds that agree do not narrow it past the drives' own interval."""
    mean, low, high = estimate([count / total for count in counts], 0, 1)
    pooled_low, pooled_high = wilson_interval(sum(counts), total * len(counts))
    return Estimate(
        mean,
        pooled_low if low is None else min(low, pooled_low),
        pooled_high if high is None else max(high, pooled_high),
    )
