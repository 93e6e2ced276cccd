import pytest
from scipy import stats

from drivecl.metrics.estimates import estimate, share_difference, share_estimate


def test_the_interval_is_students():
    values = [0.3, 0.1, 0.25, 0.4, 0.22]
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert estimate(values) == pytest.approx((0.254, *expected))


def test_one_seed_has_no_interval_and_a_share_stays_a_share():
    assert estimate([0.3]) == (0.3, None, None)
    assert estimate([0.0, 0.9], 0, 1) == (0.45, 0, 1)


def test_seeds_that_agree_never_give_an_interval_of_no_width():
    assert estimate([0.0, 0.0]) == (0, None, None)
    assert share_difference([5, 5], [0, 0], 5) == pytest.approx((1, 0.6075, 1), abs=1e-4)
    assert share_difference([12, 12], [12, 12], 12) == pytest.approx((0, -0.138, 0.138), abs=1e-3)


def test_a_share_takes_the_wider_of_the_seeds_and_the_drives_intervals():
    drives = stats.binomtest(60, 60).proportion_ci(method="wilson")
    assert share_estimate([20, 20, 20], 20) == pytest.approx((1, *drives))
    assert share_estimate([400, 500, 600], 1000) == pytest.approx(estimate([0.4, 0.5, 0.6]))
