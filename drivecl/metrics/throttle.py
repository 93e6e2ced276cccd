"""Whether a new model's throttle has moved away from the recorded one. Footage cannot drive the speed."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from drivecl.arrays import Floats, Indices
from drivecl.metrics.evidence import RMSE_MARGIN, Change
from drivecl.metrics.paired_tests import p_mean_reaches_zero
from drivecl.metrics.scores import rms

LEVEL_MARGIN = 0.05  # of the usual throttle
MEAN_THROTTLE, THROTTLE_RMSE = "mean throttle", "throttle RMSE"


class Throttle(NamedTuple):
    """A model's throttle on some frames, beside the recorded one. That is NaN where there is none."""

    values: Floats
    recorded: Floats
    blocks: Indices  # of time, since neighbouring frames are near-duplicates

    @property
    def is_recorded(self) -> bool:
        return bool(np.nan_to_num(self.recorded).any())

    def figures(self) -> dict[str, float | None]:
        """`constant_rmse` is that of always giving the recorded mean."""
        known = ~np.isnan(self.recorded)
        values, recorded = self.values[known], self.recorded[known]
        return {
            "mean": float(self.values.mean()),
            "recorded_mean": float(recorded.mean()) if self.is_recorded else None,
            "rmse": rms(values - recorded) if self.is_recorded else None,
            "constant_rmse": float(recorded.std()) if self.is_recorded else None,
        }


def throttle_losses(session: str, old: Throttle, new: Throttle) -> Iterator[tuple[Change, float]]:
    """Each change for the worse that is past its margin, with its p-value.

    Where no throttle was recorded, the old model's counts as right.
    """
    right = np.where(np.isnan(old.recorded), old.values, old.recorded) if old.is_recorded else old.values
    before, after = old.values - right, new.values - right
    margin, frames = LEVEL_MARGIN * max(rms(right), rms(old.values)), np.bincount(old.blocks)

    def by_block(values: Floats) -> Floats:
        return np.bincount(old.blocks, values) / frames

    shift = float((after - before).mean())
    if abs(shift) > margin and abs(after.mean()) > abs(before.mean()):
        change = Change(session, MEAN_THROTTLE, float(old.values.mean()), float(new.values.mean()))
        yield change, p_mean_reaches_zero(margin - np.sign(shift) * by_block(after - before))
    elif rms(after) - rms(before) > max(margin, RMSE_MARGIN * rms(before)):
        rises = np.sqrt(by_block(after**2)) - np.sqrt(by_block(before**2))
        yield Change(session, THROTTLE_RMSE, rms(before), rms(after)), p_mean_reaches_zero(-rises)
