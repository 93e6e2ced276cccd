"""Tell from the pictures which way a car moves. Going forwards, everything in view grows."""

import math
from collections.abc import Sequence
from itertools import groupby, pairwise

import cv2
import numpy as np

from drivecl.arrays import Pixels
from drivecl.store.images import decode

_SIZE_PX = (160, 120)
_CORNERS, _MIN_TRACKED = 100, 15
_MIN_GROWTH = 0.002  # from one frame to the next; a standing car's noise stays under half of it
_AGREEING_SHARE = 0.7


def direction(images: Sequence[bytes]) -> int:
    """From successive images: 1 for forwards, -1 for backwards, and 0 where they do not show it."""
    # A camera that is slower than its log repeats its pictures.
    greys = [_grey(encoded) for encoded, _ in groupby(images)]
    growths = np.array([_growth(first, second) for first, second in pairwise(greys)])
    # A car that brakes to a stop went forwards, so pairs in which it stands count for neither side.
    not_standing = len(growths) - int((np.abs(growths) <= _MIN_GROWTH).sum())
    for sign in (1, -1):
        if (sign * growths > _MIN_GROWTH).sum() > _AGREEING_SHARE * max(not_standing, len(growths) / 2):
            return sign
    return 0


def _grey(encoded: bytes) -> Pixels:
    return np.asarray(cv2.cvtColor(decode(encoded, _SIZE_PX), cv2.COLOR_RGB2GRAY), np.uint8)


def _growth(first: Pixels, second: Pixels) -> float:
    """By what share the distances between corners grow. A turn slides them all alike, and changes none.

    NaN if too few corners can be followed.
    """
    corners = cv2.goodFeaturesToTrack(first, _CORNERS, qualityLevel=0.01, minDistance=5)
    if corners is None:
        return math.nan
    there, found, _ = cv2.calcOpticalFlowPyrLK(first, second, corners, corners.copy(), winSize=(15, 15))
    back, found_back, _ = cv2.calcOpticalFlowPyrLK(second, first, there, there.copy(), winSize=(15, 15))
    tracked = (found.ravel() == 1) & (found_back.ravel() == 1) & (np.abs(back - corners).max(axis=(1, 2)) < 1)
    if tracked.sum() < _MIN_TRACKED:
        return math.nan
    one, other = np.triu_indices(int(tracked.sum()), 1)
    before, after = (
        np.linalg.norm(points[tracked][one] - points[tracked][other], axis=-1) for points in (corners, there)
    )
    return float(np.median(after / before)) - 1
