"""The results of `evaluate` and `compare`, before they are put into words."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from drivecl.arrays import Floats, Pixels
from drivecl.metrics.evidence import OpenLoopErrors
from drivecl.metrics.scores import Outcome, rms
from drivecl.metrics.verdict import Verdict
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
    not_driven: list[str] = field(default_factory=list)  # scenarios, weathers and lanes that were left out

    @property
    def names(self) -> list[str]:
        return with_roles([self.old.model.name, self.new.model.name])


def with_roles(names: Sequence[str]) -> list[str]:
    """Mark two models' names as old and new. A single model's name stays as it is."""
    return [f"{names[0]} (old)", f"{names[1]} (new)"] if len(names) == 2 else list(names)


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


class Reproduction(NamedTuple):
    """How to get the same result again."""

    command: str
    config: dict[str, Any]
