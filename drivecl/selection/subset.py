"""Choose a subset of the rows of a matrix."""

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from drivecl.arrays import Floats, Indices
from drivecl.errors import InputError, require_choice, require_range
from drivecl.selection.greedy import FEATURE, LOCATION, lazy_greedy
from drivecl.selection.herding import herd
from drivecl.selection.medoids import EXACT_ROWS, k_medoids
from drivecl.selection.partitions import share_out
from drivecl.selection.uncertainty import entropy, variation_ratio

_SUBMODULAR = ("feature", "facility", "location")
_UNCERTAINTIES = {"entropy": entropy, "monte_carlo": variation_ratio}
OBJECTIVES = (*_SUBMODULAR, "herding", *_UNCERTAINTIES)

_NEVER_ACTIVE_DELTA = 1e-9
_CHUNK_ROWS = 4096
_LARGEST_VALUE = 1e100  # squares and sums of anything smaller stay finite


def tf_idf(activations: ArrayLike, out: Floats | None = None) -> Floats:
    """Eq. 10: weight each neuron's activations, (items, neurons), by how rarely it fires.

    `out` takes the scores, and may be a file's memory map, or the activations themselves.
    """
    rows, _ = _as_matrix(activations, non_negative=True)
    firings = sum(
        np.count_nonzero(chunk, axis=0) for chunk in np.array_split(rows, len(rows) // _CHUNK_ROWS + 1)
    )
    rarity = np.abs(np.log(firings / max(len(rows), 1) + _NEVER_ACTIVE_DELTA)).astype(rows.dtype)
    scores: Floats = np.multiply(rows, rarity, out=out)
    return scores


def select(
    features: ArrayLike,
    budget: int,
    *,
    objective: str = "feature",
    partitions: ArrayLike | None = None,
    shares: str = "equal",
    diversity: float | None = None,
    weights: ArrayLike | None = None,
    exact_rows: int = EXACT_ROWS,
) -> Indices:
    """The indices of `budget` rows (all, if there are fewer), in the order that greedy picks them.

    objective: "feature" maximises eq. 12 on non-negative scores; "facility" is Euclidean k-medoids
        (eqs. 5-6); "location" is eq. 7, where row j holds site j's non-negative value to each customer.
        "herding" matches the rows' mean. "entropy" takes the most uncertain rows of class probabilities,
        and "monte_carlo" those of votes, where a row counts the passes that chose each class.
    partitions: a label per row. Each part is solved alone, in label order, within its quota.
    shares: quotas are "equal", or follow the "sqrt" of a part's size, or are "proportional" to it.
    diversity: replaces the quotas by eq. 13's reward, with this weight, in one search over all rows.
    weights: for "facility", how many rows each row counts as, in the loss and in its part's size.
    exact_rows: for "facility", the largest part that is solved exactly. It takes 8 bytes for each pair.
    """
    require_choice("objective", objective, OBJECTIVES)
    if not isinstance(budget, Integral) or budget < 0:
        raise InputError(f"budget must be a whole number, zero or more, not {budget!r}.")
    require_range("exact_rows", exact_rows, 2, 1_000_000)
    rows, largest = _as_matrix(features, non_negative=objective not in ("facility", "herding"))
    labels = np.zeros(len(rows), int) if partitions is None else np.asarray(partitions)
    if labels.shape != (len(rows),):
        raise InputError(
            f"partitions must hold one label for each of the {len(rows)} rows, not {labels.shape}."
        )
    counts = np.ones(len(rows)) if weights is None else _as_weights(weights, len(rows), objective)
    _, parts, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if diversity is None:
        quotas = share_out(budget, sizes, shares, np.bincount(parts, counts)).tolist()
        searches = list(
            zip(np.split(np.argsort(parts, kind="stable"), np.cumsum(sizes)), quotas, strict=False)
        )
    else:
        require_choice("With diversity, objective", objective, _SUBMODULAR)
        require_range("diversity", diversity, 0, _LARGEST_VALUE)
        searches = [(np.arange(len(rows)), min(int(budget), len(rows)))]

    def search(members: Indices, quota: int) -> Indices:
        reward = float(diversity or 0)
        if objective == "facility":
            return k_medoids(rows, members, quota, counts, parts, reward, exact_rows)
        if objective == "herding":
            return members[herd(rows[members], quota)]
        if objective in _UNCERTAINTIES:
            return members[np.argsort(-_UNCERTAINTIES[objective](rows[members]), kind="stable")[:quota]]
        kind = FEATURE if objective == "feature" else LOCATION
        return lazy_greedy(kind, rows, members, counts, quota, parts[members], reward, largest)

    return np.concatenate(
        [np.empty(0, np.int64), *(search(members, quota) for members, quota in searches if quota)]
    )


def _as_weights(weights: ArrayLike, count: int, objective: str) -> Floats:
    if objective != "facility" or np.shape(weights) != (count,):
        raise InputError(f"weights need objective='facility', and one number for each of the {count} rows.")
    return _as_matrix(np.reshape(weights, (1, count)), non_negative=True)[0].ravel().astype(np.float64)


def _as_matrix(values: ArrayLike, non_negative: bool) -> tuple[Floats, float]:
    """Give the rows as a matrix, and their largest value. Float rows stay where they are, as on disk."""
    given = np.asarray(values)
    if given.ndim != 2 or given.dtype.kind not in "biuf":
        raise InputError(
            f"Expected a matrix of numbers, one row per item, not {given.dtype} of shape {given.shape}."
        )
    rows: Floats = np.ascontiguousarray(given, np.float32 if given.dtype == np.float32 else np.float64)
    low, high = float(rows.min(initial=0)), float(rows.max(initial=0))
    if not -_LARGEST_VALUE < low <= high < _LARGEST_VALUE:
        raise InputError(f"The matrix holds NaN, infinity or a value beyond {_LARGEST_VALUE}.")
    if non_negative and low < 0:
        raise InputError(f"Scores must be non-negative, but the smallest is {low}.")
    return rows, high
