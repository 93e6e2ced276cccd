"""Group a hunt's failures, and save each group as a scenario file that reproduces it."""

import hashlib
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from drivecl.metrics.judge import Event
from drivecl.metrics.scores import Outcome
from drivecl.store.scenario_file import ScenarioFile, scenario_file_text
from drivecl.store.workspace import Store
from drivecl.world.corner_cases import BEND
from drivecl.world.scenarios import Scenario

_SIGNED_SETTINGS = ("side", BEND)
_MARGIN_SHARE = 0.05  # of a setting's searched range, added around a group's failures


@dataclass(frozen=True)
class Group:
    """Failures in one scenario, weather, lane and direction. `drives` counts all that its file covers."""

    file: ScenarioFile
    path: Path
    failures: int
    drives: int
    event: Event


def saved_groups(
    workspace: Store, model_name: str, outcomes: Sequence[Outcome], spaces: Sequence[Scenario]
) -> list[Group]:
    alike: dict[object, list[Outcome]] = {}
    for outcome in outcomes:
        plan, ranges = outcome.plan, outcome.plan.scenario.ranges
        directions = tuple(ranges[name][0] < 0 for name in _SIGNED_SETTINGS if name in ranges)
        space = spaces.index(space_of(plan.scenario, spaces))
        alike.setdefault((space, plan.weather, plan.lane, directions), []).append(outcome)
    groups = []
    for drives in alike.values():
        if failed := [drive for drive in drives if drive.failed]:
            plan = failed[0].plan
            scenario = _around([drive.plan.scenario for drive in failed], space_of(plan.scenario, spaces))
            file = ScenarioFile(scenario, [plan.weather], [plan.lane])
            covered = sum(_covers(scenario, drive.plan.scenario) for drive in drives)
            ((event, _),) = Counter(drive.disengagements[0].event for drive in failed).most_common(1)
            comment = (
                f"{model_name} failed {len(failed)} of {covered} such drives, most often: {event.plain}."
            )
            groups.append(Group(file, _save(workspace, file, comment), len(failed), covered, event))
    return sorted(groups, key=lambda group: -group.failures)


def space_of(drive: Scenario, spaces: Sequence[Scenario]) -> Scenario:
    """The first of the searched scenarios that a drive's own settings could have been drawn from."""
    alike = (one for one in spaces if replace(one, ranges={}) == replace(drive, ranges={}))
    return next(one for one in alike if _covers(one, drive))


def _around(failures: Sequence[Scenario], space: Scenario) -> Scenario:
    ranges = {}
    for name, (low, high) in space.ranges.items():
        values = [failure.ranges[name][0] for failure in failures]
        margin = 0 if name == "side" else _MARGIN_SHARE * (high - low)
        ranges[name] = [
            max(low, math.floor(100 * (min(values) - margin)) / 100),
            min(high, math.ceil(100 * (max(values) + margin)) / 100),
        ]
    return replace(space, ranges=ranges)


def _covers(scenario: Scenario, drive: Scenario) -> bool:
    return all(low <= drive.ranges[name][0] <= high for name, (low, high) in scenario.ranges.items())


def _save(workspace: Store, file: ScenarioFile, comment: str) -> Path:
    """The name follows from the text, and a file that is there, perhaps edited since, is left alone."""
    text = scenario_file_text(file, comment)
    digest = hashlib.sha256(text.encode()).hexdigest()[:6]
    path = workspace.scenarios / f"{file.scenario.name}-{file.weathers[0]}-{file.lanes[0]}-{digest}.yaml"
    if not path.exists():
        workspace.staging.write(path, text.encode())
    return path
