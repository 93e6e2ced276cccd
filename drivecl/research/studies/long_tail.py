"""`study long_tail`: a first training with rare situations in it, and what a correction leaves of them."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from drivecl.loop.settings import CaptureConfig, RecordConfig
from drivecl.metrics.scores import Tally
from drivecl.report.study import Cell, Column, Study, Table, conclusion
from drivecl.research.studies import measures
from drivecl.research.studies.measures import DEFAULT_METHOD, PREVIOUS, Drives
from drivecl.research.studies.seed_store import SeedStore
from drivecl.research.studies.settings import LongTailConfig
from drivecl.runtime.jobs import run_all
from drivecl.world.scenarios import Scenario

_CORRECTED = "construction"


class _Run(NamedTuple):
    rare: Drives
    corrected: list[Tally]
    remembered: Counter[str]  # the first memory's images, by scenario


class _Store(SeedStore):
    def __init__(self, studies: Path, config: LongTailConfig, seed: int) -> None:
        super().__init__(studies, config, seed)
        self._rare = [
            RecordConfig(
                seed,
                scenario=Scenario(name),
                weather=config.weather,
                lane=Scenario(name).case.hazard_lanes,
                drives=config.rare_drives,
            )
            for name in config.scenarios
        ]

    def first_sessions(self) -> list[str]:
        return [self.normal(), *map(self.recorded, self._rare)]


def long_tail(studies: Path, config: LongTailConfig, executor: Executor) -> Study:
    stores, methods = (
        [_Store(studies, config, seed) for seed in config.all_seeds],
        [PREVIOUS, *config.methods],
    )
    run_all(executor, {f"seed {one.seed}": partial(_prepare, one) for one in stores}, "base models")
    tasks = {
        f"{method}, seed {one.seed}": partial(_run, one, method, config)
        for method, one in product(methods, stores)
    }
    finished = iter(run_all(executor, tasks, "retraining and driving"))
    return _findings({method: [next(finished) for _ in stores] for method in methods}, config)


def _prepare(store: SeedStore) -> None:
    store.train_generators()
    store.correction(CaptureConfig(store.seed))


def _run(store: SeedStore, method: str, config: LongTailConfig) -> _Run:
    model, remembered = store.base(), Counter[str]()
    if method != PREVIOUS:
        (start,) = store.starts([(method, config.budget)])
        model = store.retrained(start, [store.correction(CaptureConfig(store.seed))])
        if memory := store.workspace.model(start).memory():
            plans = (memory.drives[number].plan for number in memory.index["drive"])
            remembered.update(plan.scenario.name for plan in plans if plan)

    def drives(name: str) -> list[Tally]:
        return store.drives(
            model, Scenario(name), config.drives, lanes=Scenario(name).case.hazard_lanes, until_failure=True
        )

    return _Run({name: drives(name) for name in config.scenarios}, drives(_CORRECTED), remembered)


def _findings(runs: dict[str, list[_Run]], config: LongTailConfig) -> Study:
    rows = [_figures(method, by_seed) for method, by_seed in runs.items()]
    rare = {method: [measures.pooled(run.rare) for run in by_seed] for method, by_seed in runs.items()}
    differences: list[dict[str, Cell]] = [
        {"method": method, "pass_rate": measures.pass_rate_difference(rare[DEFAULT_METHOD], theirs)}
        for method, theirs in rare.items()
        if method not in (PREVIOUS, DEFAULT_METHOD) and DEFAULT_METHOD in runs
    ]
    name = Column("method", "method")
    tables = [
        Table(
            "The rare situations, after a correction at roadworks",
            f"{PREVIOUS} is the model before that correction.",
            [
                name,
                Column("pass_rate", "rare drives passed", ".1%"),
                Column("failed_drives", "failed", ","),
                *(Column(f"{one}_pass_rate", one, ".0%") for one in (*config.scenarios, _CORRECTED)),
            ],
            rows,
        ),
        Table(
            "Images in the memory",
            "The mean over the seeds, by the scenario of the drive that an image came from.",
            [name, *(Column(f"{one}_images", one, ".0f") for one in ("normal", *config.scenarios))],
            rows[1:],
        ),
        Table(
            f"{DEFAULT_METHOD} minus each other method",
            "Paired by seed.",
            [name, Column("pass_rate", "rare drives passed", "+z.1%")],
            differences,
        ),
    ]
    return Study(
        "long_tail",
        f"A first training on {config.record_drives} normal drives and {config.rare_drives} of each rare "
        f"situation, with a memory of {config.budget:.2%}. After one scripted takeover at roadworks, "
        f"each method drives the same {config.drives} {config.roads} roads per scenario, "
        f"for each of {config.seeds} seed(s).",
        rows,
        [one for one in tables if one.rows],
        [],
        [
            drive
            for method, by_seed in runs.items()
            for seed, run in zip(config.all_seeds, by_seed, strict=True)
            for drive in measures.drive_rows(
                {**run.rare, _CORRECTED: run.corrected}, method=method, seed=seed
            )
        ],
        differences,
        conclusion(DEFAULT_METHOD, "rare drives passed", differences, "pass_rate"),
    )


def _figures(method: str, runs: Sequence[_Run]) -> dict[str, Cell]:
    rare = [measures.pooled(run.rare) for run in runs]
    figures: dict[str, Cell] = {
        "method": method,
        "pass_rate": measures.pass_rate(rare),
        "drives": sum(map(len, rare)),
        "failed_drives": sum(map(measures.failed, rare)),
        f"{_CORRECTED}_pass_rate": measures.passing([tally for run in runs for tally in run.corrected]),
    }
    for name in runs[0].rare:
        figures[f"{name}_pass_rate"] = measures.passing([tally for run in runs for tally in run.rare[name]])
    for name in ("normal", *runs[0].rare):
        figures[f"{name}_images"] = float(np.mean([run.remembered[name] for run in runs]))
    return figures
