"""p_sm: the share of half-second windows in which steering strays from a straight line."""

import math

import numpy as np
from numpy.typing import ArrayLike

from drivecl.arrays import Floats, Indices
from drivecl.errors import InputError, require_range

WINDOW_S = 0.5
THRESHOLD_DEG = 0.1
MIN_HZ = 5  # a line through two samples fits them exactly, so a window needs three


def scored_windows(count: int, hz: float, interrupted: ArrayLike) -> Indices:
    """A row of sample numbers for each whole window that has no interrupted sample."""
    require_range("hz", hz, MIN_HZ, 100_000)
    samples = math.floor(WINDOW_S * hz + 0.5)
    windows = np.arange(count // samples * samples).reshape(-1, samples)
    return windows[~np.broadcast_to(np.asarray(interrupted, bool), count)[windows].any(axis=1)]


def window_residuals_deg(
    steering_degrees: ArrayLike, hz: float = 30, interrupted: ArrayLike = False
) -> Floats:
    """The RMS residual of a least-squares line in each scored window."""
    steering_deg = np.asarray(steering_degrees, np.float64)
    if steering_deg.ndim != 1 or not np.isfinite(steering_deg).all():
        raise InputError("Steering must be one drive's finite angles, in a flat sequence.")
    windows = steering_deg[scored_windows(len(steering_deg), hz, interrupted)]
    time = np.arange(windows.shape[1]) - (windows.shape[1] - 1) / 2
    slopes = windows @ time / (time @ time)
    residuals = windows - windows.mean(axis=1, keepdims=True) - np.outer(slopes, time)
    residuals_deg: Floats = np.sqrt((residuals**2).mean(axis=1))
    return residuals_deg


def non_smooth_share(residuals_deg: Floats, threshold_deg: float = THRESHOLD_DEG) -> float | None:
    return float((residuals_deg > threshold_deg).mean()) if len(residuals_deg) else None


def p_sm(
    steering_degrees: ArrayLike,
    hz: float = 30,
    threshold: float = THRESHOLD_DEG,
    *,
    interrupted: ArrayLike = False,
) -> float | None:
    """The share of windows whose residual exceeds `threshold` degrees, or None with no window to score.

    `interrupted` marks the samples that touch a takeover or a reset.
    """
    require_range("threshold", threshold, 0, math.inf)
    return non_smooth_share(window_residuals_deg(steering_degrees, hz, interrupted), threshold)
