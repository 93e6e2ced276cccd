"""Find the same place on other laps, and how far aside the driver passed it there."""

from functools import cached_property

import cv2
import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from drivecl.arrays import Floats, Indices, Pixels
from drivecl.footage.adjustment import below_horizon
from drivecl.footage.geometry import in_view, pixel_grid, pixels_of, rays_of, shifted, turned
from drivecl.footage.timeline import Timeline
from drivecl.store.calibration import Calibration, CameraFit

PLACE_S = 0.2  # places lie this far apart at the usual speed

_THUMBNAIL_PX = (12, 9)
_SEQUENCE_PLACES = 45  # compared on each side of a place, since one picture alone looks like many others
_SHORTEST_LAP_PLACES = 20
_SEARCHED_PLACES = 3000  # on each side: ten minutes
_SLIP_COST = 0.3  # for each place by which one lap gets ahead of the other
# The best likeness of different roads stayed under the first. Where one lap passes it, the second finds more.
_SURELY_SAME, _LIKELY_SAME = 0.3, 0.23
_SHARE_OF_BEST = 0.5
_PLACES_MEASURED = 80
_SAME_GROUND = 0.7
_BLUR_REACH_PX = 4
# How far ahead, right and turned the other lap's car may be, and how many values of each are tried.
_SEARCHES = (((0.8, 1.8, 0.5), (3, 11, 9)), ((0.5, 0.24, 0.08), (3, 5, 3)), ((0.2, 0.08, 0.04), (3, 3, 3)))


class Laps:
    """`speeds` has one for each frame of the timeline. Nothing is read until it is asked for."""

    def __init__(self, timeline: Timeline, calibration: Calibration, speeds: Floats) -> None:
        self._timeline, self._camera = timeline, calibration.camera.resized(*timeline.size_px)
        stations = np.cumsum(speeds) * timeline.frame_s / (PLACE_S * calibration.speed_per_s)
        self.places: Indices = stations.astype(np.int64)  # of each frame
        self._frames = np.searchsorted(self.places, np.arange(self.places[-1] + 1))

    def revisits(self, place: int) -> list[int]:
        """The places on other laps that are this one, likeliest first."""
        looks, first = self._looks, max(0, place - _SEARCHED_PLACES)
        own_first = max(0, place - _SEQUENCE_PLACES)
        alike = looks[own_first : place + _SEQUENCE_PLACES + 1] @ looks[first : place + _SEARCHED_PLACES].T
        before, after = alike[: place - own_first + 1], alike[place - own_first :]
        total = _best_paths(before) + _best_paths(after[::-1, ::-1])[::-1] - after[0]
        others = np.arange(alike.shape[1])
        compared = np.minimum(len(before) - 1, others) + np.minimum(len(after), len(others) - others)
        scores = total / np.maximum(compared, _SEQUENCE_PLACES)
        peaks = (scores == maximum_filter1d(scores, _SHORTEST_LAP_PLACES + 1)) & (scores > _LIKELY_SAME)
        peaks[[0, -1]] = False  # the score also rises towards a match that lies beyond an end
        found = np.flatnonzero(peaks & (np.abs(first + others - place) >= _SHORTEST_LAP_PLACES))
        if (best := scores[found].max(initial=0)) <= _SURELY_SAME:
            return []
        found = found[scores[found] > _SHARE_OF_BEST * best]
        return [first + int(one) for one in found[np.argsort(-scores[found])]]

    def offsets(self) -> Floats:
        """How far to the right of this one other laps passed, at places all through the recording."""
        found = []
        for place in np.unique(np.linspace(0, len(self._frames) - 1, _PLACES_MEASURED, dtype=int)).tolist():
            if revisits := self.revisits(place):
                # The likeliest lap is the nearest one, so the laps take turns.
                own, other = self._pictures([place, revisits[place % len(revisits)]])
                found.append(_offset(self._camera, own, other))
        return np.array([offset for offset, alike in found if alike > _SAME_GROUND])

    @cached_property
    def _looks(self) -> Floats:
        """A unit vector for each place: how its colours differ from those of the places around it."""
        session = self._timeline.session
        thumbnails = [
            cv2.resize(session.decoded(encoded), _THUMBNAIL_PX, interpolation=cv2.INTER_AREA)
            for _, encoded in session.read(self._timeline.positions[self._frames])
        ]
        colours = np.array(thumbnails, np.float32) + 1
        colours = np.log(colours / colours.mean(axis=(1, 2, 3), keepdims=True) + 0.1)
        grey = colours.mean(axis=-1, keepdims=True)
        looks: Floats = np.concatenate([grey, colours - grey], axis=-1).reshape(len(colours), -1)
        looks -= uniform_filter1d(looks, _SHORTEST_LAP_PLACES + 1, axis=0)
        looks /= looks.std(axis=0) + 0.01
        looks /= np.linalg.norm(looks, axis=1, keepdims=True) + 1e-6
        return looks

    def _pictures(self, places: list[int]) -> list[Floats]:
        frames = self._timeline.session.images(self._timeline.positions[self._frames[places]])
        return [_softened(frame, self._timeline.size_px) for frame in frames]


