"""What happened on each closed-loop drive, and the scores of a set of drives."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from drivecl.arrays import Floats, Indices, Mask
from drivecl.metrics.judge import Event
from drivecl.metrics.smoothness import (
    MIN_HZ,
    THRESHOLD_DEG,
    non_smooth_share,
    scored_windows,
    window_residuals_deg,
)
from drivecl.world.course import DrivePlan
from drivecl.world.episode import Episode
from drivecl.world.vehicle import STEPS_PER_S

HIGH_FAILURE_SHARE = 0.05
SECONDS_LOST_PER_DISENGAGEMENT = 6.0

_Z_95 = 1.959964


class Disengagement(NamedTuple):
    step: int
    event: Event


class Film(NamedTuple):
    """What the camera saw in a drive's last seconds."""

    pictures: list[bytes]
    frames_per_s: float


@dataclass(frozen=True)
class Outcome:
    """One drive. The traces hold a value per time step."""

    episode: Episode
    seen: bool
    steering_deg: Floats  # the model's raw output
    expert_deg: Floats  # what the expert would have steered from the same pose, or NaN
    stations_m: Floats
    offsets_m: Floats
    poses: Floats  # a row of x, y and heading
    disengagements: tuple[Disengagement, ...]
    hz: float = STEPS_PER_S
    film: Film | None = None  # where its road cannot be drawn again

    @property
    def plan(self) -> DrivePlan:
        """For work that only drivecl's own courses allow, such as drawing a drive again."""
        assert self.episode.plan
        return self.episode.plan

    @property
    def failed(self) -> bool:
        return bool(self.disengagements)

    @cached_property
    def residuals_deg(self) -> Floats:
        return window_residuals_deg(self.steering_deg, max(self.hz, MIN_HZ), self._interrupted)

    @cached_property
    def windows(self) -> Indices:
        """A row of the first and last step of each window that p_sm scores."""
        return scored_windows(len(self.steering_deg), max(self.hz, MIN_HZ), self._interrupted)[:, [0, -1]]

    @property
    def non_smooth_windows(self) -> Indices:
        return self.windows[self.residuals_deg > THRESHOLD_DEG]

    @property
    def _interrupted(self) -> Mask:
        around_resets = [step + after for step, _ in self.disengagements for after in (0, 1)]
        too_slow_to_score = self.hz < MIN_HZ
        return np.isin(np.arange(len(self.steering_deg)), around_resets) | too_slow_to_score


@dataclass(frozen=True)
class Tally:
    """What a study keeps of a drive: enough to pool its scores with others'."""

    road: str
    weather: str
    lane: str
    disengagements: int
    windows: int
    non_smooth_windows: int
    steps: int
    squared_error_deg2: float  # from the expert's steering, summed over the steps

    @classmethod
    def of(cls, outcome: Outcome) -> Self:
        plan, errors_deg = outcome.plan, outcome.steering_deg - outcome.expert_deg
        counts = len(outcome.disengagements), len(outcome.residuals_deg), len(outcome.non_smooth_windows)
        return cls(
            plan.road_id, plan.weather, plan.lane, *counts, len(errors_deg), float(errors_deg @ errors_deg)
        )


@dataclass(frozen=True)
class Score:
    drives: int
    failed_drives: int
    failure_interval: tuple[float, float]
    disengagements: int
    d: str
    p_sm: float | None
    autonomy: float
    steering_rmse_deg: float | None  # from the expert's, if there is one
    seen_drives: int


def score(outcomes: Sequence[Outcome]) -> Score:
    failed = sum(outcome.failed for outcome in outcomes)
    disengagements = sum(len(outcome.disengagements) for outcome in outcomes)
    errors_deg = np.concatenate([outcome.steering_deg - outcome.expert_deg for outcome in outcomes])
    driven_s = sum(len(outcome.steering_deg) / outcome.hz for outcome in outcomes)
    return Score(
        drives=len(outcomes),
        failed_drives=failed,
        failure_interval=wilson_interval(failed, len(outcomes)),
        disengagements=disengagements,
        d=failure_grade(failed, len(outcomes)),
        p_sm=non_smooth_share(np.concatenate([outcome.residuals_deg for outcome in outcomes])),
        autonomy=1 - SECONDS_LOST_PER_DISENGAGEMENT * disengagements / driven_s,
        steering_rmse_deg=None if np.isnan(errors_deg).any() else rms(errors_deg),
        seen_drives=sum(outcome.seen for outcome in outcomes),
    )


def failure_grade(failed: int, drives: int) -> str:
    return "H" if failed / drives > HIGH_FAILURE_SHARE else "L"


def _grouped(outcomes: Iterable[Outcome], key: Callable[[Episode], str]) -> dict[str, list[Outcome]]:
    groups: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        groups.setdefault(key(outcome.episode), []).append(outcome)
    return groups


def by_scenario(outcomes: Sequence[Outcome]) -> dict[str, list[Outcome]]:
    """One scenario at two speeds is two groups."""
    return _grouped(outcomes, lambda episode: episode.scenario)


def by_weather(outcomes: Iterable[Outcome]) -> dict[str, list[Outcome]]:
    return _grouped(outcomes, lambda episode: episode.weather)


def by_lane(outcomes: Iterable[Outcome]) -> dict[str, list[Outcome]]:
    return _grouped(outcomes, lambda episode: episode.lane)


def rms(values: Floats) -> float:
    return math.sqrt(np.mean(np.square(values, dtype=np.float64)))


def wilson_interval(count: int, total: int) -> tuple[float, float]:
    """The 95% interval of a share."""
    centre = count + _Z_95**2 / 2
    spread = _Z_95 * math.sqrt(count * (total - count) / total + _Z_95**2 / 4)
    return max(0.0, (centre - spread) / (total + _Z_95**2)), min(1.0, (centre + spread) / (total + _Z_95**2))
