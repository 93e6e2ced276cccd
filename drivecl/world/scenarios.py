"""A scenario: a corner case, how it is driven, and any of its settings that are not left to chance."""

from dataclasses import dataclass, field, replace

import numpy as np

from drivecl.errors import InputError, require_choice, require_range
from drivecl.world.corner_cases import BEND, BEND_SETTING, CORNER_CASES, CornerCase, Setting


@dataclass
class Scenario:
    name: str = "normal"
    speed_mps: float = 15.0
    length_m: float | None = None  # of one drive, which always takes in the whole corner case
    latency_s: float = 0.0  # the age of each camera frame, to the nearest time step
    ranges: dict[str, list[float]] = field(default_factory=dict)  # by setting: lowest and highest

    def __post_init__(self) -> None:
        require_choice("scenario", self.name, CORNER_CASES)
        require_range(f"scenario.speed_mps in {self.name}", self.speed_mps, 5, self.case.top_speed_mps)
        if self.length_m is not None:
            require_range("scenario.length_m", self.length_m, 30, 10_000)
        require_range("scenario.latency_s", self.latency_s, 0, 1)
        for name, values in self.ranges.items():
            require_choice(f"A setting of {self.name}", name, self.settings)
            if len(values) != 2 or values[0] > values[1]:
                raise InputError(f"{name} must be one number or [lowest, highest], not {values}.")
            for value in values:
                require_range(name, value, *self.settings[name].limits)

    @property
    def case(self) -> CornerCase:
        return CORNER_CASES[self.name]

    @property
    def settings(self) -> dict[str, Setting]:
        """All that `ranges` can name."""
        own = dict(self.case.settings)
        return own if "radius_m" in own else {**own, BEND: BEND_SETTING}

    def draw(self, rng: np.random.Generator) -> dict[str, float]:
        """The settings of one road."""
        return {name: rng.uniform(low, high) for name, (low, high) in self._drawn_from().items()}

    def part(self, number: int, count: int) -> "Scenario":
        """With every range cut into `count` equal parts, and one of them left."""
        ranges = {
            name: np.linspace(low, high, count + 1)[number : number + 2].tolist()
            for name, (low, high) in self._drawn_from().items()
        }
        return replace(self, ranges=ranges) if count > 1 else self

    def _drawn_from(self) -> dict[str, list[float]]:
        return {name: list(setting.usual) for name, setting in self.case.settings.items()} | self.ranges
