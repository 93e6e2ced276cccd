"""Partition a data set, and share a budget between the parts."""

import heapq

import numpy as np
from numpy.typing import ArrayLike

from drivecl.arrays import Floats, Indices
from drivecl.errors import InputError, require_choice

# The power of a part's size that its share is proportional to.
SHARE_POWERS = {"equal": 0.0, "sqrt": 0.5, "proportional": 1.0}


def bin_width(labels: Floats, count: int) -> float:
    return 2 * float(np.abs(labels).max(initial=0.0)) / count


def steering_bins(labels: Floats, count: int, spanning: Floats | None = None) -> Indices:
    """Bins of equal width that span the labels, or others. Bin 0 is centred on zero, so `count` is odd."""
    if count < 1 or count % 2 == 0:
        raise InputError(
            f"The number of steering bins must be odd, so that one is centred on zero, not {count}."
        )
    width = bin_width(labels if spanning is None else spanning, count) or 1.0
    bins: Indices = np.clip(np.rint(labels / width), -(count // 2), count // 2).astype(np.int64)
    return bins


def share_out(
    budget: int, sizes: ArrayLike, shares: str = "equal", weights: ArrayLike | None = None
) -> Indices:
    """Each part's quota. A part too short for its share passes the rest on.

    Shares follow the parts' sizes, or their `weights` where those are given.
    Places go one at a time to the part furthest below its share (Sainte-Lague), the larger part on a tie.
    """
    require_choice("shares", shares, SHARE_POWERS)
    room = np.asarray(sizes, np.int64).tolist()
    due = (np.asarray(sizes if weights is None else weights, float) ** SHARE_POWERS[shares]).tolist()
    quotas = np.zeros(len(room), np.int64)
    claims = [(-due[part], -size, part) for part, size in enumerate(room) if size]
    heapq.heapify(claims)
    for _ in range(min(budget, sum(room))):
        part = heapq.heappop(claims)[2]
        quotas[part] += 1
        if quotas[part] < room[part]:
            heapq.heappush(claims, (-due[part] / (2 * quotas[part] + 1), -room[part], part))
    return quotas
