"""`compare` in closed loop: two models drive the same episodes, until there is a verdict."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace

from drivecl.driving.film import filmed_again
from drivecl.driving.runner import Runner
from drivecl.learning.lineage import environments_met, suite
from drivecl.loop.settings import CompareConfig
from drivecl.metrics.pairs import Pair, paired
from drivecl.metrics.scores import Outcome
from drivecl.metrics.verdict import ROUNDS, drive_until_settled, fixed_drives_verdict
from drivecl.report.failures import Road, clipped_failures
from drivecl.report.subjects import Comparison, Evaluation
from drivecl.runtime.jobs import INLINE
from drivecl.runtime.progress import notice
from drivecl.sim.environment import Environment
from drivecl.sim.probes import repeats
from drivecl.store.model import Model
from drivecl.store.workspace import Store
from drivecl.world.course import LANES
from drivecl.world.scenarios import Scenario, described
from drivecl.world.weather import WEATHERS


def compare(
    workspace: Store, old_name: str, new_name: str, config: CompareConfig, executor: Executor = INLINE
) -> Comparison:
    models = [workspace.model(old_name), workspace.model(new_name)]
    with Runner(config.sim, workspace.cache, executor) as runner:
        whole_suite = suite(workspace, models)
        return compared(runner, models, config.scenarios or whole_suite, whole_suite, config)


def compared(
    runner: Runner,
    models: Sequence[Model],
    wanted: Sequence[Scenario],
    whole_suite: Sequence[Scenario],
    config: CompareConfig,
    is_futile: Callable[[Mapping[str, Sequence[Pair]]], bool] = lambda pairs: False,
    most_drives: int = ROUNDS[-1],
) -> Comparison:
    """`is_futile` may end the driving before the verdict is settled, and must by `most_drives`."""
    for model in models:  # a second model that cannot drive is refused before the first has driven
        environment = runner.environment(model)
        model.weights()
    scenarios = environment.scenarios(wanted)
    unrepeatable = [title for title in scenarios if not repeats(environment, title)]
    driven: list[list[Outcome]] = [[], []]

    def drive_up_to(titles: Sequence[str], count: int) -> dict[str, list[Pair]]:
        done = sum(outcome.episode.scenario == titles[0] for outcome in driven[0])
        if done:
            notice(f"  Not settled after {done} drives: {'; '.join(titles)}. Driving on to {count}.")
        episodes = [
            episode
            for title in titles
            for episode in environment.episodes(config.request(scenarios[title], count), title)[done:]
        ]
        for model, outcomes in zip(models, driven, strict=True):
            outcomes += runner.outcomes(model, episodes)
            outcomes.sort(key=lambda outcome: list(scenarios).index(outcome.episode.scenario))
        return paired(*driven, unrepeatable=unrepeatable)

    if config.drives is None:
        notice(f"  Driving until the verdict is settled, up to {most_drives:,} roads per scenario.")
        verdict = drive_until_settled(list(scenarios), drive_up_to, is_futile)
    else:
        offered = environment.episodes(config.request(next(iter(scenarios.values())), ROUNDS[1]))
        # Equal weights drive alike in every weather, so no drive that is left out could differ.
        cells = 1 if models[0].steers_as(models[1]) else len({(one.weather, one.lane) for one in offered})
        verdict = fixed_drives_verdict(drive_up_to(list(scenarios), config.drives), cells)
    roads: list[Road] = list(zip(*driven, strict=True))
    clipped = clipped_failures(roads, config.clips if config.report else 0)
    shown = [old.episode for old, _ in clipped if old.episode.scenario not in unrepeatable]
    roads = [with_both_filmed(environment, road) if road[0].episode in shown else road for road in roads]
    old, new = (
        Evaluation(model, environment.name, [road[side] for road in roads])
        for side, model in enumerate(models)
    )
    not_driven = [
        *_not_driven(whole_suite, wanted, config),
        *(one for one in environments_met(models) if one not in scenarios),
    ]
    return Comparison(old, new, verdict, not_driven, unrepeatable)


def with_both_filmed(environment: Environment, road: Road) -> Road:
    """Only failures are filmed as they happen. A clip shows the other model at the same place."""
    failed = next(drive for drive in road if drive.failed)
    if not failed.film:
        return road
    step = failed.disengagements[0].step
    return tuple(drive if drive.failed else filmed_again(environment, drive, step) for drive in road)


def _not_driven(
    whole_suite: Sequence[Scenario], wanted: Sequence[Scenario], config: CompareConfig
) -> list[str]:
    """The scenarios, weathers and lanes that the settings leave out."""
    chosen = [replace(scenario, length_m=None) for scenario in wanted]
    return [
        *(
            described(scenario, Scenario(scenario.name))
            for scenario in whole_suite
            if replace(scenario, length_m=None) not in chosen
        ),
        *(weather for weather in WEATHERS if weather not in config.weather),
        *(f"the {lane} lane" for lane in LANES if lane not in config.lane),
    ]
