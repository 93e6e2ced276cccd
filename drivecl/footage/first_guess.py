"""A rough camera and motion, for `adjustment` to start from."""

from dataclasses import replace

import numpy as np

from drivecl.arrays import Floats
from drivecl.footage.geometry import rays_of
from drivecl.footage.motion import Motion
from drivecl.footage.tracking import Tracks
from drivecl.store.calibration import CameraFit

_HORIZON_SHARES = np.linspace(-0.3, 0.8, 23).tolist()  # of the picture's height, from its top
_USUAL_AHEAD = 0.4
_SPREADS_RAD = np.array([0.03, 0.004])  # of a turn about its first estimate, and of a nod


def usual_camera(width_px: int, height_px: int) -> CameraFit:
    return CameraFit(width_px, height_px, 0.7 * width_px, 0.0, width_px / 2, height_px / 2, 0.0, lever=0.5)


def first_guess(tracks: Tracks, width_px: int, height_px: int) -> CameraFit:
    """Try horizons from the top down, and keep the one that the corners stream away from best."""
    usual = replace(usual_camera(width_px, height_px), focal_px=0.6 * width_px, distortion=0.1)
    cameras = [replace(usual, horizon_row=share * height_px) for share in _HORIZON_SHARES]
    return min(cameras, key=lambda camera: _turns(tracks, camera)[1])


def rough_motion(tracks: Tracks, camera: CameraFit) -> Motion:
    turns_rad = _turns(tracks, camera)[0].astype(np.float32)
    return Motion(
        turns_rad, np.full_like(turns_rad, _USUAL_AHEAD), *np.zeros((2, *turns_rad.shape), np.float32)
    )


def _turns(tracks: Tracks, camera: CameraFit) -> tuple[Floats, float]:
    """Each pair's turn, and how badly the corners fit.

    Without the turn and the nod, a corner's two rays lie in one plane with the line ahead.
    """
    corners = tracks.sharp
    before, after = rays_of(camera, tracks.before), rays_of(camera, tracks.after)
    slides_rad = np.arctan2(before[0], before[2]) - np.arctan2(after[0], after[2])
    # The median, which is zero for a pair without corners.
    in_order_rad, middles = (
        np.sort(np.where(corners, slides_rad, np.nan)),
        corners.sum(axis=-1, keepdims=True) // 2,
    )
    usual_rad = np.nan_to_num(np.take_along_axis(in_order_rad, middles, axis=-1)[..., 0])
    expected = np.stack([usual_rad, np.zeros_like(usual_rad)], axis=-1)[..., None]
    to_px = camera.focal_px / (np.hypot(before[0], before[1]) + 0.02)
    off_plane_px = ((before[0] * after[1] - before[1] * after[0]) * to_px)[..., None]
    slopes = np.stack([before[1] * after[2] * to_px, -before[0] * after[2] * to_px], axis=-1)
    prior, angles_rad = np.diag(_SPREADS_RAD**-2), expected
    for noise_px in (3, 2, 1, 1):
        weights = corners[..., None] / (noise_px**2 + (off_plane_px - slopes @ angles_rad) ** 2)
        weighted = (slopes * weights).swapaxes(-1, -2)
        angles_rad = np.linalg.solve(weighted @ slopes + prior, weighted @ off_plane_px + prior @ expected)
    misfit = np.log1p((2 * (off_plane_px - slopes @ angles_rad)[..., 0][corners]) ** 2).sum()
    return angles_rad[..., 0, :], float(misfit)
