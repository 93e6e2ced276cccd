import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drivecl.errors import InputError
from drivecl.metrics import p_sm
from drivecl.metrics.smoothness import window_residuals_deg


@pytest.mark.parametrize(("hz", "samples"), [(30, 15), (20, 10), (14.1, 7)])
def test_residuals_match_polyfit_and_drop_the_short_last_window(hz, samples):
    steering = np.random.default_rng(0).normal(0, 0.1, 10 * samples + 3)
    time = np.arange(samples)
    windows = steering[:-3].reshape(10, samples)
    expected = [np.std(window - np.polyval(np.polyfit(time, window, 1), time)) for window in windows]
    assert window_residuals_deg(steering, hz) == pytest.approx(expected)


@given(st.floats(-25, 25), st.floats(-2, 2), st.integers(5, 120), st.integers(0, 1000))
def test_lines_are_smooth_and_adding_one_changes_nothing(start_deg, slope_deg, hz, seed):
    line, noise = start_deg + slope_deg * np.arange(3000), np.random.default_rng(seed).normal(0, 0.11, 3000)
    assert p_sm(line, hz) == 0
    assert 0 < p_sm(noise, hz) == p_sm(noise + line, hz) < 1


def test_interrupted_windows_are_dropped_and_none_left_is_no_score():
    steering = np.zeros(45)
    steering[20] = 5
    assert p_sm(steering) == pytest.approx(1 / 3)
    assert p_sm(steering, threshold=2) == 0
    assert p_sm(steering, interrupted=np.arange(45) == 16) == 0
    assert p_sm(steering[:14]) is None


@pytest.mark.parametrize("steering", [[0.0] * 29 + [np.nan], np.zeros((2, 30))])
def test_what_is_not_one_finite_trace_is_an_error(steering):
    with pytest.raises(InputError):
        p_sm(steering)
