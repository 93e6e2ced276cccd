"""How unsure a classifier is of each item. Each row holds one item's non-negative weight for every class."""

import numpy as np
from scipy.special import entr

from drivecl.arrays import Floats
from drivecl.errors import InputError


def entropy(probabilities: Floats) -> Floats:
    """Give each row's entropy, in nats."""
    nats: Floats = entr(_shares(probabilities)).sum(axis=1)
    return nats


def variation_ratio(votes: Floats) -> Floats:
    """The share of Monte-Carlo passes that voted against an item's favourite class (Bang et al. 2021)."""
    ratios: Floats = 1 - _shares(votes).max(axis=1)
    return ratios


def _shares(rows: Floats) -> Floats:
    totals = rows.sum(axis=1, keepdims=True, dtype=np.float64)
    if not totals.all():
        raise InputError("A row is all zeros, so it gives no class a probability or a vote.")
    shares: Floats = rows / totals
    return shares
