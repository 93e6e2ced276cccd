from itertools import product

import numpy as np
import pytest
from scipy import optimize, stats

from drivecl.metrics.paired_tests import p_mean_reaches_zero, p_more_broke, p_rise_reaches, shared_level


def slow_p_rise_reaches(margin, broke, mended, drives):
    def chance(counts, mend_rate):
        rates = mend_rate + margin, mend_rate, 1 - 2 * mend_rate - margin
        return stats.multinomial.pmf([*counts, drives - sum(counts)], drives, rates)

    bounds, options = (0, (1 - margin) / 2), {"xatol": 1e-10}
    likeliest = optimize.minimize_scalar(
        lambda rate: -chance((broke, mended), rate), bounds=bounds, options=options
    )
    tables = [one for one in product(range(drives + 1), repeat=2) if sum(one) <= drives]
    return sum(chance(one, likeliest.x) for one in tables if one[0] - one[1] <= broke - mended)


@pytest.mark.parametrize(
    ("broke", "mended"), [(0, 0), (1, 0), (0, 4), (3, 3), (7, 2), (20, 0), (0, 20), (9, 11)]
)
def test_the_margin_test_is_the_sum_over_every_table(broke, mended):
    expected = slow_p_rise_reaches(0.05, broke, mended, 20)
    assert p_rise_reaches(0.05, broke, mended, 20) == pytest.approx(expected, rel=1e-3, abs=1e-9)


def test_59_clean_drives_are_the_fewest_that_show_five_points():
    assert p_rise_reaches(0.05, 0, 0, 59) < 0.05 < p_rise_reaches(0.05, 0, 0, 58)


def test_the_other_tests_agree_with_scipy():
    values = np.random.default_rng(0).normal(-0.3, 1, 12)
    assert p_mean_reaches_zero(values) == pytest.approx(
        stats.ttest_1samp(values, 0, alternative="less").pvalue
    )
    assert p_more_broke(9, 2) == pytest.approx(stats.binomtest(9, 11, alternative="greater").pvalue)


def test_a_test_that_could_never_decide_takes_no_share_of_the_error_rate():
    assert shared_level(0.05, [1 / 128, *[0.5] * 31]) == 0.05
    assert shared_level(0.05, [0.0] * 5) == 0.01