def _best_paths(alike: Floats) -> Floats:
    """For each column, the greatest sum along a roughly diagonal path that ends there in the last row."""
    totals = np.zeros(alike.shape[1] + 2)
    for row in alike:
        totals[2:] = row + np.maximum(totals[1:-1], np.maximum(totals[2:], totals[:-2]) - _SLIP_COST)
    return totals[2:]


def _softened(frame: Pixels, size_px: tuple[int, int]) -> Floats:
    small = cv2.resize(frame, size_px, interpolation=cv2.INTER_AREA)
    return np.log(cv2.GaussianBlur(small, (0, 0), size_px[0] / 70).astype(np.float32) + 20)


def _offset(camera: CameraFit, own: Floats, other: Floats) -> tuple[float, float]:
    """How far to the right `other` was taken, and the correlation of the ground in both after that move."""
    foot_row = camera.body_row or camera.height_px
    grid = pixel_grid(
        np.linspace(4, camera.width_px - 4, 16), np.linspace(max(camera.horizon_row, 1), foot_row - 5, 11)
    )
    rays = rays_of(camera, grid)
    ground = below_horizon(rays) & in_view(camera, grid, _BLUR_REACH_PX)
    wanted, rays = _sampled(other, grid[:, ground][:, None]), rays[:, ground][:, None]
    best: Floats = np.zeros(3)
    alike = 0.0
    for reaches, counts in _SEARCHES:
        tried = np.meshgrid(*map(np.linspace, best - reaches, best + reaches, counts, strict=True))
        ahead, right, turn_rad = moves = np.array(tried, np.float32).reshape(3, -1, 1)
        sources = pixels_of(camera, shifted(turned(rays, -turn_rad), -ahead, -right))
        seen = (sources[0] > 0) & (sources[0] < camera.width_px) & (sources[1] < foot_row)
        seen &= in_view(camera, sources, _BLUR_REACH_PX)
        # A sliver of ground would match by chance.
        scores = _correlations(_sampled(own, sources), wanted, seen) * np.minimum(1, seen.mean(axis=1) / 0.6)
        best, alike = moves[:, scores.argmax(), 0], float(scores.max())
    return float(best[1]), alike


def _sampled(picture: Floats, pixels: Floats) -> Floats:
    return np.asarray(cv2.remap(picture, pixels[0] - 0.5, pixels[1] - 0.5, cv2.INTER_LINEAR), np.float32)


def _correlations(tried: Floats, wanted: Floats, seen: Floats) -> Floats:
    """Between the colours of each row of `tried` and those of `wanted`, over the points that are `seen`."""
    weights = seen.astype(np.float32)
    counts, ones = weights.sum(axis=1) + 1e-3, np.ones(3, np.float32)
    tried_sums, wanted_sums = (weights[:, None] @ tried)[:, 0], weights @ wanted[0]

    def covariance(products: Floats, first_sums: Floats, second_sums: Floats) -> Floats:
        return np.asarray(
            (products @ ones * weights).sum(axis=1) - (first_sums * second_sums) @ ones / counts
        )

    spreads = covariance(tried**2, tried_sums, tried_sums) * covariance(wanted**2, wanted_sums, wanted_sums)
    correlations: Floats = covariance(tried * wanted, tried_sums, wanted_sums) / np.sqrt(spreads.clip(1e-6))
    return correlations
