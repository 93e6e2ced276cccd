"""Where a person meant to go, read from the path that they drove.

People react late, and a model copies their lateness. So labels steer toward the driven path moved earlier.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from drivecl.arrays import Floats, Mask
from drivecl.world.pursuit import LOOK_AHEAD_S
from drivecl.world.vehicle import STEPS_PER_S

_STEADYING_S = 0.4
_WEAVING_S, _MOST_WEAVING_M = 1.0, 0.5
_TAKING_HOLD_S = 0.1  # for this long after a takeover, the path is still the model's doing


def intended_offsets_m(offsets_m: Floats, human: Mask, resumed: Mask, lead_s: float) -> Floats:
    """For each step, the offset to aim for one look-ahead on. It is NaN unless a person drove there.

    So a takeover also labels the steps just before it. `resumed` marks a step after the car was put back.
    """
    ahead = round((LOOK_AHEAD_S + lead_s) * STEPS_PER_S)
    run_up = ahead - round(_TAKING_HOLD_S * STEPS_PER_S)
    aims_m = np.full(len(offsets_m), np.nan)
    for unbroken in np.split(np.arange(len(offsets_m)), np.flatnonzero(resumed)):
        edges = np.flatnonzero(np.diff(human[unbroken], prepend=False, append=False))
        earliest = 0
        for start, end in edges.reshape(-1, 2):
            path_m = _without_weaving(offsets_m[unbroken[start:end]])
            steps = np.arange(max(earliest, start - run_up), end)
            # Past its end, the path is taken to keep its place on the road.
            aims_m[unbroken[steps]] = path_m.take(steps + ahead - start, mode="clip")
            earliest = end
    return aims_m


def _without_weaving(offsets_m: Floats) -> Floats:
    """A late driver weaves about their line. Averaging that away must not also cut a swerve short."""
    steady_m, line_m = (
        gaussian_filter1d(offsets_m, spread_s * STEPS_PER_S, mode="nearest")
        for spread_s in (_STEADYING_S, _WEAVING_S)
    )
    path_m: Floats = steady_m + (line_m - steady_m).clip(-_MOST_WEAVING_M, _MOST_WEAVING_M)
    return path_m
