"""How unusual a frame looks to a model. No label says which situations are rare."""

import numpy as np

from drivecl.arrays import Floats

USUAL_FRAMES = 1000  # a fair sample of all, to hold each frame against

_NEAR_SHARE = 0.01
_MOST = 50  # times the median, so that a few broken frames cannot take the whole memory


class Rarity:
    """The fourth power of the distance within which a hundredth of the usual frames lie. Their median is 1.

    A lower power leaves a situation that fills 1% of the frames too few places in the memory.
    """

    def __init__(self, usual: Floats) -> None:
        """All rows, here and below, are features of unit length."""
        self._usual, self._rank = usual, min(len(usual) - 1, max(1, round(_NEAR_SHARE * len(usual))))
        self._median = np.median(self._isolation(usual))

    def __call__(self, rows: Floats) -> Floats:
        return np.minimum(self._isolation(rows) / self._median, _MOST)

    def _isolation(self, rows: Floats) -> Floats:
        squared = np.partition(2 - 2 * rows @ self._usual.T, self._rank, axis=1)[:, self._rank]
        return np.asarray(np.maximum(squared, 1e-4) ** 2, np.float64)
