"""A first training draws most where it still steers worst.

Drawn evenly, the second that decides a rare situation comes up a few times in all, and is never learned.
"""

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d

from drivecl.arrays import Floats, Indices, Mask

_STRETCH_FRAMES = 10  # few frames are drawn twice, so each one speaks for its neighbours
_SPREAD_STRETCHES = 1.5
_PRIOR_DRAWS = 0.2  # with the mean error, for a stretch that was never drawn
_EVEN_SHARE = 0.2  # of the draws
_UNUSUAL_FACTOR = 2  # times the mean chance
_KEPT_SHARE = 0.7  # of earlier errors, at each review


class Hardness:
    """The errors met on each stretch of frames. `state` is all that a checkpoint has to keep."""

    def __init__(self, frame_count: int) -> None:
        self._frame_count = frame_count
        self.state = torch.zeros(3, frame_count // _STRETCH_FRAMES + 1, dtype=torch.float64)
        self._errors, self._draws, self._chances = self.state.numpy()
        self._chances[:] = 1

    @property
    def chances(self) -> Floats:
        """Of each frame, as of the last review."""
        return np.repeat(self._chances, _STRETCH_FRAMES)[: self._frame_count]

    @property
    def usual(self) -> Mask:
        return self.chances < _UNUSUAL_FACTOR

    def note(self, numbers: Indices, errors: Floats) -> None:
        """An error of NaN is left out."""
        np.add.at(self._errors, numbers // _STRETCH_FRAMES, np.nan_to_num(errors))
        np.add.at(self._draws, numbers // _STRETCH_FRAMES, ~np.isnan(errors))

    def review(self) -> None:
        if not self._errors.any():
            return
        errors, draws = (gaussian_filter1d(one, _SPREAD_STRETCHES) for one in (self._errors, self._draws))
        means = (errors + _PRIOR_DRAWS * errors.sum() / draws.sum()) / (draws + _PRIOR_DRAWS)
        self._chances[:] = _EVEN_SHARE + (1 - _EVEN_SHARE) * means / means.mean()
        self.state[:2] *= _KEPT_SHARE
