"""Follow corners from each frame of a burst to the next."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from drivecl.arrays import Floats, Mask, Pixels
from drivecl.footage.geometry import pixel_grid, pixels_of, rays_of
from drivecl.footage.motion import Motion
from drivecl.store.calibration import CameraFit

_CORNERS_PER_HALF = 32  # of the picture; the skyline would otherwise take them all
_WINDOW_PX = 13
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 0.03)
_ROUND_TRIP_PX = 1.0
_STRONG_CONTRAST = 60.0  # squared grey levels per pixel; no corner is trusted more than one this sharp
_LEAST_VARIANCE = 0.3
_LONGEST_COVARIANCE = 25.0  # as its squared trace over its determinant
_STILL_PX, _STILL_SHARE = 0.5, 0.1
_GRID_PX = 4


class Tracks(NamedTuple):
    """The last three axes are the burst, the pair and the corner. A pair's unused places are not `found`."""

    before: Floats
    after: Floats
    covariance: (
        Floats  # of `after`, up to a factor: xx, xy and yy. It is long for a point on a straight edge.
    )
    found: Mask

    @property
    def sharp(self) -> Mask:
        """The found points that are true corners. One on a straight edge can slide along it."""
        xx, xy, yy = self.covariance
        sharp: Mask = self.found & ((xx + yy) ** 2 < _LONGEST_COVARIANCE * (xx * yy - xy * xy))
        return sharp

    @property
    def still(self) -> Mask:
        """The bursts in which hardly a corner moves. A bare road alone cannot show that the car stands."""
        moved = self.sharp & (np.abs(self.after - self.before).max(axis=0) > _STILL_PX)
        still: Mask = moved.sum(axis=(1, 2)) < _STILL_SHARE * self.sharp.sum(axis=(1, 2))
        return still

    def variance_along(self, direction: Floats) -> Floats:
        (xx, xy, yy), (x, y) = self.covariance, direction
        variance: Floats = xx * x * x + 2 * xy * x * y + yy * y * y
        return variance


def track(greys: Pixels, allowed: Mask) -> Tracks:
    tracks = _no_tracks(greys)
    for pair, earlier, later in _pairs(greys):
        _follow(tracks, pair, earlier, later, allowed, levels=3)
    return tracks


def track_again(greys: Pixels, allowed: Mask, camera: CameraFit, motion: Motion) -> Tracks:
    """Take out the known motion first. Near ground grows too fast to be followed without that."""
    tracks, size_px = _no_tracks(greys), (camera.width_px, camera.height_px)
    coarse = pixel_grid(
        *((np.arange(side // _GRID_PX) + 0.5) * side / (side // _GRID_PX) for side in size_px)
    )
    rays, own = rays_of(camera, coarse), pixel_grid(*(np.arange(side) for side in size_px))
    inside = cv2.erode(allowed.astype(np.uint8), np.ones((9, 9)), borderValue=(0,))
    for pair, earlier, later in _pairs(greys):
        flow = pixels_of(camera, motion.pair(*pair).moved(rays, camera.lever)) - coarse
        columns, rows = (cv2.resize(part, size_px) + start for part, start in zip(flow, own, strict=True))
        aligned = cv2.remap(later, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        in_both = allowed & (cv2.remap(inside, columns, rows, cv2.INTER_NEAREST) > 0)
        _follow(tracks, pair, earlier, np.asarray(aligned, np.uint8), in_both, levels=1)
        there = tracks.after[:, pair[0], pair[1], None] - 0.5
        for axis, sources in enumerate((columns, rows)):
            tracks.after[axis][pair] = cv2.remap(sources, there[0], there[1], cv2.INTER_LINEAR)[0] + 0.5
    return tracks


def _no_tracks(greys: Pixels) -> Tracks:
    shape = len(greys), greys.shape[1] - 1, 2 * _CORNERS_PER_HALF
    covariance = np.ones((3, *shape), np.float32)
    covariance[1] = 0
    return Tracks(*np.zeros((2, 2, *shape), np.float32), covariance, np.zeros(shape, bool))  # type: ignore[call-arg]


def _pairs(greys: Pixels) -> Iterator[tuple[tuple[int, int], Pixels, Pixels]]:
    for burst, number in product(range(len(greys)), range(greys.shape[1] - 1)):
        yield (burst, number), greys[burst, number], greys[burst, number + 1]


def _follow(
    tracks: Tracks, pair: tuple[int, int], earlier: Pixels, later: Pixels, allowed: Mask, levels: int
) -> None:
    corners = _corners(earlier, allowed.view(np.uint8))
    if not len(corners):
        return

    def flow(start: Pixels, end: Pixels, points: Floats) -> tuple[Floats, Mask]:
        ends, found, _ = cv2.calcOpticalFlowPyrLK(
            start, end, points, points.copy(), winSize=(_WINDOW_PX,) * 2, maxLevel=levels, criteria=_STOP
        )
        return np.asarray(ends, np.float32), found.ravel() == 1

    there, found = flow(earlier, later, corners)
    back, found_back = flow(later, earlier, there)
    used = *pair, slice(len(corners))
    tracks.found[used] = found & found_back & (np.abs(back - corners).max(axis=1) < _ROUND_TRIP_PX)
    tracks.before[:, *used] = corners.T + 0.5
    tracks.after[:, *used] = np.where(tracks.found[used], there.T, corners.T) + 0.5
    tracks.covariance[:, *used] = _covariance(earlier, corners)


def _corners(grey: Pixels, allowed: Pixels) -> Floats:
    found, middle = [np.empty((0, 2), np.float32)], len(grey) // 2
    for half in (slice(0, middle), slice(middle, None)):
        corners = cv2.goodFeaturesToTrack(
            grey[half], _CORNERS_PER_HALF, 0.02, grey.shape[1] // 30, mask=allowed[half], blockSize=5
        )
        if corners is not None:
            found.append(np.add(corners.reshape(-1, 2), (0, half.start), dtype=np.float32))
    return np.concatenate(found)


def _covariance(grey: Pixels, corners: Floats) -> Floats:
    """The inverse of each window's structure tensor (Lucas and Kanade, 1981)."""
    reach = np.arange(_WINDOW_PX) - _WINDOW_PX // 2
    columns, rows = corners.astype(int).T[..., None, None]
    windows = grey[
        (rows + reach[:, None]).clip(0, len(grey) - 1), (columns + reach).clip(0, grey.shape[1] - 1)
    ]
    down, across = np.gradient(windows.astype(np.float32), axis=(1, 2))
    xx, xy, yy = (one.mean(axis=(1, 2)) for one in (across * across, across * down, down * down))
    scale = np.minimum(xx + yy, _STRONG_CONTRAST) / np.maximum(xx * yy - xy * xy, 1e-6)
    return np.stack([yy * scale + _LEAST_VARIANCE, -xy * scale, xx * scale + _LEAST_VARIANCE])
