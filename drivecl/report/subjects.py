"""What a report, or the terminal, tells of."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from drivecl.arrays import Floats, Pixels
from drivecl.metrics.scores import Outcome, rms
from drivecl.metrics.verdict import OpenLoopErrors, Verdict
from drivecl.store.model import Model


@dataclass(frozen=True)
class Evaluation:
    model: Model
    simulator: str
    outcomes: list[Outcome]


@dataclass(frozen=True)
class Comparison:
    old: Evaluation
    new: Evaluation
    verdict: Verdict


class BinError(NamedTuple):
    """The error on the frames whose label lies between `low` and `high`."""

    low: float
    high: float
    frames: int
    rmse: float
    straight_rmse: float


@dataclass(frozen=True)
class OpenLoopScore:
    labels: Floats
    errors: OpenLoopErrors
    measure: str  # "held-out error", "training error", or "error" on a whole session that the model never met
    sample: Pixels  # one of the frames
    bins: list[BinError]
    unit: str

    @property
    def rmse(self) -> float:
        return rms(self.errors.errors)

    @property
    def straight_rmse(self) -> float:
        return rms(self.labels)


@dataclass(frozen=True)
class PilotFigures:
    frames: int
    unreadable_frames: int
    hz: float | None
    latency_ms: dict[str, float] | None  # from a frame's arrival to its answer
    mean_speed_mph: float | None
    p_sm: float | None
    overrides: int
    override_s: float


class Recipe(NamedTuple):
    """How to get the same result again."""

    command: str
    config: dict[str, Any]
