"""One connection of the Udacity simulator: the speed to hold, and the figures of what happened."""

import numpy as np

from drivecl.deploy.pilot_figures import PilotFigures
from drivecl.metrics.smoothness import MIN_HZ, non_smooth_share, window_residuals_deg

# The usual 0.1 degrees, if full lock is 25 as commonly stated. The simulator does not say.
P_SM_THRESHOLD = 0.004

_STALL_S = 0.5
_THROTTLE_PER_MPH, _THROTTLE_PER_MPH_S = 0.1, 0.04


class CruiseControl:
    """Proportional and integral. What it has learned of the drag never turns to braking, or reversing."""

    def __init__(self, speed_mph: float) -> None:
        self._wanted_mph, self._drag = speed_mph, 0.0
        self._last_s: float | None = None

    def throttle(self, speed_mph: float, now_s: float) -> float:
        short_mph = self._wanted_mph - speed_mph
        throttle = self._drag + _THROTTLE_PER_MPH * short_mph
        if self._last_s is not None and now_s - self._last_s < _STALL_S and throttle < 1:
            self._drag = max(0.0, self._drag + _THROTTLE_PER_MPH_S * short_mph * (now_s - self._last_s))
        self._last_s = now_s
        return throttle


class PilotLog:
    def __init__(self) -> None:
        self.unreadable_frames = self.overrides = 0
        self._override_s = 0.0
        self._overridden_at_s: float | None = None
        # A row for each frame: arrival [s], latency [s], steering, speed [mph], and overrides so far.
        self._rows: list[tuple[float, float, float, float, int]] = []

    @property
    def heard_anything(self) -> bool:
        return bool(self._rows or self.overrides or self.unreadable_frames)

    def add_frame(self, arrived_s: float, answered_s: float, steering: float, speed_mph: float) -> None:
        if self._overridden_at_s is not None:
            self.add_override(arrived_s)
        self._overridden_at_s = None
        self._rows.append((arrived_s, answered_s - arrived_s, steering, speed_mph, self.overrides))

    def add_override(self, now_s: float) -> None:
        """A run of these, with no frame between, is one override."""
        if self._overridden_at_s is None:
            self.overrides += 1
        else:
            self._override_s += now_s - self._overridden_at_s
        self._overridden_at_s = now_s

    def figures(self) -> PilotFigures:
        times_s, latencies_s, steering, speeds_mph, overrides = np.reshape(self._rows, (-1, 5)).T
        steps_s = np.diff(times_s)
        unbroken = (steps_s < _STALL_S) & (np.diff(overrides) == 0)
        hz = float(unbroken.sum() / steps_s[unbroken].sum()) if steps_s[unbroken].any() else None
        p_sm = None
        if hz and hz >= MIN_HZ:
            stretches = np.split(steering, np.flatnonzero(~unbroken) + 1)
            residuals = np.concatenate([window_residuals_deg(stretch, hz) for stretch in stretches])
            p_sm = non_smooth_share(residuals, P_SM_THRESHOLD)
        shares = {"median": 0.5, "p95": 0.95, "max": 1}
        return PilotFigures(
            len(times_s),
            self.unreadable_frames,
            hz,
            {name: 1000 * float(np.quantile(latencies_s, share)) for name, share in shares.items()}
            if self._rows
            else None,
            float(speeds_mph.mean()) if self._rows else None,
            p_sm,
            self.overrides,
            self._override_s,
        )
