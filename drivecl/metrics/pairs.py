"""What the verdict needs to know of two models' drives on one road."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from drivecl.metrics.scores import Outcome, by_scenario
from drivecl.metrics.smoothness import THRESHOLD_DEG

# A model that is about to hit the cones steers smoothly, by leaving out the merge that the other one makes.
LEAD_UP_S = 5.0
SETTLING_S = 2.0  # after the car is put back on the road


class Pair(NamedTuple):
    """Each tuple holds the old model's value, then the new one's."""

    weather: str
    lane: str
    failed: tuple[bool, bool]
    windows: tuple[int, int]  # p_sm's, on the stretches that both drove without an event
    non_smooth: tuple[int, int]
    disengagements: tuple[int, int] = (0, 0)
    seen: tuple[bool, bool] = (False, False)  # in training
    same_drive: bool = True  # otherwise the two only share a number, and each is evidence by itself


def paired(
    old: Sequence[Outcome], new: Sequence[Outcome], *, unrepeatable: Collection[str] = ()
) -> dict[str, list[Pair]]:
    """Pair the two models' drives on each road, and group the pairs by scenario.

    In an `unrepeatable` scenario, one seed does not give the two models the same drive.
    """
    if [outcome.episode for outcome in old] != [outcome.episode for outcome in new]:
        raise ValueError("Both models must have driven the same drives.")
    after = by_scenario(new)
    return {
        name: [_pair(*both, name not in unrepeatable) for both in zip(before, after[name], strict=True)]
        for name, before in by_scenario(old).items()
    }


def _pair(old: Outcome, new: Outcome, same_drive: bool) -> Pair:
    old_spans_m, new_spans_m = _around_events_m(old), _around_events_m(new)
    old_windows, old_non_smooth = _windows_outside(old, old_spans_m + new_spans_m * same_drive)
    new_windows, new_non_smooth = _windows_outside(new, new_spans_m + old_spans_m * same_drive)
    return Pair(
        old.episode.weather,
        old.episode.lane,
        (old.failed, new.failed),
        (old_windows, new_windows),
        (old_non_smooth, new_non_smooth),
        (len(old.disengagements), len(new.disengagements)),
        (old.seen, new.seen),
        same_drive,
    )


def _around_events_m(drive: Outcome) -> list[tuple[float, float]]:
    speed_mps, stations_m = drive.episode.speed_mps, np.append(drive.stations_m, np.inf)
    return [
        (stations_m[step] - LEAD_UP_S * speed_mps, stations_m[step + 1] + SETTLING_S * speed_mps)
        for step, _ in drive.disengagements
    ]


def _windows_outside(drive: Outcome, spans_m: Sequence[tuple[float, float]]) -> tuple[int, int]:
    """How many there are, and how many of them are not smooth."""
    first_m, last_m = drive.stations_m[drive.windows].T
    kept = np.ones(len(first_m), bool)
    for from_m, to_m in spans_m:
        kept &= (last_m < from_m) | (first_m > to_m)
    return int(kept.sum()), int((drive.residuals_deg[kept] > THRESHOLD_DEG).sum())
