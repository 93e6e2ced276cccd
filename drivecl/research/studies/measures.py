"""From each seed's drives to the figures in a study's rows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from drivecl.metrics.estimates import Estimate, estimate, share_difference, share_estimate
from drivecl.metrics.scores import Tally

Drives = Mapping[str, Sequence[Tally]]  # one model's, by scenario

DEFAULT_METHOD = "submodular"
PREVIOUS = "previous"  # the row of the base model, not retrained


def pooled(drives: Drives) -> list[Tally]:
    return [tally for tallies in drives.values() for tally in tallies]


def failed(tallies: Sequence[Tally]) -> int:
    return sum(tally.disengagements > 0 for tally in tallies)


def passing(tallies: Sequence[Tally]) -> float:
    return 1 - failed(tallies) / len(tallies)


def p_sm(tallies: Sequence[Tally]) -> float:
    return sum(tally.non_smooth_windows for tally in tallies) / sum(tally.windows for tally in tallies)


def steering_rmse_deg(tallies: Sequence[Tally]) -> float:
    return math.sqrt(
        sum(tally.squared_error_deg2 for tally in tallies) / sum(tally.steps for tally in tallies)
    )


def pass_rate(by_seed: Sequence[Sequence[Tally]]) -> Estimate:
    return share_estimate(_passed(by_seed), len(by_seed[0]))


def pass_rate_difference(ours: Sequence[Sequence[Tally]], theirs: Sequence[Sequence[Tally]]) -> Estimate:
    return share_difference(_passed(ours), _passed(theirs), len(ours[0]))


def _passed(by_seed: Sequence[Sequence[Tally]]) -> list[int]:
    return [len(tallies) - failed(tallies) for tallies in by_seed]


def difference(ours: Sequence[float], theirs: Sequence[float]) -> Estimate:
    """Paired by seed: both rows had the same base model, corrections and roads."""
    return estimate([our - their for our, their in zip(ours, theirs, strict=True)])


def drive_rows(drives: Drives, **labels: object) -> list[dict[str, Any]]:
    return [
        {**labels, "scenario": scenario, **asdict(tally)}
        for scenario, tallies in drives.items()
        for tally in tallies
    ]
