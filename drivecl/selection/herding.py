"""Herding (iCaRL, Rebuffi et al. 2017): each pick brings the picks' mean nearest to the mean of all rows."""

import numpy as np

from drivecl.arrays import Floats, Indices


def herd(rows: Floats, budget: int) -> Indices:
    centred = rows - rows.mean(axis=0, dtype=np.float64)
    # |picked + row|^2, less the |picked|^2 that all rows share, where `picked` is the centred picks' sum.
    misses = np.square(centred).sum(axis=1)
    picks = np.empty(budget, np.int64)
    for turn in range(budget):
        picks[turn] = pick = np.argmin(misses)
        misses += 2 * (centred @ centred[pick])
        misses[pick] = np.inf
    return picks
