"""k-medoids (eqs. 5-6): exact on as many rows as a matrix of distances can hold, and approximate beyond."""

import math

import numpy as np
from numba import njit

from drivecl.arrays import Floats, Indices
from drivecl.selection.greedy import FACILITY, lazy_greedy
from drivecl.selection.partitions import share_out

EXACT_ROWS = 10_000  # their distances take 800 MB

_SAMPLED_PER_PICK = 10
_TILE_ROWS = 64
_AXIS_ROWS = 500
_AXIS_ITERATIONS = 10


def k_medoids(
    rows: Floats,
    members: Indices,
    budget: int,
    weights: Floats,
    parts: Indices,
    diversity: float,
    exact_rows: int,
) -> Indices:
    """Picks among `rows[members]`. Past `exact_rows`, a sample stands in, and is halved until it fits."""
    rng = np.random.default_rng(0)
    if len(members) > (size := max(exact_rows, _SAMPLED_PER_PICK * budget)):
        # Priority sampling (Duffield et al. 2007): a heavy row is always in, and a light one stands for many.
        priorities = weights[members] / (1 - rng.random(len(members)))
        order = np.argsort(-priorities, kind="stable")
        members, weights = np.sort(members[order[:size]]), np.maximum(weights, priorities[order[size]])

    def solved(cell: Indices, quota: int) -> Indices:
        if not quota:
            return cell[:0]
        if len(cell) <= exact_rows:
            own = np.arange(len(cell))
            return cell[
                lazy_greedy(
                    FACILITY, _distances(rows[cell]), own, weights[cell], quota, parts[cell], diversity, 0.0
                )
            ]
        halves = _halves(rows, cell, rng)
        totals = [weights[half].sum() for half in halves]
        quotas = share_out(quota, list(map(len, halves)), "proportional", totals)
        return np.concatenate([solved(half, int(own)) for half, own in zip(halves, quotas, strict=True)])

    return solved(members, budget)


def _halves(rows: Floats, cell: Indices, rng: np.random.Generator) -> list[Indices]:
    """Cut across the direction in which the rows differ most, so that near neighbours stay together."""
    some = rows[rng.permutation(cell)[:_AXIS_ROWS]].astype(np.float64)
    some -= some.mean(axis=0)
    axis = rng.normal(size=some.shape[1])
    for _ in range(_AXIS_ITERATIONS):
        axis = some.T @ (some @ axis)
        axis /= np.abs(axis).max(initial=0) or 1
    along = np.concatenate(
        [rows[chunk] @ axis for chunk in np.array_split(cell, len(cell) // _AXIS_ROWS + 1)]
    )
    return [np.sort(half) for half in np.array_split(cell[np.argsort(along, kind="stable")], 2)]


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _distances(rows: Floats) -> Floats:
    """Compute distances from differences. With dot products, rounding would set equal rows apart."""
    distances = np.empty((len(rows), len(rows)))
    for start in range(0, len(rows), _TILE_ROWS):
        tile = rows[start : start + _TILE_ROWS].astype(np.float64)
        for other in range(start, len(rows)):
            far = rows[other].astype(np.float64)
            for item in range(len(tile)):
                total = 0.0
                for column in range(len(far)):
                    total += (tile[item, column] - far[column]) ** 2
                distances[start + item, other] = distances[other, start + item] = math.sqrt(total)
    return distances
