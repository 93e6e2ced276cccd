import numpy as np
import pytest

from drivecl.learning.hardness import Hardness


def test_a_stretch_that_stays_wrong_is_drawn_far_more_and_none_is_left_out():
    hardness, numbers = Hardness(5000), np.arange(0, 4000, 7)
    errors = np.where((numbers > 1000) & (numbers < 1060), 2.0, 0.05)
    hardness.note(numbers, np.where(numbers % 3 == 0, np.nan, errors))
    assert np.ptp(hardness.chances) == 0
    hardness.review()
    chances = hardness.chances
    assert (len(chances), chances.mean()) == (5000, pytest.approx(1, abs=0.01))
    assert chances[1030] > 15 * chances[3000]
    assert chances[4500] > chances[3000] > 0.2  # never drawn, so not yet known to be easy
    assert 990 - 30 <= np.flatnonzero(~hardness.usual).min() < np.flatnonzero(~hardness.usual).max() < 1100


def test_without_errors_all_frames_stay_equal():
    hardness = Hardness(3)
    hardness.note(np.arange(3), np.array([0, np.nan, 0]))
    hardness.review()
    assert hardness.chances.tolist() == [1, 1, 1]
