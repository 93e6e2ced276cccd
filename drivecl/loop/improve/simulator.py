"""Improving in a simulator: search and takeovers on `recording` roads, the gate on `dev` roads."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace

from drivecl.driving.runner import Runner
from drivecl.errors import InputError, NoTakeoverError
from drivecl.learning.lineage import suite
from drivecl.loop.capture import capture_on
from drivecl.loop.compare import compared, with_both_filmed
from drivecl.loop.improve.course_search import course_findings, lead_of
from drivecl.loop.improve.ground import Judged, has_gained
from drivecl.loop.settings import CompareConfig, ImproveConfig
from drivecl.metrics.pairs import Pair
from drivecl.metrics.scores import Outcome, by_scenario
from drivecl.report.clips import road_clip
from drivecl.report.failures import Road, clipped_failures
from drivecl.report.rounds import Clip, Failures, Finding
from drivecl.report.subjects import Comparison
from drivecl.sim.environment import Request
from drivecl.sim.probes import traced
from drivecl.store.model import Model
from drivecl.store.session import Session
from drivecl.store.workspace import Store
from drivecl.world.course import DrivePlan
from drivecl.world.scenarios import Scenario, distinct
from drivecl.world.weather import WEATHERS

_DRIVES_TO_SHOW_A_GAIN, _MOST_GATE_DRIVES = 100, 400  # per scenario
_CANDIDATES_PER_TAKEOVER = 2


class SimulatorGround:
    def __init__(self, workspace: Store, runner: Runner, model: Model, config: ImproveConfig) -> None:
        self._workspace, self._runner, self._config = workspace, runner, config
        self._environment = environment = runner.environment(model)
        if config.driver == "expert" and not environment.has_expert:
            raise InputError(f"sim={environment.name} has no expert to take over. With driver=human, you do.")
        learned = suite(workspace, [model])
        searched = config.scenarios or learned
        # The suite of a model that has learned all that is searched. A length of the user's own holds for it.
        chosen = {repr(replace(one, length_m=None)): one for one in searched}
        usual = [
            replace(one, length_m=None, ranges=ranges) for one in searched for ranges in ({}, one.ranges)
        ]
        self._suite = distinct([*learned, *usual])
        self._wanted = [chosen.get(repr(one), one) for one in self._suite]
        self._searched = {
            title: scenario
            for title, scenario in environment.scenarios(self._wanted).items()
            if scenario is None or scenario in searched
        }
        known = {*config.weather, *(weather for note in model.info.sessions for weather in note.weathers)}
        self._judging = CompareConfig(
            seed=config.seed,
            sim=config.sim,
            weather=[one for one in WEATHERS if one in known],
            report=config.report,
            clips=config.clips,
            drives=config.drives,
        )
        self._unrepeatable: Sequence[str] = ()
        # A rerun after a hang may well wait longer, or take another port.
        sim = asdict(config.sim) | {"timeout_s": None, "copies": None, "port": None}
        self.identity: object = sim, self._searched, config.weather, config.lane

    def search(
        self, model: Model, seed: int, leads: Sequence[DrivePlan], taught: Mapping[str, Collection[str]]
    ) -> list[Finding]:
        """Each round has a seed of its own, so it meets no road that was taught."""
        environment, config = self._environment, self._config
        if environment.has_settings_to_search:
            scenarios = {title: scenario for title, scenario in self._searched.items() if scenario}
            return course_findings(self._runner, model, scenarios, replace(config, seed=seed), leads)
        request = Request(max(1, config.search_drives // len(self._searched)), "recording", seed)
        episodes = [episode for title in self._searched for episode in environment.episodes(request, title)]
        return [
            Finding(title, len(failed), len(drives), [], failed)
            for title, drives in by_scenario(self._runner.outcomes(model, episodes)).items()
            if (failed := [drive.episode for drive in drives if drive.failed])
        ]

    def leads(self, drives: Sequence[Outcome]) -> list[DrivePlan]:
        return [lead_of(drive) for drive in drives if drive.episode.plan]

    def take_over(self, model: Model, finding: Finding, takeovers: int, session: str) -> None:
        config, candidates = self._config, finding.episodes[: _CANDIDATES_PER_TAKEOVER * takeovers]
        is_scripted = config.driver == "expert"
        if is_scripted:  # an expert that fails has nothing to teach there
            candidates = [one for one in candidates if not traced(self._environment, one).event]
        if not candidates:
            raise NoTakeoverError("The expert fails on these roads too.")
        capturing = config.capturing(self._searched[finding.scenario] or Scenario(), takeovers)
        capture_on(
            self._workspace,
            model,
            session,
            capturing,
            self._environment,
            candidates,
            keep_partial=not is_scripted,
        )

    def takeovers_in(self, session: Session) -> int:
        """A person may hand back and take over again. That is one takeover."""
        drives = session.drives
        taken = (drives[number] for number in session.index["drive"][session.takeovers()])
        return max(1, len({drive.plan.road_id if drive.plan else drive.episode for drive in taken}))

    def gate(self, old: Model, new: Model) -> Judged:
        config = replace(self._judging, roads="dev", report=False)
        found = compared(
            self._runner, [old, new], self._wanted, self._suite, config, _is_futile, _MOST_GATE_DRIVES
        )
        self._unrepeatable = found.unrepeatable
        return _judged(found)

    def clip(self, roads: Sequence[Road], names: Sequence[str]) -> Clip | None:
        same_roads = [road for road in roads if road[0].episode.scenario not in self._unrepeatable]
        for road in clipped_failures(same_roads, 1):
            urls = road_clip(with_both_filmed(self._environment, road), names)
            return Clip(str(road[0].episode), *urls)
        return None

    def final(self, old: Model, new: Model) -> tuple[Judged, Comparison]:
        found = compared(self._runner, [old, new], self._wanted, self._suite, self._judging)
        return _judged(found), found


def _is_futile(pairs: Mapping[str, Sequence[Pair]]) -> bool:
    """A round that shows no gain, or is this hard to settle, is dropped. Trying something else costs less."""
    drives = max(map(len, pairs.values()))
    gained = has_gained(list(map(Failures.of, pairs.values())))
    return drives >= (_MOST_GATE_DRIVES if gained else _DRIVES_TO_SHOW_A_GAIN)


def _judged(comparison: Comparison) -> Judged:
    return Judged(comparison.verdict, comparison.old.outcomes, comparison.new.outcomes)
