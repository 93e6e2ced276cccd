"""`study gauntlet`: one corner case after another on a fixed memory, driving after every step."""

from collections.abc import Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from drivecl.metrics.estimates import estimate
from drivecl.metrics.scores import Tally
from drivecl.report.study import Cell, Column, Curves, Study, Table, conclusion
from drivecl.research.studies import measures
from drivecl.research.studies.measures import DEFAULT_METHOD, Drives
from drivecl.research.studies.seed_store import TAKEOVERS, SeedStore
from drivecl.research.studies.settings import GauntletConfig
from drivecl.runtime.jobs import run_all
from drivecl.world.scenarios import Scenario


class _Run(NamedTuple):
    steps: list[Drives]  # the base model's first
    images: int
    stored_bytes: int


def gauntlet(studies: Path, config: GauntletConfig, executor: Executor) -> Study:
    stores = [SeedStore(studies, config, seed) for seed in config.all_seeds]
    run_all(executor, {f"seed {one.seed}": partial(_prepare, one, config) for one in stores}, "base models")
    tasks = {
        f"{method}, seed {one.seed}": partial(_run, one, method, config)
        for method, one in product(config.methods, stores)
    }
    finished = iter(run_all(executor, tasks, "retraining and driving"))
    return _findings({method: [next(finished) for _ in stores] for method in config.methods}, config)


def _prepare(store: SeedStore, config: GauntletConfig) -> None:
    store.train_generators()
    store.starts((method, config.budget) for method in config.methods)
    for scenario in config.scenarios:
        store.thorough_correction(scenario)
    _drive(store, store.base(), 0, config)


def _run(store: SeedStore, method: str, config: GauntletConfig) -> _Run:
    (model,), steps = store.starts([(method, config.budget)]), [_drive(store, store.base(), 0, config)]
    for step, scenario in enumerate(config.scenarios, 1):
        model = store.retrained(model, [store.thorough_correction(scenario)])
        steps.append(_drive(store, model, step, config))
    return _Run(steps, *store.stored(model))


def _drive(store: SeedStore, model: str, step: int, config: GauntletConfig) -> Drives:
    def count(learned_at: int) -> int:
        if step == len(config.scenarios):
            return config.drives
        return config.learned_drives if step == 0 or learned_at <= step else config.ahead_drives

    return {
        name: store.drives(model, Scenario(name), count(learned_at), until_failure=True)
        for learned_at, name in enumerate(["normal", *config.scenarios])
    }


def forgetting(steps: Sequence[Drives]) -> float:
    """How far the pass rate has fallen since each scenario but the last was learned, on the same roads."""
    falls = []
    for learned_at, name in enumerate(list(steps[-1])[:-1]):
        then, now = steps[learned_at][name], steps[-1][name]
        falls.append(measures.passing(then[: len(now)]) - measures.passing(now[: len(then)]))
    return float(np.mean(falls))


def _findings(runs: dict[str, list[_Run]], config: GauntletConfig) -> Study:
    rows = [_figures(method, by_seed) for method, by_seed in runs.items()]
    finals = {method: [measures.pooled(run.steps[-1]) for run in by_seed] for method, by_seed in runs.items()}
    differences: list[dict[str, Cell]] = [
        {"method": method, "pass_rate": measures.pass_rate_difference(finals[DEFAULT_METHOD], theirs)}
        for method, theirs in finals.items()
        if method != DEFAULT_METHOD and DEFAULT_METHOD in runs
    ]
    tables = [
        Table(
            "After the last step",
            "Forgetting is the mean fall in a scenario's pass rate since the step that learned it.",
            [
                Column("method", "method"),
                Column("pass_rate", "passed", ".1%"),
                Column("failed_drives", "failed", ","),
                Column("worst_scenario", "worst scenario"),
                Column("worst_pass_rate", "its rate", ".1%"),
                Column("forgetting", "forgetting", "z.1%"),
                Column("memory_frames", "images", ",.0f"),
                Column("stored_bytes", "bytes", ",.0f"),
            ],
            rows,
        ),
        Table(
            f"{DEFAULT_METHOD} minus each other method",
            "Paired by seed.",
            [Column("method", "method"), Column("pass_rate", "passed", "+z.1%")],
            differences,
        ),
    ]
    return Study(
        "gauntlet",
        f"{len(config.scenarios)} corner case(s) in a row, each from {TAKEOVERS} scripted takeovers by day, "
        f"with a memory of {config.budget:.2%}. At the end each method drives the same {config.drives} "
        f"{config.roads} roads per scenario, for each of {config.seeds} seed(s).",
        rows,
        [one for one in tables if one.rows],
        [_curves(runs)],
        [
            drive
            for method, by_seed in runs.items()
            for seed, run in zip(config.all_seeds, by_seed, strict=True)
            for step, drives in enumerate(run.steps)
            for drive in measures.drive_rows(drives, method=method, seed=seed, step=step)
        ],
        differences,
        conclusion(DEFAULT_METHOD, "drives passed", differences, "pass_rate"),
        {method: _matrix(method, by_seed) for method, by_seed in runs.items()},
    )


def _passing(runs: Sequence[_Run], step: int) -> dict[str, float]:
    return {
        name: measures.passing([tally for run in runs for tally in run.steps[step][name]])
        for name, tallies in runs[0].steps[step].items()
        if tallies
    }


def _figures(method: str, runs: Sequence[_Run]) -> dict[str, Cell]:
    finals = [measures.pooled(run.steps[-1]) for run in runs]
    worst, worst_rate = min(_passing(runs, -1).items(), key=lambda item: item[1])
    return {
        "method": method,
        "pass_rate": measures.pass_rate(finals),
        "drives": sum(map(len, finals)),
        "failed_drives": sum(map(measures.failed, finals)),
        "worst_scenario": worst,
        "worst_pass_rate": worst_rate,
        "forgetting": estimate([forgetting(run.steps) for run in runs], -1, 1),
        "memory_frames": float(np.mean([run.images for run in runs])),
        "stored_bytes": float(np.mean([run.stored_bytes for run in runs])),
    }


def _matrix(method: str, runs: Sequence[_Run]) -> Table:
    names = list(runs[0].steps[-1])
    return Table(
        f"Step by step: {method}",
        "The share of drives that pass, over all seeds. Scenarios that are yet to be learned are faint.",
        [Column("learned", "after learning"), *(Column(name, name, ".0%") for name in names)],
        [
            {"learned": learned, **dict.fromkeys(names), **_passing(runs, step)}
            for step, learned in enumerate(names)
        ],
    )


def _curves(runs: dict[str, list[_Run]]) -> Curves:
    def learned_so_far(run: _Run, step: int) -> list[Tally]:
        return measures.pooled(dict(list(run.steps[step].items())[: step + 1]))

    points = {
        method: {
            name: measures.pass_rate([learned_so_far(run, step) for run in by_seed])
            for step, name in enumerate(by_seed[0].steps[-1])
        }
        for method, by_seed in runs.items()
    }
    return Curves("share passed, of the scenarios learned so far", "after learning", points)
