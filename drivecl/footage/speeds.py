"""The car's speed at every frame of a recording, from its pictures."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from drivecl.arrays import Floats, Indices
from drivecl.footage.adjustment import adjust
from drivecl.footage.first_guess import rough_motion
from drivecl.footage.geometry import in_view
from drivecl.footage.ground_speed import DISTANCES, best_distances, ground_misfits
from drivecl.footage.timeline import Timeline
from drivecl.footage.tracking import track
from drivecl.store.calibration import Calibration

_BURST_FRAMES, _EVERY_FRAMES = 3, 7
_SMOOTHING_BURSTS = 1.5
_UNUSUAL_COST = 0.03
_NOISES_PX = (2, 1, 0.5)


def speeds_along(timeline: Timeline, calibration: Calibration, frames: Indices) -> Floats:
    """In camera heights a second, for the frames of one unbroken stretch."""
    bursts = timeline.bursts([frames], _BURST_FRAMES, _EVERY_FRAMES)
    if not len(bursts):  # its pictures never change
        return np.zeros(len(frames))
    camera, greys = calibration.camera.resized(*timeline.size_px), timeline.greys(bursts)
    allowed = in_view(camera, np.indices(greys.shape[2:])[::-1] + 0.5, margin_px=4)
    tracks, times_s = track(greys, allowed), timeline.clock_s[bursts]
    motion = adjust(tracks, camera, rough_motion(tracks, camera), _NOISES_PX, fixed_camera=True).motion
    pair_s = max(float(np.median(np.diff(times_s))), timeline.frame_s)
    # A bare road shows no speed. There the neighbouring bursts decide, or else the usual speed.
    misfits = gaussian_filter1d(ground_misfits(greys, allowed, camera, motion), _SMOOTHING_BURSTS, axis=0)
    misfits += _UNUSUAL_COST * np.abs(np.log(DISTANCES / (calibration.speed_per_s * pair_s)))
    measured = np.where(tracks.still, 0, best_distances(misfits) / pair_s)
    speeds: Floats = np.interp(timeline.clock_s[frames], times_s.mean(axis=1), measured)
    return speeds
