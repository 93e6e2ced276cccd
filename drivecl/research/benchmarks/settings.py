"""Each benchmark's settings, and its methods with what tuning chose for them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any, ClassVar, NamedTuple

from drivecl.errors import InputError, require_choice, require_options, require_range
from drivecl.research.classification.settings import (
    MAX_IMAGES,
    DigitsProtocol,
    Knobs,
    LongSessionsProtocol,
    PermutedProtocol,
    SignsProtocol,
    StreamProtocol,
)
from drivecl.research.studies.settings import StudyConfig


class Tuning(NamedTuple):
    chosen: Knobs  # the best candidate on validation data; in online_stream, the paper's
    learning_rates: Sequence[float]
    strengths: Sequence[float] = (0,)
    counts_images: bool = False  # the strength is how many are replayed with each batch

    @property
    def candidates(self) -> list[Knobs]:
        return [Knobs(*pair) for pair in product(self.learning_rates, self.strengths)]


# Within a benchmark every method has equally many candidates.
_SGD_RATES = (0.05, 0.1, 0.2)
_SGD_RATES_ALONE = (0.002, 0.003, 0.005, 0.01, 0.02, 0.03, 0.05, 0.1, 0.2)
_EWC_STRENGTHS, _GEM_MARGINS = (3, 10, 30), (0.5, 1, 2)
_ADAM_RATES = (3e-4, 1e-3)
_ADAM_RATES_ALONE = (1e-5, 2e-5, 3e-5, 5e-5, 1e-4, 3e-4)
_STREAM_RATES = (0.004, 0.0111, 0.03)


def _mnist_replay(learning_rate: float, replayed: int) -> Tuning:
    return Tuning(Knobs(learning_rate, replayed), _SGD_RATES, (3, 10, 30), counts_images=True)


def _signs_replay(learning_rate: float, replayed: int) -> Tuning:
    return Tuning(Knobs(learning_rate, replayed), _ADAM_RATES, (16, 32, 96), counts_images=True)


@dataclass
class DataSettings:
    root: str | None = None  # None: `data` in the workspace


@dataclass
class BenchmarkConfig(StudyConfig):
    METHODS: ClassVar[dict[str, Tuning]]
    ABLATIONS: ClassVar[dict[str, str]] = {}  # further rows, and the method whose knobs each takes

    methods: Any = "every"
    data: DataSettings = field(default_factory=DataSettings)
    split: str = "test"
    tune: bool = False
    tuning_seeds: int = 2
    learning_rate: float | None = None  # None: each method's own
    strength: float | None = None
    protocol: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.methods = require_options("methods", self.methods, [*self.METHODS, *self.ABLATIONS], "every")
        require_choice("split", self.split, ("test", "validation"))
        require_range("tuning_seeds", self.tuning_seeds, 1, 1000)
        if self.tune and (self.learning_rate, self.strength) != (None, None):
            raise InputError("tune=true chooses learning_rate and strength, so give one or the other.")
        if self.learning_rate is not None:
            require_range("learning_rate", self.learning_rate, 1e-9, 10)
        if self.strength is not None:
            if any(self.METHODS[self.tuned_as(name)].counts_images for name in self.methods):
                require_range("strength, as the images replayed with each batch,", self.strength, 1, 4096)
            require_range("strength", self.strength, 0, 10**15)

    def tuned_as(self, method: str) -> str:
        return self.ABLATIONS.get(method, method)

    def knobs(self, method: str) -> Knobs:
        learning_rate, strength = self.METHODS[self.tuned_as(method)].chosen
        # A method that was tuned without a strength has none.
        strength = self.strength if strength and self.strength is not None else strength
        return Knobs(self.learning_rate or learning_rate, strength)


@dataclass
class PermutedMnistConfig(BenchmarkConfig):
    METHODS: ClassVar = {
        "finetune": Tuning(Knobs(0.03), _SGD_RATES_ALONE),
        "random": _mnist_replay(0.2, 10),
        "balanced": _mnist_replay(0.2, 10),
        "entropy": _mnist_replay(0.1, 3),
        "herding": _mnist_replay(0.2, 10),
        "kmedoids": _mnist_replay(0.2, 30),
        "submodular": _mnist_replay(0.2, 30),
        "ewc": Tuning(Knobs(0.1, 10), _SGD_RATES, _EWC_STRENGTHS),
        "gem": Tuning(Knobs(0.1, 1), _SGD_RATES, _GEM_MARGINS),
        "joint": _mnist_replay(0.2, 30),
    }

    seeds: int = 20
    protocol: PermutedProtocol = field(default_factory=PermutedProtocol)


@dataclass
class EwcReplayConfig(BenchmarkConfig):
    METHODS: ClassVar = {
        "finetune": Tuning(Knobs(0.1), _SGD_RATES_ALONE),
        "ewc": Tuning(Knobs(0.05, 30), _SGD_RATES, _EWC_STRENGTHS),
        "submodular": _mnist_replay(0.2, 10),
        "ewc_submodular": Tuning(Knobs(0.2, 3), _SGD_RATES, _EWC_STRENGTHS),
        "gem": Tuning(Knobs(0.1, 1), _SGD_RATES, _GEM_MARGINS),
        "gem_submodular": Tuning(Knobs(0.1, 0.5), _SGD_RATES, _GEM_MARGINS),
    }

    seeds: int = 10
    protocol: LongSessionsProtocol = field(default_factory=LongSessionsProtocol)


@dataclass
class GenerativeReplayConfig(BenchmarkConfig):
    METHODS: ClassVar = {
        "finetune": Tuning(Knobs(0.2), _SGD_RATES_ALONE),
        "generative": _mnist_replay(0.2, 30),
        "random": _mnist_replay(0.2, 30),
        "submodular": _mnist_replay(0.2, 30),
        "joint": _mnist_replay(0.2, 10),
    }

    protocol: DigitsProtocol = field(default_factory=DigitsProtocol)


@dataclass
class TrafficSignsConfig(BenchmarkConfig):
    METHODS: ClassVar = {
        "previous": Tuning(Knobs(0), (0,)),
        "finetune": Tuning(Knobs(3e-4), _ADAM_RATES_ALONE),
        "ewc": Tuning(Knobs(3e-4, 1e5), _ADAM_RATES, (1e5, 1e6, 1e7)),
        "lwf": Tuning(Knobs(3e-4, 1), _ADAM_RATES, (1, 3, 10)),
        "lfl": Tuning(Knobs(1e-3, 3), _ADAM_RATES, (1, 3, 10)),
        "random": _signs_replay(1e-3, 96),
        "balanced": _signs_replay(1e-3, 96),
        "submodular": _signs_replay(1e-3, 96),
        "joint": _signs_replay(1e-3, 96),
    }

    tuning_seeds: int = 1
    protocol: SignsProtocol = field(default_factory=SignsProtocol)
    budgets: list[int] = field(default_factory=lambda: [40, 80, 1000])  # swept, beside the protocol's

    def __post_init__(self) -> None:
        super().__post_init__()
        require_range("The number of budgets", len(self.budgets), 0, 20)
        for budget in self.budgets:
            require_range("A budget", budget, 1, MAX_IMAGES)


@dataclass
class OnlineStreamConfig(BenchmarkConfig):
    METHODS: ClassVar = dict.fromkeys(
        ("finetune", "reservoir", "balanced", "submodular", "uncertainty"),
        Tuning(Knobs(0.0111), _STREAM_RATES),
    )
    ABLATIONS: ClassVar = dict.fromkeys(
        ("least_uncertain", "random_sweep", "no_focal", "no_contrastive", "no_soft_labels"), "uncertainty"
    )

    seeds: int = 3
    tuning_seeds: int = 1
    protocol: StreamProtocol = field(default_factory=StreamProtocol)
