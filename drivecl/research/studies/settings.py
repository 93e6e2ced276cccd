"""The settings that all studies share, and those of the driving studies."""

from dataclasses import dataclass, field
from typing import Any

from drivecl.errors import InputError, require_choice, require_options, require_range
from drivecl.learning.settings import (
    DEFAULT_MEMORY_SHARE,
    CycleGanSettings,
    RetrainSettings,
    TrainSettings,
)
from drivecl.loop.settings import MAX_DRIVES, RecordConfig, Seeded
from drivecl.world.corner_cases import CORNER_CASES
from drivecl.world.weather import WEATHERS

# A study's names for the rows that learn, and the memory= of each.
METHODS = {
    "finetune": "none",
    "random": "random",
    "binned_random": "binned_random",
    "paper": "paper",
    "submodular": "submodular",
    "all": "all",
}
AUGMENTATIONS = ("none", "jitter", "cyclegan", "rerender")
TWIN_CAMERAS = ("plain", "narrow", "fisheye", "rolled")
SIZES = ("full", "quick")


@dataclass
class StudyConfig(Seeded):
    size: str = "full"
    seeds: int = 5  # how many, from `seed` on
    jobs: int | None = None  # processes; None: one for each core

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("size", self.size, SIZES)
        require_range("seeds", self.seeds, 1, min(1000, 2**32 - self.seed))
        require_range("jobs", 1 if self.jobs is None else self.jobs, 1, 1024)

    @property
    def all_seeds(self) -> range:
        return range(self.seed, self.seed + self.seeds)


@dataclass
class DrivingStudyConfig(StudyConfig):
    methods: Any = "every"
    drives: int = 28  # per scenario, row and seed
    roads: str = "test"
    weather: Any = "all"
    record_drives: int = RecordConfig.drives
    train: TrainSettings = field(default_factory=TrainSettings)
    retrain: RetrainSettings = field(default_factory=RetrainSettings)
    cyclegan: CycleGanSettings = field(default_factory=CycleGanSettings)

    def __post_init__(self) -> None:
        super().__post_init__()
        require_range("drives", self.drives, 1, MAX_DRIVES)
        require_range("record_drives", self.record_drives, 1, MAX_DRIVES)
        require_choice("roads", self.roads, ("dev", "test"))
        self.methods = require_options("methods", self.methods, METHODS, everything="every")
        self.weather = require_options("weather", self.weather, WEATHERS, everything="all")
        if "day" not in self.weather:
            raise InputError("weather must include day, since the corrections are recorded by day.")


@dataclass
class CornerCaseConfig(DrivingStudyConfig):
    # Shares of the normal frames. The first is the table's own, and the ablation's.
    budgets: list[float] = field(default_factory=lambda: [DEFAULT_MEMORY_SHARE, 0.0025, 0.0005])
    augmentations: Any = "all"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_range("The number of budgets", len(self.budgets), 1, 20)
        for budget in self.budgets:
            require_range("A budget", budget, 1e-6, 1)
        self.budgets = list(dict.fromkeys(self.budgets))
        self.augmentations = require_options("augmentations", self.augmentations, AUGMENTATIONS, "all")


@dataclass
class GauntletConfig(DrivingStudyConfig):
    seeds: int = 3
    methods: Any = field(default_factory=lambda: ["submodular", "paper", "random", "finetune"])
    drives: int = 105  # per scenario, after the last step
    learned_drives: int = 28  # between steps, per scenario that has been learned
    ahead_drives: int = 7  # and per scenario that is still to come
    scenarios: Any = "all"  # in the order that they are learned
    budget: float = DEFAULT_MEMORY_SHARE  # of the normal frames

    def __post_init__(self) -> None:
        super().__post_init__()
        require_range("learned_drives", self.learned_drives, 1, MAX_DRIVES)
        require_range("ahead_drives", self.ahead_drives, 0, MAX_DRIVES)
        require_range("budget", self.budget, 1e-6, 1)
        cases = [name for name, case in CORNER_CASES.items() if case.build]
        self.scenarios = require_options("scenarios", self.scenarios, cases, everything="all")


@dataclass
class LongTailConfig(DrivingStudyConfig):
    methods: Any = field(default_factory=lambda: ["submodular", "paper", "random", "finetune"])
    scenarios: Any = field(
        default_factory=lambda: ["stalled_car", "yellow_lines", "worn_markings", "sharp_bend"]
    )
    rare_drives: int = 7  # of each of those, among the normal drives
    budget: float = DEFAULT_MEMORY_SHARE  # of the first training's frames

    def __post_init__(self) -> None:
        super().__post_init__()
        require_range("rare_drives", self.rare_drives, 1, MAX_DRIVES)
        require_range("budget", self.budget, 1e-6, 1)
        cases = [name for name, case in CORNER_CASES.items() if case.build and name != "construction"]
        self.scenarios = require_options("scenarios", self.scenarios, cases, everything="all")


@dataclass
class TwinConfig(StudyConfig):
    seeds: int = 3
    cameras: Any = "all"
    drives: int = 50  # in the true world, for each model and scenario
    roads: str = "test"
    record_drives: int = 25  # of 12 s each, to train on
    footage_drives: int = 25  # more of those, to compare on
    train: TrainSettings = field(default_factory=TrainSettings)
    retrain: RetrainSettings = field(default_factory=RetrainSettings)

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("drives", "record_drives", "footage_drives"):
            require_range(name, getattr(self, name), 1, MAX_DRIVES)
        require_choice("roads", self.roads, ("dev", "test"))
        self.cameras = require_options("cameras", self.cameras, TWIN_CAMERAS, everything="all")
