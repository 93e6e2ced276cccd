"""Find what stays put in every picture: the car's own body, a fisheye's black corners, printed text."""

import cv2
import numpy as np

from drivecl.arrays import Floats, Mask, Pixels
from drivecl.store.calibration import CameraFit

_STEADY_SHARE = 0.8  # of an edge's strength that is the same in every picture
_FAINT_EDGE = 1.5  # grey levels per pixel
_BLACK = 32
_BODY_SHARE = 0.05  # of the width; a narrower fixed edge is an aerial or a speck
_NEAREST_BODY_SHARE = 0.4  # of the way from the horizon to the picture's foot


class FixedParts:
    """`greys` are pictures from all through a recording."""

    def __init__(self, greys: Pixels) -> None:
        down, across = np.gradient(greys.astype(np.float32), axis=(1, 2))
        self._edges: Floats = np.stack([across.mean(axis=0), down.mean(axis=0)])
        strength, usual = np.hypot(*self._edges), np.sqrt((across**2 + down**2).mean(axis=0))
        self._steady: Mask = (strength > _STEADY_SHARE * usual) & (strength > _FAINT_EDGE)
        self._lit: Mask = greys.max(axis=0) > _BLACK

    @property
    def moving(self) -> Mask:
        """Where a corner is clear of them all."""
        return np.asarray(cv2.dilate((self._steady | ~self._lit).view(np.uint8), np.ones((9, 9))) == 0, bool)

    def circle_px(self) -> float | None:
        if self._lit[[0, 0, -1, -1], [0, -1, 0, -1]].any() or not self._lit.any():
            return None
        rows, columns = np.nonzero(self._lit) - np.array(self._lit.shape)[:, None] / 2 + 0.5
        return float(np.hypot(rows, columns).max()) - 3

    def body_row(self, camera: CameraFit) -> float | None:
        """The top of the steady edges low in the picture. Lane lines are steady too, but point ahead."""
        rows, columns = np.indices(self._steady.shape) + 0.5
        outwards = np.stack([columns - camera.ahead_column, rows - camera.horizon_row])
        crossing = np.abs((outwards * self._edges).sum(axis=0)) > 0.6 * np.hypot(*outwards) * np.hypot(
            *self._edges
        )
        low = outwards[1] > _NEAREST_BODY_SHARE * (camera.height_px - camera.horizon_row)
        from_middle_px = np.hypot(columns - camera.width_px / 2, rows - camera.height_px / 2)
        body = self._steady & crossing & low & (from_middle_px < (self.circle_px() or np.inf) - 3)
        # Many cameras give a dark last row or two.
        if body[:-3].any(axis=0).mean() < _BODY_SHARE:
            return None
        tops = body.argmax(axis=0)[body.any(axis=0)]
        return float(np.quantile(tops, 0.05)) - 1
