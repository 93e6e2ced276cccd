"""How much time passes between a log's rows."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from drivecl.store.importing.rows import Row

_MIN_PAUSE_S = 1.0
_ROWS_IN_A_PAUSE = 3
_SLOWEST_ROW_S = 4.0
_COARSE_SHARE = 0.3  # of the rows, which have the same time as the one before


class Pace:
    """`hz` is None where the rate is unknown. A step of more than `pause_s` ends a drive."""

    def __init__(self, rows: Iterable[Row], nominal_row_s: float, given_hz: float | None) -> None:
        strides: Counter[float] = Counter()
        steps_s: Counter[float] = Counter()
        for before, row in pairwise(rows):
            strides[min(row.number - before.number, 10_000)] += 1
            if before.time_s is not None and row.time_s is not None:
                steps_s[round(max(-1.0, min(row.time_s - before.time_s, 2 * _SLOWEST_ROW_S)), 5)] += 1
        self._stride = _median(strides, below=np.inf) or 1  # some logs keep only every fifth frame
        tick_s = None if given_hz else _median(steps_s, _MIN_PAUSE_S) or _median(steps_s, _SLOWEST_ROW_S)
        self._timed, self.hz = bool(tick_s), 1 / tick_s if tick_s else given_hz
        self.pause_s = max(_MIN_PAUSE_S, _ROWS_IN_A_PAUSE / self.hz if self.hz else 0)
        # A clock that ticks once a second shows pauses, but only the number of rows shows the rate.
        self._coarse = self._timed and steps_s[0] > _COARSE_SHARE * steps_s.total()
        if self._coarse:
            driving = {step_s: count for step_s, count in steps_s.items() if 0 <= step_s <= self.pause_s}
            self.hz = sum(driving.values()) / sum(step_s * count for step_s, count in driving.items())
        self.row_s = 1 / self.hz if self.hz else nominal_row_s

    def step_s(self, before: Row, row: Row) -> float:
        """Give the time between two rows, which is negative where the clock was set back."""
        if not self._timed or before.time_s is None or row.time_s is None:
            return (row.number - before.number) / self._stride * self.row_s
        step_s = round(row.time_s - before.time_s, 6)
        return self.row_s if self._coarse and 0 <= step_s <= self.pause_s else step_s


def _median(counts: Counter[float], below: float) -> float | None:
    kept = {value: count for value, count in counts.items() if 0 < value <= below}
    if not kept:
        return None
    return float(np.quantile(list(kept), 0.5, weights=list(kept.values()), method="inverted_cdf"))
