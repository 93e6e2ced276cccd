"""One-sided tests on two models' drives that were not the same drives. Each gives a p-value."""

import math

import numpy as np
from scipy.special import bdtr, gammaln, stdtr, xlogy

from drivecl.arrays import Floats


def p_more_failed(failed: int, failed_before: int, drives: int) -> float:
    """Fisher's exact test: if two models are alike, the failures fall at random among all their drives."""
    total = failed + failed_before
    counts = np.arange(max(0, total - drives), min(total, drives) + 1)
    log_ways = -sum(gammaln(one + 1) + gammaln(drives - one + 1) for one in (counts, total - counts))
    ways = np.exp(log_ways - np.max(log_ways))
    return float(ways[counts >= failed].sum() / ways.sum())


def p_rate_rise_reaches(margin: float, failed: int, failed_before: int, drives: int) -> float:
    """The chance of so small a rise in failures, if the failure rate had truly risen by `margin`.

    That chance also depends on the old rate. It is taken at the likeliest one (Farrington and Manning 1990,
    Statistics in Medicine 9:1447), and summed exactly, since the counts are small.
    """
    rates = np.linspace(0, 1 - margin, 4001)
    log_likelihoods = sum(
        xlogy(count, rate) + xlogy(drives - count, 1 - rate)
        for count, rate in ((failed_before, rates), (failed, (rates + margin).clip(max=1)))
    )
    rate, counts = rates[np.argmax(log_likelihoods)], np.arange(drives + 1)
    chances, most = np.diff(bdtr(counts, drives, rate), prepend=0), counts + failed - failed_before
    return float(chances @ (bdtr(most.clip(0, drives), drives, min(1.0, rate + margin)) * (most >= 0)))


def p_share_rise_reaches(margin: float, old: tuple[Floats, Floats], new: tuple[Floats, Floats]) -> float:
    """Welch's t-test on two pooled shares. Each model gives every drive's count, and what that is a count of.

    It is small where the share has clearly risen by less than `margin`.
    """
    sizes = [len(totals) for _, totals in (old, new)]
    if min(sizes) < 2:
        return 1.0
    shares, variances = [], []
    for (counts, totals), size in zip((old, new), sizes, strict=True):
        shares.append(share := counts.sum() / totals.sum())
        spread = np.square(counts - share * totals).sum() / totals.sum() ** 2
        variances.append(max(spread * size / (size - 1), 1e-24))
    freedom = sum(variances) ** 2 / sum(
        one**2 / (size - 1) for one, size in zip(variances, sizes, strict=True)
    )
    return float(stdtr(freedom, (shares[1] - shares[0] - margin) / math.sqrt(sum(variances))))
