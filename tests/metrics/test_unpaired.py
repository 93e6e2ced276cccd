"""The verdict where a seed does not give two models the same drive."""

import numpy as np
import pytest
from scipy import optimize, stats

from drivecl.metrics.pairs import Pair
from drivecl.metrics.unpaired_tests import p_more_failed, p_rate_rise_reaches, p_share_rise_reaches
from drivecl.metrics.verdict import drive_until_settled, fixed_drives_verdict

COUNTS = [(0, 0), (1, 0), (0, 4), (3, 3), (7, 2), (20, 0), (0, 20), (20, 20)]


def drives(old, new):
    return [
        Pair("any", "any", both, (20, 20), (0, 0), same_drive=False) for both in zip(old, new, strict=True)
    ]


@pytest.mark.parametrize(("new", "old"), COUNTS)
def test_more_failures_is_fishers_test(new, old):
    expected = stats.fisher_exact([[new, 20 - new], [old, 20 - old]], alternative="greater").pvalue
    assert p_more_failed(new, old, 20) == pytest.approx(expected)


@pytest.mark.parametrize(("new", "old"), COUNTS)
def test_the_margin_test_is_the_sum_over_every_table(new, old):
    def chance(new, old, rate):
        return stats.binom.pmf(new, 20, rate + 0.05) * stats.binom.pmf(old, 20, rate)

    rate = optimize.minimize_scalar(
        lambda one: -chance(new, old, one), bounds=(0, 0.95), options={"xatol": 1e-9}
    ).x
    expected = sum(
        chance(one, other, rate) for one in range(21) for other in range(21) if one - other <= new - old
    )
    assert p_rate_rise_reaches(0.05, new, old, 20) == pytest.approx(expected, rel=0.01, abs=1e-9)


def test_drives_of_one_length_give_welchs_test():
    old, new = np.array([1.0, 4, 2, 8]), np.array([3.0, 9, 4, 4, 7, 2])
    expected = stats.ttest_ind(new / 20 - 0.1, old / 20, equal_var=False, alternative="less").pvalue
    found = p_share_rise_reaches(0.1, (old, np.full(4, 20.0)), (new, np.full(6, 20.0)))
    assert found == pytest.approx(expected)


def test_the_order_of_a_models_drives_changes_nothing():
    old, new = [True] * 10 + [False] * 50, [True] * 18 + [False] * 42
    aligned, apart = (fixed_drives_verdict({"road": drives(old, own)}) for own in (new, new[::-1]))
    assert aligned == apart
    assert aligned.word == "inconclusive"
    paired = [pair._replace(same_drive=True) for pair in drives(old, new)]
    assert fixed_drives_verdict({"road": paired}).word == "regression"


@pytest.mark.slow
@pytest.mark.parametrize(("new_rate", "wrong"), [(0.1, ["regression"]), (0.15, ["no change", "improved"])])
def test_it_errs_no_more_often_than_it_says(new_rate, wrong):
    rng, words = np.random.default_rng(0), []
    for _ in range(100):
        pairs = drives(*(rng.random((2, 1600)) < [[0.1], [new_rate]]).tolist())
        words.append(
            drive_until_settled(["road"], lambda _, count, pairs=pairs: {"road": pairs[:count]}).word
        )
    assert sum(word in wrong for word in words) <= 5
    assert words.count("inconclusive") < 100
