"""Greedy maximisation (eq. 9), made lazy: a gain only shrinks, so an old one is an upper bound.

Each objective keeps one vector, `state`:

    FEATURE    sum_k sqrt(m_k(S))              the feature totals m_k(S)                       eq. 12
    FACILITY   L({e0}) - L(S + {e0})           each item's distance to its nearest medoid      eqs. 5-6
    LOCATION   sum_i max_{j in S} M_ij         the best value that each customer gets so far   eq. 7
"""

import math

import numpy as np
from numba import njit

from drivecl.arrays import Floats, Indices

FEATURE, FACILITY, LOCATION = range(3)

# Gains this close are a tie that rounding has split. The lowest index wins a tie.
TIE_TOLERANCE = 1e-12


@njit(cache=True, fastmath={"reassoc"})
def _distance(rows: Floats, first: int, second: int) -> float:
    total = 0.0
    for column in range(rows.shape[1]):
        total += (np.float64(rows[first, column]) - np.float64(rows[second, column])) ** 2
    return math.sqrt(total)


@njit(cache=True, fastmath={"reassoc"}, error_model="numpy")
def _gain(objective: int, rows: Floats, weights: Floats, state: Floats, item: int) -> float:
    gain = 0.0
    if objective == FEATURE:
        for column in range(len(state)):
            # sqrt(total + score) - sqrt(total), in a form that keeps its digits and never grows by rounding
            score = np.float64(rows[item, column])
            gain += score / (math.sqrt(state[column] + score) + math.sqrt(state[column]) + 1e-300)
    elif objective == FACILITY:
        for other in range(len(state)):
            gain += weights[other] * max(state[other] - _distance(rows, item, other), 0.0)
        gain /= len(state)
    else:
        for customer in range(len(state)):
            gain += max(rows[item, customer] - state[customer], 0.0)
    return gain


@njit(cache=True)
def _add(objective: int, rows: Floats, state: Floats, item: int) -> None:
    for entry in range(len(state)):
        if objective == FEATURE:
            state[entry] += rows[item, entry]
        elif objective == FACILITY:
            state[entry] = min(state[entry], _distance(rows, item, entry))
        else:
            state[entry] = max(state[entry], rows[item, entry])


@njit(cache=True)
def _empty_state(objective: int, rows: Floats) -> Floats:
    if objective != FACILITY:
        return np.zeros(rows.shape[1])
    # The phantom exemplar e0 is further from every item than any other item is, so it serves none
    # after the first pick, and the picks minimise the k-medoids loss itself.
    radius = 0.0
    for item in range(len(rows)):
        radius = max(radius, _distance(rows, 0, item))
    return np.full(len(rows), 2 * radius)


@njit(cache=True, nogil=True)
def lazy_greedy(
    objective: int, rows: Floats, weights: Floats, budget: int, parts: Indices, diversity: float
) -> Indices:
    """Plain greedy's picks, in order, for the objective plus `diversity` times eq. 13 over `parts`."""
    state = _empty_state(objective, rows)
    taken = np.zeros(parts.max() + 1)
    bounds = np.empty(len(rows))
    fresh_at = np.zeros(len(rows), np.int64)
    picks = np.empty(budget, np.int64)

    def refresh(item: int, turn: int) -> None:
        reward = diversity / (math.sqrt(taken[parts[item]] + 1) + math.sqrt(taken[parts[item]]))
        bounds[item], fresh_at[item] = _gain(objective, rows, weights, state, item) + reward, turn

    for item in range(len(rows)):
        refresh(item, 0)
    for turn in range(budget):
        leader = int(np.argmax(bounds))
        refresh(leader, turn)
        best = bounds[leader]
        for item in range(len(rows)):
            if bounds[item] > best:
                refresh(item, turn)
                best = max(best, bounds[item])
        tied = best * (1 - TIE_TOLERANCE)
        for item in range(len(rows)):
            if bounds[item] >= tied and fresh_at[item] < turn:
                refresh(item, turn)
            if bounds[item] >= tied:
                picks[turn], bounds[item] = item, -1.0
                taken[parts[item]] += 1
                _add(objective, rows, state, item)
                break
    return picks
