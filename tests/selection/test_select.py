import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.spatial.distance import cdist

from drivecl.errors import InputError
from drivecl.selection import select, share_out, steering_bins, tf_idf
from drivecl.selection.partitions import SHARE_POWERS
from drivecl.selection.subset import OBJECTIVES

VALUES = {
    "feature": lambda rows, subset: np.sqrt(rows[subset].sum(axis=0)).sum(),
    "facility": lambda rows, subset: -cdist(rows, rows[subset]).min(axis=1).mean(),
    "location": lambda rows, subset: rows[subset].max(axis=0).sum(),
}


def plain_greedy(rows, budget, objective, parts=None, diversity=0.0):
    """Eq. 9 as written: try every item, and take the first of the best."""

    def value(subset):
        reward = np.sqrt(np.bincount(parts[subset])).sum() if diversity else 0.0
        return VALUES[objective](rows.astype(float), subset) + diversity * reward

    picks = []
    for _ in range(min(budget, len(rows))):
        values = np.array([-np.inf if item in picks else value([*picks, item]) for item in range(len(rows))])
        picks.append(int(np.argmax(values >= values.max() - 1e-10)))
    return picks


@pytest.mark.slow
@pytest.mark.parametrize("objective", VALUES)
@settings(max_examples=150)
@given(
    rows=arrays(int, array_shapes(min_dims=2, max_dims=2, max_side=12), elements=st.integers(0, 3)),
    budget=st.integers(0, 14),
    diversity=st.sampled_from([0.0, 0.3, 5.0]),
)
def test_lazy_equals_plain_among_ties_zeros_and_duplicates(objective, rows, budget, diversity):
    parts = np.arange(len(rows)) % 3
    picks = select(rows, budget, objective=objective, partitions=parts, diversity=diversity)
    assert picks.tolist() == plain_greedy(rows, budget, objective, parts, diversity)


@pytest.mark.slow
@pytest.mark.parametrize("objective", VALUES)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_lazy_equals_plain_on_sparse_activations(objective, dtype):
    rows = np.maximum(np.random.default_rng(0).normal(size=(150, 37)), 0).astype(dtype)
    assert select(rows, 30, objective=objective).tolist() == plain_greedy(rows, 30, objective)


def test_a_weighted_row_counts_as_that_many_copies():
    rng = np.random.default_rng(0)
    rows, parts = rng.normal(size=(90, 4)), np.arange(90) % 2
    weights = rng.integers(1, 4, 90) * (1 + 2 * parts)
    copies = np.repeat(np.arange(90), weights)
    settings = {"objective": "facility", "shares": "proportional"}
    expected = copies[select(rows[copies], 12, partitions=parts[copies], **settings)]
    assert select(rows, 12, partitions=parts, weights=weights, **settings).tolist() == expected.tolist()


def test_partitions_are_solved_alone_and_a_short_one_passes_its_share_on():
    rows, parts = np.random.default_rng(0).random((62, 5)), np.array(["a"] * 30 + ["b"] * 2 + ["c"] * 30)
    expected = [
        start + pick
        for start, size, quota in ((0, 30, 5), (30, 2, 2), (32, 30, 5))
        for pick in plain_greedy(rows[start : start + size], quota, "feature")
    ]
    assert select(rows, 12, partitions=parts).tolist() == expected


@pytest.mark.parametrize(
    ("shares", "quotas"),
    [("equal", [20, 0, 20, 20]), ("sqrt", [10, 0, 20, 30]), ("proportional", [4, 0, 17, 39])],
)
def test_shares(shares, quotas):
    assert share_out(60, [100, 0, 400, 900], shares).tolist() == quotas


@given(st.integers(0, 200), st.lists(st.integers(0, 40), max_size=8), st.sampled_from(["equal", "sqrt"]))
def test_quotas_use_the_budget_and_fit_their_parts(budget, sizes, shares):
    quotas = share_out(budget, sizes, shares)
    assert quotas.sum() == min(budget, sum(sizes))
    assert (quotas <= sizes).all()


def test_steering_bins_span_the_labels_with_one_centred_on_zero():
    assert steering_bins(np.array([-0.5, -0.11, -0.09, 0, 0.09, 0.11, 0.31]), 5).tolist() == [
        -2,
        -1,
        0,
        0,
        0,
        1,
        2,
    ]
    assert steering_bins(np.zeros(2), 5).tolist() == [0, 0]


