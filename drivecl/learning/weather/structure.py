"""Check that a generated frame shows what its original shows, since it inherits the original's label."""

import cv2
import numpy as np

from drivecl.arrays import Floats, Pixels

MAX_LOST_SHARE = 0.002  # of a frame: about one cone at 15 m

_WINDOW_SHARE_OF_WIDTH = 1 / 40
_EDGE_CONTRAST = 14.0  # of 255: the local deviation above which there is something to lose
_MIN_CORRELATION = 0.6


def lost_share(original: Pixels, generated: Pixels) -> float:
    """The share of pixels where the original has an edge that the generated frame does not repeat.

    Local correlation ignores smooth changes of light and contrast, which is what weather makes. An erased,
    moved or recoloured object breaks it, however small a part of the frame's overall error it is.
    """
    side_px = max(3, round(original.shape[1] * _WINDOW_SHARE_OF_WIDTH))

    def detail(frame: Pixels) -> Floats:
        # Along rows only: fog thickens so fast towards the horizon that its gradient would pass for an edge.
        values = frame.astype(np.float32)
        return np.asarray(values - cv2.blur(values, (2 * side_px - 1, 1)), np.float32)

    def local_mean(values: Floats) -> Floats:
        grey = (values[..., 0] + values[..., 1] + values[..., 2]) / 3
        return np.asarray(cv2.blur(grey, (side_px, side_px)), np.float32)

    first, second = detail(original), detail(generated)
    first_variance, second_variance = local_mean(first * first), local_mean(second * second)
    covariance = local_mean(first * second)
    # The added one keeps a flat patch from correlating by its rounding noise.
    correlation = covariance / np.sqrt((first_variance + 1) * (second_variance + 1))
    return float(((first_variance > _EDGE_CONTRAST**2) & (correlation < _MIN_CORRELATION)).mean())


def keeps_structure(original: Pixels, generated: Pixels) -> bool:
    return lost_share(original, generated) <= MAX_LOST_SHARE
