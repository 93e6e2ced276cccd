"""How close generated frames come to true renders of the same poses."""

from dataclasses import dataclass

import numpy as np

from drivecl.arrays import Mask, Pixels


@dataclass(frozen=True)
class Fidelity:
    weather: str
    originals: Pixels
    generated: Pixels
    truths: Pixels
    cone_pixels: Mask

    def errors(self, frames: Pixels) -> tuple[float, float]:
        """Mean absolute error, of 255, over whole frames and over cone pixels."""
        errors = np.abs(frames.astype(np.int16) - self.truths)
        return float(errors.mean()), float(errors[self.cone_pixels].mean())
