"""Greedy maximisation (eq. 9), made lazy: a gain only shrinks, so an old one is an upper bound.

Each objective keeps one vector, `state`:

    FEATURE    sum_k sqrt(m_k(S))              the feature totals m_k(S)                       eq. 12
    FACILITY   L({e0}) - L(S + {e0})           each item's distance to its nearest medoid      eqs. 5-6
    LOCATION   sum_i max_{j in S} M_ij         the best value that each customer gets so far   eq. 7

For FACILITY the rows are the items' distances to each other.
"""

import math

import numpy as np
from numba import njit

from drivecl.arrays import Floats, Indices

FEATURE, FACILITY, LOCATION = range(3)

# Gains this close are a tie that rounding has split. The lowest index wins a tie.
TIE_TOLERANCE = 1e-12

_FLOAT32_ROUNDING = 2.0**-23
_FLOAT32_UNDERFLOW = 1e-18  # more than the root of anything that float32 rounds to zero
_FLOAT32_SAFE_TOTAL = 1e37


@njit(inline="always")
def _gain(objective: int, rows: Floats, row: int, weights: Floats, state: Floats) -> float:
    gain = 0.0
    if objective == FEATURE:
        for column in range(len(state)):
            # sqrt(total + score) - sqrt(total), in a form that keeps its digits and never grows by rounding
            score = np.float64(rows[row, column])
            gain += score / (math.sqrt(state[column] + score) + math.sqrt(state[column]) + 1e-300)
    elif objective == FACILITY:
        for other in range(len(state)):
            gain += weights[other] * max(state[other] - rows[row, other], 0.0)
        gain /= len(state)
    else:
        for customer in range(len(state)):
            gain += max(rows[row, customer] - state[customer], 0.0)
    return gain


@njit(inline="always")
def _rough_feature_gain(rows: Floats, row: int, totals: Floats, roots: Floats) -> float:
    gain = np.float32(0)
    for column in range(len(totals)):
        gain += np.sqrt(totals[column] + np.float32(rows[row, column])) - roots[column]
    return float(gain)


@njit(inline="always")
def _add(objective: int, rows: Floats, row: int, state: Floats) -> None:
    for entry in range(len(state)):
        if objective == FEATURE:
            state[entry] += rows[row, entry]
        elif objective == FACILITY:
            state[entry] = min(state[entry], rows[row, entry])
        else:
            state[entry] = max(state[entry], rows[row, entry])


@njit(cache=True, nogil=True, fastmath={"reassoc"}, error_model="numpy")
def lazy_greedy(
    objective: int,
    rows: Floats,
    members: Indices,
    weights: Floats,
    budget: int,
    parts: Indices,
    diversity: float,
    largest: float,
) -> Indices:
    """Plain greedy's picks among `rows[members]`, for the objective plus `diversity` times eq. 13.

    No value exceeds `largest`. Feature gains are first taken in float32, which is several times faster,
    and only the items that its error leaves in the running are taken again exactly.
    """
    width = rows.shape[1]
    # The phantom exemplar e0 is further from every item than any other item is, so it serves none
    # after the first pick, and the picks minimise the k-medoids loss itself.
    state = np.full(width, 2 * rows[0].max() if objective == FACILITY else 0.0, np.float64)
    roughly = objective == FEATURE and largest * (budget + 1) < _FLOAT32_SAFE_TOTAL
    slack = roughly * (width + 8) * _FLOAT32_ROUNDING
    taken = np.zeros(parts.max() + 1)
    rewards = np.full(len(taken), diversity)
    bounds, fresh = np.full(len(members), np.inf), np.empty(len(members), np.int64)
    picks, runner_up = np.empty(budget, np.int64), -1

    def exact(item: int) -> float:
        return float(_gain(objective, rows, members[item], weights, state) + rewards[parts[item]])

    for turn in range(budget):
        totals, roots = state.astype(np.float32), np.sqrt(state).astype(np.float32)
        # A rough gain is off by at most `slack` times itself, plus `dust`.
        dust = roughly * (4 * _FLOAT32_ROUNDING * np.sqrt(state).sum() + width * _FLOAT32_UNDERFLOW)
        # The best gain is at least `floor`, so an item with a lower bound needs no look.
        floor, count = exact(runner_up) * (1 - 2 * TIE_TOLERANCE) if runner_up >= 0 else 0.0, 0
        for item in range(len(members)):
            if bounds[item] >= floor:
                if bounds[item] > 0:
                    if roughly:
                        gain = _rough_feature_gain(rows, members[item], totals, roots) + rewards[parts[item]]
                    else:
                        gain = exact(item)
                    bounds[item] = gain * (1 + slack) + dust
                    floor = max(floor, gain * (1 - slack - 2 * TIE_TOLERANCE) - dust)
                fresh[count] = item
                count += 1
        best = 0.0
        for item in fresh[:count]:
            if bounds[item] >= floor:
                bounds[item] = exact(item) if roughly and bounds[item] > 0 else bounds[item]
                best = max(best, bounds[item])
        pick, runner_up = -1, -1
        for item in fresh[:count]:
            if pick < 0 and bounds[item] >= best * (1 - TIE_TOLERANCE):
                pick = item
            elif runner_up < 0 or bounds[item] > bounds[runner_up]:
                runner_up = item
        picks[turn], bounds[pick], part = members[pick], -1.0, parts[pick]
        taken[part] += 1
        rewards[part] = diversity / (math.sqrt(taken[part] + 1) + math.sqrt(taken[part]))
        _add(objective, rows, members[pick], state)
    return picks
