"""How far the car goes between frames, by trying distances until the ground in both pictures lines up.

Tracked corners cannot start this: on fast ground they stick, and most of them are not on the ground at all.
"""

import cv2
import numpy as np

from drivecl.arrays import Floats, Mask, Pixels
from drivecl.footage.adjustment import below_horizon
from drivecl.footage.geometry import pixel_grid, pixels_of, rays_of
from drivecl.footage.motion import Motion
from drivecl.store.calibration import CameraFit

DISTANCES = np.geomspace(0.01, 3, 48, dtype=np.float32)
_NO_DISTANCE = np.zeros(1, np.float32)
_POINTS = 100


def ground_misfits(greys: Pixels, allowed: Mask, camera: CameraFit, motion: Motion) -> Floats:
    """For each burst and each of `DISTANCES`, from 0 to 1: how badly the ground lines up."""
    grid = pixel_grid(np.arange(3, camera.width_px - 3, 2), np.arange(2, camera.height_px - 2, 2)).reshape(
        2, -1
    )
    rays = rays_of(camera, grid + 0.5)
    ground = below_horizon(rays) & allowed[grid[1].astype(int), grid[0].astype(int)]
    if ground.sum() <= _POINTS:
        return np.ones((len(greys), len(DISTANCES)))
    rays, (columns, rows) = rays[:, ground], grid[:, ground].astype(int)
    misfits = np.zeros((len(greys), len(DISTANCES)))
    for burst, frames in enumerate(greys):
        details = list(map(_detail, frames))
        for number, later in enumerate(details[1:]):
            pair, seen = motion.pair(burst, number), later[rows, columns]
            # A line along the road looks the same at any distance, so marks that have moved are chosen.
            unmoved = _earlier(details[number], rays[:, None], camera, pair._replace(ahead=_NO_DISTANCE))[0]
            best = np.argpartition(-np.abs((seen - unmoved) * seen) * rays[1], _POINTS)[:_POINTS]
            tried, seen = pair._replace(ahead=DISTANCES[:, None]), seen[best]
            earlier = _earlier(details[number], rays[:, None, best], camera, tried)
            misfits[burst] += np.minimum(np.abs(earlier - seen) / (np.abs(seen) + 2), 1).mean(axis=1)
    misfits /= greys.shape[1] - 1
    return misfits


def _earlier(picture: Floats, rays: Floats, camera: CameraFit, motion: Motion) -> Floats:
    """What the earlier picture shows of the ground on the later one's rays."""
    columns, rows = pixels_of(camera, motion.undone(rays, camera.lever)) - 0.5
    return np.asarray(cv2.remap(picture, columns, rows, cv2.INTER_LINEAR), np.float32)


def _detail(grey: Pixels) -> Floats:
    """The picture without its noise and its shading."""
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 0.8)
    return np.asarray(smooth - cv2.blur(smooth, (11, 11)), np.float32)


def best_distances(misfits: Floats) -> Floats:
    """The distance at the foot of a parabola through each row's least misfit and its neighbours."""
    best = misfits.argmin(axis=1).clip(1, len(DISTANCES) - 2)
    before, least, after = np.take_along_axis(misfits, best[:, None] + np.arange(-1, 2), axis=1).T
    offset = ((before - after) / (2 * (before - 2 * least + after) + 1e-9)).clip(-1, 1)
    distances: Floats = DISTANCES[best] * (DISTANCES[1] / DISTANCES[0]) ** offset
    return distances
