"""`hunt`: search scenario settings for a model's failures."""

import math
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace

import numpy as np

from drivecl.arrays import Floats
from drivecl.driving.runner import Runner
from drivecl.errors import InputError
from drivecl.learning.lineage import suite
from drivecl.loop.hunt_groups import Group, saved_groups, space_of
from drivecl.loop.settings import HuntConfig
from drivecl.metrics.judge import LANE_TOLERANCE_M
from drivecl.metrics.scores import Outcome
from drivecl.runtime.jobs import INLINE
from drivecl.runtime.progress import progress_bar
from drivecl.selection.surrogate import most_promising
from drivecl.sim.kinds import new_environment
from drivecl.store.workspace import Store
from drivecl.world.corner_cases import BEND, CORNER_CASES
from drivecl.world.course import LANES, DrivePlan, build_course
from drivecl.world.episode import Episode
from drivecl.world.expert import path_offset_m
from drivecl.world.scenarios import Scenario, distinct
from drivecl.world.weather import WEATHERS

_DRIVES_PER_ROUND = 14
_CANDIDATES_PER_ROUND = 1000
_SPEED_STEP_MPS, _LATENCY_STEP_S = 5.0, 0.2  # each changes a drive about as much as another weather does
_FAILURE_RISK = 1.5  # a drive that passes has at most 1
_SETTINGS = list(dict.fromkeys(name for case in CORNER_CASES for name in Scenario(case).settings))


@dataclass(frozen=True)
class Hunt:
    model: str
    outcomes: list[Outcome]
    groups: list[Group]


def hunt(workspace: Store, name: str, config: HuntConfig, executor: Executor = INLINE) -> Hunt:
    model = workspace.model(name)
    if not new_environment(config.sim).has_settings_to_search:
        raise InputError(f"sim={config.sim.name} has no settings for hunt to search.")
    runner = Runner(config.sim, workspace.cache, executor)
    runner.environment(model)  # a model of another camera is refused
    workspace.require_writable()
    scenarios = [config.scenario] if config.scenario else suite(workspace, [model])
    spaces = distinct(map(_space, scenarios))
    rng = np.random.default_rng(config.seed)
    outcomes: list[Outcome] = []
    risks: list[float] = []
    with runner, progress_bar(f"hunting with {name}", config.drives) as advance:
        while count := min(_DRIVES_PER_ROUND, config.drives - len(outcomes)):
            guided = config.search == "guided" and outcomes
            plans = _drawn(spaces, config, _CANDIDATES_PER_ROUND if guided else count, rng)
            if guided:
                tried = _positions([outcome.plan for outcome in outcomes], spaces)
                picks = most_promising(tried, np.array(risks), _positions(plans, spaces), count)
                plans = [plans[pick] for pick in picks]
            plans = [replace(plan, number=number) for number, plan in enumerate(plans, len(outcomes))]
            driven = runner.first_failures(model, list(map(Episode.of, plans)))
            advance(count)
            outcomes += driven
            risks += map(risk, driven)
    return Hunt(name, outcomes, saved_groups(workspace, name, outcomes, spaces))


def _space(scenario: Scenario) -> Scenario:
    """Every setting's usual range, unless the user gave another. A hunt never goes outside them."""
    usual = {name: list(setting.usual) for name, setting in scenario.settings.items()}
    ranges = usual | scenario.ranges
    if "side" in ranges:  # only its sign counts
        ranges["side"] = [math.copysign(1, end) for end in ranges["side"]]
    return replace(scenario, ranges=ranges)


def _drawn(
    spaces: Sequence[Scenario], config: HuntConfig, count: int, rng: np.random.Generator
) -> list[DrivePlan]:
    plans = []
    for _ in range(count):
        space = spaces[int(rng.integers(len(spaces)))]
        pinned = {name: [value, value] for name, value in space.draw(rng).items()}
        if "side" in pinned:
            pinned["side"] = [math.copysign(1, pinned["side"][0])] * 2
        weather, lane = (names[rng.integers(len(names))] for names in (config.weather, config.lane))
        plans.append(DrivePlan(replace(space, ranges=pinned), weather, lane, "dev", config.seed, 0))
    return plans


def _positions(plans: Sequence[DrivePlan], spaces: Sequence[Scenario]) -> Floats:
    """A row per drive, such that drives which should go alike lie close together."""

    def position(plan: DrivePlan) -> list[float]:
        settings = dict.fromkeys(_SETTINGS, 0.0)
        for name, (low, high) in space_of(plan.scenario, spaces).ranges.items():
            reach = 2.0 if name == BEND else 1.0 if name == "side" else 0.7
            settings[name] = reach * (plan.scenario.ranges[name][0] - (low + high) / 2) / (high - low or 1)
        return [
            *(1.5 * (plan.scenario.name == name) for name in CORNER_CASES),
            *(plan.weather == weather for weather in WEATHERS),
            LANES.index(plan.lane),
            plan.scenario.speed_mps / _SPEED_STEP_MPS,
            plan.scenario.latency_s / _LATENCY_STEP_S,
            *settings.values(),
        ]

    return np.array([position(plan) for plan in plans], float)


def risk(outcome: Outcome) -> float:
    """How near a drive came to failing. Near misses lead the way while failures are still rare."""
    if outcome.failed:
        return _FAILURE_RISK
    course = build_course(outcome.plan)
    path_m = [path_offset_m(course, station_m) for station_m in outcome.stations_m.tolist()]
    return min(1.0, float(np.abs(outcome.offsets_m - path_m).max()) / LANE_TOLERANCE_M)
