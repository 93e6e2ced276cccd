import numpy as np
import pytest
from scipy.stats import entropy

from drivecl.errors import InputError
from drivecl.selection import select


def plain_herding(rows, budget):
    picks = []
    for _ in range(budget):
        rest = [row for row in range(len(rows)) if row not in picks]
        picks.append(min(rest, key=lambda row: np.linalg.norm(rows[[*picks, row]].mean(0) - rows.mean(0))))
    return picks


@pytest.mark.parametrize("seed", range(5))
def test_herding_matches_its_definition_in_each_part(seed):
    rows, parts = np.random.default_rng(seed).normal(size=(60, 7)), np.arange(60) // 30
    expected = [*plain_herding(rows[:30], 12), *(30 + pick for pick in plain_herding(rows[30:], 12))]
    assert select(rows, 24, objective="herding", partitions=parts).tolist() == expected


def test_entropy_takes_the_flattest_rows_first():
    rows = np.random.default_rng(0).dirichlet(np.ones(5), 40)
    rows[3] = 0, 0, 1, 0, 0
    assert select(rows, 40, objective="entropy").tolist() == np.argsort(-entropy(rows, axis=1)).tolist()


def test_monte_carlo_takes_the_most_divided_votes_and_the_lowest_index_on_a_tie():
    votes = [[12, 0, 0], [6, 6, 0], [4, 4, 4], [6, 3, 3], [0, 1, 11]]
    assert select(votes, 5, objective="monte_carlo").tolist() == [2, 1, 3, 4, 0]


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        ([[2.0, -1.0]], {"objective": "entropy"}, "non-negative"),
        ([[0, 0]], {"objective": "monte_carlo"}, "all zeros"),
        ([[1, 2]], {"objective": "herding", "diversity": 1}, "With diversity"),
    ],
)
def test_what_has_no_meaning_is_refused(rows, options, cause):
    with pytest.raises(InputError, match=cause):
        select(rows, 1, **options)
