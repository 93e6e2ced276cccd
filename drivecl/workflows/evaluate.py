"""`evaluate` and `compare` in closed loop: the model drives, and the judge watches."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from drivecl.jobs import IN_TURN
from drivecl.learning.pilotnet import PilotNet
from drivecl.metrics.pairs import Pair, paired
from drivecl.metrics.scores import Outcome
from drivecl.metrics.verdict import ROUNDS, drive_until_settled, fixed_drives_verdict
from drivecl.progress import notice, progress_bar
from drivecl.report.subjects import Comparison, Evaluation
from drivecl.sim.drive import Drive
from drivecl.sim.settings import SimSettings
from drivecl.sim.simulator import Pilot, Simulator, open_simulator
from drivecl.store.model import Model
from drivecl.store.workspace import Workspace
from drivecl.workflows.drive_log import DriveLog
from drivecl.workflows.drives import cached_drives, drive_all
from drivecl.workflows.lineage import suite
from drivecl.workflows.rigs import camera_of
from drivecl.workflows.settings import CompareConfig, EvaluateConfig
from drivecl.world.course import LANES, DrivePlan
from drivecl.world.scenarios import Scenario, described, titled
from drivecl.world.weather import WEATHERS

if TYPE_CHECKING:
    from drivecl.workflows.watch import Watcher

_Driving = Callable[[Model, Sequence[DrivePlan]], list[Outcome]]


def evaluate(
    workspace: Workspace,
    name: str,
    config: EvaluateConfig,
    executor: Executor = IN_TURN,
    *,
    watch: bool = False,
) -> Evaluation:
    model = _able_to_drive(workspace, name)
    scenarios = [config.scenario] if config.scenario else suite(workspace, [model])
    plans = [plan for scenario in scenarios for plan in config.plans(scenario, config.drives)]
    if not watch:
        with _driving(workspace, config.sim, executor) as drive:
            return Evaluation(model, config.sim.name, drive(model, plans))
    from drivecl.workflows.watch import Watcher

    network = PilotNet.load(model)
    with (
        closing(Watcher(config.window_px)) as watcher,
        closing(open_simulator(config.sim, camera_of(model))) as simulator,
    ):
        outcomes = _watched_first(watcher, simulator, network.predict, plans, model)
    return Evaluation(model, simulator.name, outcomes)


def compare(
    workspace: Workspace, old_name: str, new_name: str, config: CompareConfig, executor: Executor = IN_TURN
) -> Comparison:
    models = [_able_to_drive(workspace, name) for name in (old_name, new_name)]
    whole_suite = suite(workspace, models)
    scenarios = titled([config.scenario] if config.scenario else whole_suite)
    driven: list[list[Outcome]] = [[], []]

    def drive_up_to(names: Sequence[str], count: int) -> dict[str, list[Pair]]:
        done = sum(outcome.plan.scenario == scenarios[names[0]] for outcome in driven[0])
        if done:
            notice(f"  Not settled after {done} drives: {'; '.join(names)}. Driving on to {count}.")
        plans = [plan for name in names for plan in config.plans(scenarios[name], count)[done:]]
        for model, outcomes in zip(models, driven, strict=True):
            outcomes += drive(model, plans)
            outcomes.sort(key=lambda outcome: list(scenarios.values()).index(outcome.plan.scenario))
        return paired(*driven)

    with _driving(workspace, config.sim, executor) as drive:
        if config.drives is None:
            notice(f"  Driving until the verdict is settled, up to {ROUNDS[-1]:,} roads per scenario.")
            verdict = drive_until_settled(list(scenarios), drive_up_to)
        else:
            # Equal weights drive alike in every weather, so no drive that is left out could differ.
            cells = 1 if models[0].steers_as(models[1]) else len(config.weather) * len(config.lane)
            verdict = fixed_drives_verdict(drive_up_to(list(scenarios), config.drives), cells)
    old, new = (Evaluation(model, config.sim.name, own) for model, own in zip(models, driven, strict=True))
    return Comparison(old, new, verdict, _not_driven(whole_suite, config))


def _able_to_drive(workspace: Workspace, name: str) -> Model:
    """The second model of a comparison is refused before the first has driven."""
    model = workspace.model(name)
    camera_of(model)
    model.weights()
    return model


def _not_driven(whole_suite: Sequence[Scenario], config: CompareConfig) -> list[str]:
    """What the settings have narrowed away."""
    chosen = [replace(config.scenario, length_m=None)] if config.scenario else whole_suite
    return [
        *(described(scenario, Scenario(scenario.name)) for scenario in whole_suite if scenario not in chosen),
        *(weather for weather in WEATHERS if weather not in config.weather),
        *(f"the {lane} lane" for lane in LANES if lane not in config.lane),
    ]


@contextmanager
def _driving(workspace: Workspace, sim: SimSettings, executor: Executor) -> Iterator[_Driving]:
    """Yield what lets a model drive: jobs, or a simulator that stays open from one call to the next."""
    if sim.name == "builtin":
        yield lambda model, plans: cached_drives(model, plans, workspace.cache, executor)
        return
    simulator: Simulator | None = None

    def drive(model: Model, plans: Sequence[DrivePlan]) -> list[Outcome]:
        nonlocal simulator
        # Models with one camera share a simulator, so that Unity's Play button is pressed once.
        if simulator is None or simulator.camera != camera_of(model):
            stack.close()
            simulator = stack.enter_context(closing(open_simulator(sim, camera_of(model))))
        return _drive_shown(simulator, PilotNet.load(model).predict, plans, model)

    with ExitStack() as stack:
        yield drive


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
