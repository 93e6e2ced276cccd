"""Choose what to try next from what has been tried: a Gaussian process with upper confidence bounds.

Desautels et al. 2014, "Parallelizing exploration-exploitation tradeoffs in Gaussian process bandit
optimization": within a batch, each pick lowers the uncertainty around it before the next is made.
"""

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.spatial.distance import cdist

from drivecl.arrays import Floats, Indices

_NOISE = 0.3  # as a variance, beside the values' own 1
_OPTIMISM = 1.0  # standard deviations


def most_promising(tried: Floats, values: Floats, candidates: Floats, count: int) -> Indices:
    """The `count` candidate rows likeliest to give a high value. Rows about 1 apart count as alike."""
    standard = (values - values.mean()) / (values.std() or 1.0)
    factor = cholesky(_kernel(tried, tried) + _NOISE * np.eye(len(tried)), lower=True)
    explained = solve_triangular(factor, _kernel(tried, candidates), lower=True)
    mean = explained.T @ solve_triangular(factor, standard, lower=True)
    covariance = _kernel(candidates, candidates) - explained.T @ explained
    picks = []
    for _ in range(count):
        picks.append(pick := int(np.argmax(mean + _OPTIMISM * np.sqrt(covariance.diagonal().clip(0)))))
        covariance -= np.outer(covariance[pick], covariance[pick]) / (covariance[pick, pick] + _NOISE)
        mean[pick] = -np.inf
    return np.array(picks)


def _kernel(first: Floats, second: Floats) -> Floats:
    """A wide term carries a lesson, such as a hard weather, far; a narrow one finds what is local."""
    squared = cdist(first, second, "sqeuclidean")
    similarity: Floats = (np.exp(-squared / 8) + np.exp(-squared / 2)) / 2
    return similarity
