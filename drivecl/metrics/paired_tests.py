"""One-sided tests on paired results. Each gives a p-value."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy.special import bdtr, stdtr

from drivecl.arrays import Floats


def p_more_broke(broke: int, mended: int) -> float:
    """McNemar's exact test: if two models are alike, a drive on which they differ is a coin toss."""
    return float(bdtr(mended, broke + mended, 0.5))


@lru_cache(100_000)  # every weather and lane asks, mostly with the same few counts
def p_rise_reaches(margin: float, broke: int, mended: int, drives: int) -> float:
    """The chance of so small a net rise in failures, if the failure rate had truly risen by `margin`.

    That chance also depends on how often a drive is mended. It is taken at the likeliest such rate
    (Tango 1998, Statistics in Medicine 17:891), and summed exactly, since the counts are small.
    """
    linear = margin * (2 * drives - broke + mended) - broke - mended
    root = math.sqrt(linear**2 + 8 * drives * mended * margin * (1 - margin))
    mend_rate = (root - linear) / (4 * drives)
    differ_rate = min(1.0, 2 * mend_rate + margin)
    differing = np.arange(drives + 1)
    chances = np.diff(bdtr(differing, drives, differ_rate), prepend=0)
    most_broke = (differing + broke - mended) // 2
    few_enough = bdtr(most_broke.clip(0, differing), differing, min(1.0, (mend_rate + margin) / differ_rate))
    return float(chances @ (few_enough * (most_broke >= 0)))


def p_mean_reaches_zero(values: Floats) -> float:
    """Student's t-test. It is small where the values' mean is clearly below zero."""
    if len(values) < 2:
        return 1.0
    standard_error = max(float(values.std(ddof=1)) / math.sqrt(len(values)), 1e-12)
    return float(stdtr(len(values) - 1, values.mean() / standard_error))


def shared_level(error_rate: float, least_p_values: Sequence[float]) -> float:
    """The level for each of several tests, so that together they err at most at `error_rate`.

    A test whose smallest possible p-value is above the level can never err, so it takes no share
    (Tarone 1990, Biometrics 46:515).
    """
    tests = 1
    while sum(least <= error_rate / tests for least in least_p_values) > tests:
        tests += 1
    return error_rate / tests
