"""From a seed to one drive: the scene to draw and the route to keep."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from drivecl.world.road import LANE_OFFSETS_M, Road
from drivecl.world.scenarios import SCENARIOS, Scenario, Zone
from drivecl.world.scene import Scene
from drivecl.world.suburb import build_suburb
from drivecl.world.weather import light_for

# Separate seed streams, so that no score is taken on a road that was recorded or tuned on.
ROAD_STREAMS = ("recording", "dev", "test")
LANES = tuple(LANE_OFFSETS_M)

_START_M = 20.0
_BEYOND_END_M = 300.0


@dataclass(frozen=True)
class DrivePlan:
    """Everything that decides a drive. Weather and lane do not change the road."""

    scenario: Scenario
    weather: str
    lane: str
    roads: str
    seed: int
    number: int

    @property
    def road_id(self) -> str:
        return f"{self.roads}/{self.scenario.name}/{self.seed}/{self.number}"

    def __str__(self) -> str:
        return f"{self.road_id} ({self.weather}, {self.lane} lane)"


@dataclass(frozen=True)
class Course:
    plan: DrivePlan
    scene: Scene
    zone: Zone | None
    start_m: float
    end_m: float

    @property
    def road(self) -> Road:
        return self.scene.road

    @property
    def merge(self) -> Zone | None:
        """The zone, if it closes the lane that this drive starts in."""
        return self.zone if self.zone and self.zone.open_lane != self.plan.lane else None


def plan_drives(
    scenario: Scenario, count: int, weathers: Sequence[str], lanes: Sequence[str], roads: str, seed: int
) -> list[DrivePlan]:
    """Drives on `count` different roads, spread evenly over the weathers and lanes."""
    cells = [
        (weather, lanes[(turn + position) % len(lanes)])
        for turn in range(len(lanes))
        for position, weather in enumerate(weathers)
    ]
    return [DrivePlan(scenario, *cells[number % len(cells)], roads, seed, number) for number in range(count)]


def build_course(plan: DrivePlan) -> Course:
    entropy = (
        ROAD_STREAMS.index(plan.roads),
        zlib.crc32(plan.scenario.name.encode()),
        plan.seed,
        plan.number,
    )
    road_rng, suburb_rng, zone_rng, light_rng = np.random.default_rng(entropy).spawn(4)
    end_m = _START_M + plan.scenario.length_m
    road = Road.random(end_m + _BEYOND_END_M, road_rng)
    suburb = build_suburb(road, suburb_rng)
    add_corner_case, _ = SCENARIOS[plan.scenario.name]
    zone = add_corner_case(suburb, _START_M, zone_rng)
    light = light_for(plan.weather, road.pose_at((_START_M + end_m) / 2).heading_rad, light_rng)
    scene = Scene(road, suburb.grass, tuple(suburb.strips), tuple(suburb.props), light)
    return Course(plan, scene, zone, _START_M, end_m)