def test_tf_idf_favours_rare_neurons_and_survives_silent_ones():
    activations = np.array([[2, 3, 0], [2, 0, 0], [2, 0, 0], [2, 0, 0]])
    assert tf_idf(activations)[0] == pytest.approx([0, 3 * np.log(4), 0], abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("objective", ["feature", "facility"])
def test_a_mapped_file_is_never_copied(objective, tmp_path):
    np.save(tmp_path / "rows.npy", np.random.default_rng(0).random((40_000, 300), np.float32))
    rows = np.load(tmp_path / "rows.npy", mmap_mode="r")
    options = {"objective": objective, "exact_rows": 300}
    select(rows[:5], 1, **options)
    tracemalloc.start()
    picks = select(rows, 100, partitions=np.arange(40_000) % 2, **options)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(set(picks)) == 100
    assert peak_bytes < rows.nbytes / 5


@pytest.mark.parametrize("budget", [20, 100, 1999])
def test_k_medoids_past_its_exact_size_loses_little_and_beats_chance(budget):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(20, 6))[rng.integers(20, size=2000)] + rng.normal(0, 0.2, (2000, 6))
    exact, rough = (select(rows, budget, objective="facility", exact_rows=size) for size in (2000, 400))
    losses = [-VALUES["facility"](rows, picks) for picks in (exact, rough, rng.permutation(2000)[:budget])]
    assert len(set(rough)) == budget
    assert losses[1] < min(1.25 * losses[0] + 1e-4, losses[2])


def test_sampling_never_drops_a_heavy_row():
    rows, weights = np.random.default_rng(0).normal(size=(3000, 4)), np.ones(3000)
    weights[[7, 2900]] = 1e5
    assert set(select(rows, 2, objective="facility", weights=weights, exact_rows=100)) == {7, 2900}


@pytest.mark.parametrize("scale", [1e-60, 1e-40, 1, 1e35, 1e60])
def test_gains_that_float32_cannot_tell_apart_are_still_ranked_exactly(scale):
    rng = np.random.default_rng(0)
    rows = np.tile(rng.random((10, 50)), (6, 1)) * (1 + 1e-8 * rng.random((60, 1)))
    assert select(scale * rows, 25).tolist() == plain_greedy(rows, 25, "feature")


@pytest.mark.parametrize(
    ("rows", "arguments", "cause"),
    [
        ([[-1.0]], {}, "non-negative"),
        ([[np.nan]], {"objective": "facility"}, "NaN"),
        ([1.0], {}, "matrix"),
        ([[1.0]], {"budget": -1}, "budget"),
        ([[1.0]], {"budget": 0.5}, "budget"),
        ([[1.0]], {"objective": "best"}, "objective"),
        ([[1.0]], {"partitions": [0, 1]}, "one label"),
        ([[1.0]], {"weights": [1]}, "facility"),
        ([[1.0]], {"objective": "facility", "weights": [-1]}, "non-negative"),
    ],
)
def test_bad_input_names_its_cause(rows, arguments, cause):
    with pytest.raises(InputError, match=cause):
        select(rows, **{"budget": 1, **arguments})


def test_selection_and_metrics_import_no_torch():
    code = "import sys, drivecl.selection, drivecl.metrics; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


MATRICES = arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=10), elements=st.floats(0, 100))


@pytest.mark.slow
@pytest.mark.parametrize("objective", VALUES)
@given(MATRICES)
def test_each_pick_gains_no_more_than_the_one_before(objective, rows):
    picks = select(rows, len(rows), objective=objective).tolist()
    gains = np.diff([VALUES[objective](rows, picks[:count]) for count in range(1, len(picks) + 1)])
    assert (gains >= -1e-9).all()
    assert (np.diff(gains) <= 1e-9).all()


@pytest.mark.parametrize("objective", OBJECTIVES)
@given(MATRICES, st.integers(0, 12), st.sampled_from(list(SHARE_POWERS)), st.integers(2, 10), st.data())
def test_the_picks_are_distinct_and_fill_the_budget_without_passing_it(
    objective, rows, budget, shares, exact_rows, data
):
    parts = data.draw(arrays(int, len(rows), elements=st.integers(0, 3)))
    picks = select(
        rows + 1, budget, objective=objective, partitions=parts, shares=shares, exact_rows=exact_rows
    )
    assert len(picks) == len(set(picks) & set(range(len(rows)))) == min(budget, len(rows))
