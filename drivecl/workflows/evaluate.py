"""`evaluate` and `compare` in closed loop: the model drives, and the judge watches."""

from collections.abc import Sequence
from concurrent.futures import Executor
from contextlib import closing
from itertools import groupby
from typing import TYPE_CHECKING

from drivecl.jobs import IN_TURN
from drivecl.learning.pilotnet import PilotNet
from drivecl.metrics.scores import Outcome
from drivecl.metrics.verdict import closed_loop_verdict
from drivecl.progress import progress_bar
from drivecl.report.subjects import Comparison, Evaluation
from drivecl.sim.drive import Drive
from drivecl.sim.simulator import Pilot, Simulator, open_simulator
from drivecl.store.model import Model
from drivecl.store.workspace import Workspace
from drivecl.workflows.drive_log import DriveLog
from drivecl.workflows.drives import cached_drives, drive_all
from drivecl.workflows.rigs import camera_of
from drivecl.workflows.settings import EvaluateConfig
from drivecl.world.course import DrivePlan, plan_drives
from drivecl.world.scenarios import Scenario

if TYPE_CHECKING:
    from drivecl.workflows.watch import Watcher


def evaluate(
    workspace: Workspace,
    name: str,
    config: EvaluateConfig,
    executor: Executor = IN_TURN,
    *,
    watch: bool = False,
) -> Evaluation:
    model = workspace.model(name)
    if not watch:
        return _evaluate_together(workspace, [model], config, executor)[0]
    from drivecl.workflows.watch import Watcher

    camera, network = camera_of(model), PilotNet.load(model)
    with (
        closing(Watcher(config.window_px)) as watcher,
        closing(open_simulator(config.sim, camera)) as simulator,
    ):
        outcomes = _watched_first(watcher, simulator, network.predict, _plans([model], config), model)
    return Evaluation(model, simulator.name, outcomes)


def compare(
    workspace: Workspace, old_name: str, new_name: str, config: EvaluateConfig, executor: Executor = IN_TURN
) -> Comparison:
    old, new = _evaluate_together(
        workspace, [workspace.model(old_name), workspace.model(new_name)], config, executor
    )
    return Comparison(old, new, closed_loop_verdict(old.outcomes, new.outcomes))


def _evaluate_together(
    workspace: Workspace, models: Sequence[Model], config: EvaluateConfig, executor: Executor
) -> list[Evaluation]:
    for model in models:  # the second is refused before the first has driven
        camera_of(model)
        model.weights()
    plans, evaluations = _plans(models, config), []
    if config.sim.name == "builtin":
        return [
            Evaluation(model, "builtin", cached_drives(model, plans, workspace.cache, executor))
            for model in models
        ]
    # Models with one camera share a simulator, so that Unity's Play button is pressed once.
    for camera, sharing in groupby(models, camera_of):
        with closing(open_simulator(config.sim, camera)) as simulator:
            for model in sharing:
                outcomes = _drive_shown(simulator, PilotNet.load(model).predict, plans, model)
                evaluations.append(Evaluation(model, simulator.name, outcomes))
    return evaluations


def _plans(models: Sequence[Model], config: EvaluateConfig) -> list[DrivePlan]:
    return [
        plan
        for scenario in ([config.scenario] if config.scenario else scenarios_met(models))
        for plan in plan_drives(
            scenario, config.drives, config.weather, config.lane, config.roads, config.seed
        )
    ]


def scenarios_met(models: Sequence[Model]) -> list[Scenario]:
    """Each scenario at the speed and latency that it was last met at, and otherwise as usual."""
    met = [scenario for model in models for note in model.info.sessions for scenario in note.scenarios]
    latest = {scenario.name: scenario for scenario in met}
    latest.setdefault("construction", met[0])
    return [Scenario(name, last.speed_mps, latency_s=last.latency_s) for name, last in latest.items()]


def _watched_first(
    watcher: "Watcher", simulator: Simulator, pilot: Pilot, plans: Sequence[DrivePlan], model: Model
) -> list[Outcome]:
    """Show the scenarios in turn for as long as the window is open, and drive the rest unseen."""
    outcomes: dict[int, Outcome] = {}
    for position in sorted(range(len(plans)), key=lambda position: plans[position].number):
        if not watcher.open:
            break
        log = DriveLog(Drive(simulator, 0, plans[position]))
        watcher.watch(simulator, pilot, log, f"{model.name}, drive {len(outcomes) + 1} of {len(plans)}")
        outcomes[position] = log.outcome(model.info.roads)
    watcher.close()
    rest = [position for position in range(len(plans)) if position not in outcomes]
    unseen = _drive_shown(simulator, pilot, [plans[position] for position in rest], model)
    outcomes.update(zip(rest, unseen, strict=True))
    return [outcomes[position] for position in range(len(plans))]


def _drive_shown(
    simulator: Simulator, pilot: Pilot, plans: Sequence[DrivePlan], model: Model
) -> list[Outcome]:
    with progress_bar(f"{model.name} drives", len(plans)) as advance:
        return drive_all(simulator, pilot, plans, model.info.roads, advance)
