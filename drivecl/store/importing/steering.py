"""Refuse steering that cannot be taken as it is logged."""

from collections.abc import Mapping, Sequence

import numpy as np

from drivecl.arrays import Floats
from drivecl.errors import InputError
from drivecl.store.importing.rows import Row

_ONE_SIDE_SHARE = 0.98  # a sensor may log a few -1 before it is ready
_LONG_ROWS = 200
_SCALE_RATIO = 30  # degrees are 57 times radians


def steering_of(rows: Sequence[Row]) -> Floats:
    return np.array([row.steering for row in rows if row.steering is not None and not row.autopilot])


def require_zero_for_straight(log: str, steering: Floats, known: bool) -> None:
    """`known` says that the log is from a known program, which keeps its steering about zero."""
    if not len(steering) or max((steering >= 0).mean(), (steering <= 0).mean()) < _ONE_SIDE_SHARE:
        return
    # One long bend also stays on one side of zero, but it stays within -1..1, or returns to zero.
    least, middle, high = np.quantile(np.abs(steering), [0, 0.5, 0.95])
    if known:
        off_centre = high > 2 and least > middle / 10
    else:
        classes = set(np.unique(steering)) == {0, 1, 2}
        off_centre = (high > 1.3 and middle > high / 10) or classes or _lies_about_a_half(steering)
    if off_centre:
        values, counts = np.unique(steering, return_counts=True)
        likely = values[counts.argmax()] if counts.max() > 2 * np.median(counts) else np.median(steering)
        likely = 0.5 if high <= 1 else likely
        raise InputError(
            f"{_extent(log, steering)}, so straight ahead does not seem to be 0. Give the value that means "
            f"straight, perhaps steering.centre={likely:g}, or 0 if the car only ever turned one way."
        )


def require_near(log: str, steering: Floats, centre: float) -> None:
    if len(steering) and abs(centre) > 2 and np.abs(steering - centre).min() > abs(centre) / 2:
        raise InputError(f"{_extent(log, steering)}, nowhere near steering.centre={centre:g}.")


def _lies_about_a_half(steering: Floats) -> bool:
    """Detect a scale from 0 for full left to 1 for full right. A short log may be just one right bend."""
    low, middle, high = np.quantile(steering, [0.05, 0.5, 0.95])
    return bool(low < 0.5 < high and abs(middle - 0.5) < (0.15 if len(steering) >= _LONG_ROWS else 0.02))


def _extent(log: str, steering: Floats) -> str:
    return f"The steering in {log} runs from {steering.min():g} to {steering.max():g}"


def require_one_scale(steering_by_log: Mapping[str, Floats]) -> None:
    reaches = {log: reach for log, one in steering_by_log.items() if (reach := np.abs(one).max(initial=0))}
    if not reaches:
        return
    small, large = min(reaches, key=reaches.__getitem__), max(reaches, key=reaches.__getitem__)
    if reaches[large] > max(3.2, _SCALE_RATIO * reaches[small]):
        raise InputError(
            f"The steering reaches {reaches[small]:g} in {small} and {reaches[large]:g} in {large}, "
            "as if in two units. Import them one at a time, or name their one unit with steering.unit=."
        )
