"""Fit one camera, and each pair's motion, to the tracked corners: a robust bundle adjustment.

A corner gives two errors. However far away it is, it must move on a line from the point that the car heads
for, and its error *across* that line fixes the horizon. Its error *along* the line depends on its distance,
which is known only on the ground and, roughly, on the skyline. That gives the speed, and steadies the turn.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from drivecl.arrays import Floats, Mask
from drivecl.footage.first_guess import usual_camera
from drivecl.footage.geometry import pixels_of, rays_of
from drivecl.footage.motion import Motion
from drivecl.footage.tracking import Tracks
from drivecl.store.calibration import CameraFit

_LEAST_DIP, _DIP_PER_SIDE = 0.06, 0.15
_CAMERA = ("focal_px", "distortion", "ahead_column", "horizon_row", "roll_rad", "lever")
_TOLD_BY_GROUND = np.isin(_CAMERA, ("distortion", "roll_rad", "lever"))
_MOST_DISTORTION = 0.45
_SKYLINE_NEARNESS = 0.075  # the spread of one over its distance
_GROUND_SLACK = 0.05  # of a corner's flow, since no ground is quite flat
_LONG_FLOW_PX = 15.0  # from here on a track's error grows with its length
_SHAKE_RAD, _LEAST_SHAKE_RAD = 0.006, 0.0003
_NEARNESS_STEP = 0.02


class Adjusted(NamedTuple):
    camera: CameraFit
    motion: Motion
    on_ground: Mask  # the corners that move as flat ground does
    below_horizon: Mask  # those that should


class _Errors(NamedTuple):
    px: Floats  # across and along
    direction: Floats  # of the line, in the picture
    flow_px: Floats  # along the line, once the rotation is taken out
    px_per_nearness: Floats
    rays: Floats


def adjust(
    tracks: Tracks,
    camera: CameraFit,
    motion: Motion,
    noises_px: Sequence[float],
    *,
    with_ground: bool = False,
    fixed_camera: bool = False,
) -> Adjusted:
    """One Gauss-Newton step for each noise. Large ones come first, so that early errors shut no corner out.

    `with_ground` needs a motion whose speed is about right already.
    """
    for noise_px in noises_px:
        errors = _errors(tracks, camera, motion)
        ground = below_horizon(errors.rays) & tracks.sharp & with_ground
        weights, on_ground = _weights(tracks, errors, motion, ground, noise_px, camera.width_px)
        own = _motion_slopes(tracks, camera, motion, errors, ground)
        shared = own[:0] if fixed_camera else _camera_slopes(tracks, camera, motion, errors, ground)
        # Each pair's normal equations, with the right-hand side as their last column.
        columns = np.moveaxis(np.concatenate([own, shared, errors.px[None]]), (0, 1), (2, 3))
        columns = columns.reshape(*columns.shape[:3], -1)
        weighted = columns * np.moveaxis(weights, 0, 2).reshape(*columns.shape[:2], 1, -1)
        normal = (columns @ weighted.swapaxes(-1, -2)).astype(np.float64)
        pulls, stiffness = _motion_prior(motion, with_ground)
        normal[..., :4, :4] += np.diag(stiffness)
        normal[..., :4, -1] += pulls * stiffness
        # Schur's complement: each pair's motion follows from the camera's step.
        motion_steps = np.linalg.solve(normal[..., :4, :4], normal[..., :4, 4:])
        step: Floats = np.zeros(0)
        if not fixed_camera:
            reduced = normal[..., 4:-1, 4:] - normal[..., 4:-1, :4] @ motion_steps
            camera, step = _camera_step(camera, reduced.sum(axis=(0, 1)), with_ground)
        changes = np.moveaxis(motion_steps @ np.append(-step, 1), -1, 0)[..., None].astype(np.float32)
        motion = Motion(*(np.array(motion) + changes))
    return Adjusted(camera, motion, on_ground, ground)


def below_horizon(rays: Floats) -> Mask:
    """By a margin that grows to the sides, where a wrong roll would let houses and trees in."""
    below: Mask = rays[1] > _LEAST_DIP + _DIP_PER_SIDE * np.abs(rays[0])
    return below


def _errors(tracks: Tracks, camera: CameraFit, motion: Motion) -> _Errors:
    rays = rays_of(camera, tracks.before)
    far = motion.rotated(rays)
    far_px = pixels_of(camera, far)
    drift = motion.turn_rad * (camera.lever / np.maximum(motion.ahead, 0.02) - 0.5)
    heading = np.stack([drift, -motion.nod_rad, np.ones_like(drift)])
    line = pixels_of(camera, far - _NEARNESS_STEP * heading) - far_px
    length_px = np.hypot(line[0], line[1]) + 1e-6
    direction, flow = line / length_px, tracks.after - far_px
    along = ((tracks.after - pixels_of(camera, motion.moved(rays, camera.lever))) * direction).sum(axis=0)
    across = flow[0] * direction[1] - flow[1] * direction[0]
    return _Errors(
        np.stack([across, along]), direction, (flow * direction).sum(axis=0), length_px / _NEARNESS_STEP, far
    )


def _weights(
    tracks: Tracks, errors: _Errors, motion: Motion, ground: Mask, noise_px: float, width_px: int
) -> tuple[Floats, Mask]:
    """The weights of both errors, which fall away for a large error, and the corners that fit the ground."""
    (across, along), (x, y) = errors.px**2, errors.direction
    across_variance = tracks.variance_along(np.stack([y, -x])) * noise_px**2
    across_variance *= 1 + (errors.flow_px / _LONG_FLOW_PX) ** 2
    tracking_variance = tracks.variance_along(errors.direction) * noise_px**2
    ground_variance = tracking_variance + (_GROUND_SLACK * errors.flow_px) ** 2
    skyline_variance = tracking_variance + (_SKYLINE_NEARNESS * errors.px_per_nearness * motion.ahead) ** 2
    # Nothing that stands still moves inwards, and near the point ahead a line has no clear direction.
    outwards = (errors.flow_px > -2 * noise_px - 1) & (errors.px_per_nearness > 0.03 * width_px)
    weights = [
        outwards / across_variance / (1 + across / across_variance / 2) ** 2,
        ground / ground_variance / (1 + along / ground_variance / 2) ** 2
        + (errors.rays[1] < 0) / (skyline_variance + along),
    ]
    moves_clearly = errors.flow_px**2 > 4 * tracking_variance
    return np.stack(weights) * tracks.found, tracks.found & ground & moves_clearly & (
        along < 4 * ground_variance
    )


def _motion_slopes(
    tracks: Tracks, camera: CameraFit, motion: Motion, errors: _Errors, ground: Mask
) -> Floats:
    nudged = (motion._replace(**{name: part + 1e-3}) for name, part in motion._asdict().items())
    slopes = np.stack([(errors.px - _errors(tracks, camera, one).px) / 1e-3 for one in nudged])
    ahead = Motion._fields.index("ahead")
    slopes[ahead, 0], slopes[ahead, 1] = 0, slopes[ahead, 1] * ground
    return slopes


def _camera_slopes(
    tracks: Tracks, camera: CameraFit, motion: Motion, errors: _Errors, ground: Mask
) -> Floats:
    nudges = np.diag(_largest_steps(camera) / 50)
    slopes = np.stack(
        [(errors.px - _errors(tracks, _stepped(camera, one), motion).px) / float(one.sum()) for one in nudges]
    )
    # Walls and trees would pass for ground under a higher horizon, so the ground has no say in that.
    slopes[:, 1] *= np.multiply.outer(_TOLD_BY_GROUND, ground)
    return slopes


def _motion_prior(motion: Motion, with_ground: bool) -> tuple[Floats, Floats]:
    """How far each pair is from what is expected of it, and how firmly that is expected."""
    usual_ahead = np.median(motion.ahead, axis=1, keepdims=True)
    pulls = [np.zeros_like(motion.ahead), usual_ahead - motion.ahead, -motion.nod_rad, -motion.lean_rad]
    shakes_rad = [
        max(1.5 * math.sqrt(np.mean(part**2)), _LEAST_SHAKE_RAD) if with_ground else _SHAKE_RAD
        for part in (motion.nod_rad, motion.lean_rad)
    ]
    spreads = np.array([0.05, 0.1 * max(float(np.median(usual_ahead)), 0.01), *shakes_rad])
    return np.concatenate(pulls, axis=-1), spreads**-2


def _camera_step(camera: CameraFit, equations: Floats, with_ground: bool) -> tuple[CameraFit, Floats]:
    """A drive with gentle turns says little of the lens, which then stays near a usual one."""
    usual = usual_camera(camera.width_px, camera.height_px)
    pulls = np.array([getattr(usual, name) - getattr(camera, name) for name in _CAMERA])
    roll_spread_rad = 0.1 if with_ground else 0.003
    spreads = [0.12 * camera.focal_px, 0.05, camera.width_px / 60, camera.height_px, roll_spread_rad, 0.1]
    stiffness = np.array(spreads) ** -2
    normal, gradient = equations[:, :-1] + np.diag(stiffness), equations[:, -1] + pulls * stiffness
    if camera.distortion + np.linalg.solve(normal, gradient)[1] < 0:
        normal[1, 1] += 1e9
        gradient[1] -= 1e9 * camera.distortion
    step = np.linalg.solve(normal, gradient)
    step /= max(1.0, np.abs(step / _largest_steps(camera)).max())
    return _stepped(camera, step), step


def _largest_steps(camera: CameraFit) -> Floats:
    return np.array([0.15 * camera.focal_px, 0.1, 8, 8, 0.05, 0.5])


def _stepped(camera: CameraFit, step: Floats) -> CameraFit:
    values: dict[str, Any] = {
        name: getattr(camera, name) + change for name, change in zip(_CAMERA, step.tolist(), strict=True)
    }
    values["distortion"] = min(max(values["distortion"], 0.0), _MOST_DISTORTION)
    return replace(camera, **values)
