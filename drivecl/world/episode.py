"""One drive that an environment offers. Scores, the verdict and the report know it by this alone."""

from dataclasses import dataclass, field
from typing import Self

from drivecl.world.course import DrivePlan

UNTAGGED = "any"


@dataclass(frozen=True)
class Episode:
    id: str  # names its road; a model that trained on this id has seen it
    scenario: str  # the title that its scores go under
    roads: str  # one of `ROAD_STREAMS`
    seed: int
    number: int
    tags: dict[str, str] = field(default_factory=dict)  # scores are also given by `weather` and by `lane`
    speed_mps: float = 1.0  # turns a drive's stations into seconds
    plan: DrivePlan | None = None  # where it is one of drivecl's own courses, which can be drawn again

    @classmethod
    def of(cls, plan: DrivePlan, scenario: str | None = None) -> Self:
        tags, title = {"weather": plan.weather, "lane": plan.lane}, scenario or plan.scenario.name
        return cls(
            plan.road_id, title, plan.roads, plan.seed, plan.number, tags, plan.scenario.speed_mps, plan
        )

    @property
    def weather(self) -> str:
        return self.tags.get("weather", UNTAGGED)

    @property
    def lane(self) -> str:
        return self.tags.get("lane", UNTAGGED)

    def __str__(self) -> str:
        conditions = ", ".join(
            f"{value} lane" if tag == "lane" else value for tag, value in self.tags.items()
        )
        return f"{self.id} ({conditions})" if conditions else self.id
