"""`study corner_case`: the paper's Table 2. One correction at roadworks, and each way to keep the rest."""

from collections.abc import Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from drivecl.learning.memory import SELECTORS
from drivecl.loop.settings import CaptureConfig
from drivecl.metrics.estimates import Estimate, estimate
from drivecl.metrics.scores import failure_grade
from drivecl.report.study import Cell, Column, Curves, Study, Table, conclusion
from drivecl.research.studies import measures
from drivecl.research.studies.measures import DEFAULT_METHOD, PREVIOUS, Drives
from drivecl.research.studies.seed_store import SeedStore
from drivecl.research.studies.settings import CornerCaseConfig
from drivecl.runtime.jobs import run_all
from drivecl.world.scenarios import Scenario

_SCENARIOS = ("normal", "construction")
_MEASURES = {"p_sm": measures.p_sm, "steering_rmse_deg": measures.steering_rmse_deg}
_PASS_RATE = Column("pass_rate", "passed", ".1%")
_SMOOTHNESS = [Column(f"{name}_p_sm", f"{name} p_sm", ".3f") for name in _SCENARIOS]
_ERROR = Column("normal_steering_rmse_deg", "normal error, degrees", ".3f")


class _Row(NamedTuple):
    method: str
    budget: float
    augmentation: str = "cyclegan"

    def __str__(self) -> str:
        return f"{self.method}, budget {self.budget:.2%}, {self.augmentation}"


class _Run(NamedTuple):
    drives: Drives
    images: int
    stored_bytes: int


def corner_case(studies: Path, config: CornerCaseConfig, executor: Executor) -> Study:
    rows, stores = _rows(config), [SeedStore(studies, config, seed) for seed in config.all_seeds]
    run_all(executor, {f"seed {one.seed}": partial(_prepare, one, rows) for one in stores}, "base models")
    tasks = {f"{row}, seed {one.seed}": partial(_run, one, row, config) for row, one in product(rows, stores)}
    finished = iter(run_all(executor, tasks, "retraining and driving"))
    return _findings({row: [next(finished) for _ in stores] for row in rows}, config)


def _rows(config: CornerCaseConfig) -> list[_Row]:
    own_budget, *other_budgets = config.budgets
    rows = [_Row(method, own_budget) for method in (PREVIOUS, *config.methods)]
    if DEFAULT_METHOD in config.methods:
        rows += [_Row(DEFAULT_METHOD, own_budget, augmentation) for augmentation in config.augmentations]
    rows += [
        _Row(method, budget) for budget in other_budgets for method in config.methods if method in SELECTORS
    ]
    return list(dict.fromkeys(rows))


def _prepare(store: SeedStore, rows: Sequence[_Row]) -> None:
    store.train_generators()
    store.correction(CaptureConfig(store.seed))
    store.starts(row[:2] for row in rows if row.method != PREVIOUS)


def _run(store: SeedStore, row: _Row, config: CornerCaseConfig) -> _Run:
    model, stored = store.base(), (0, 0)
    if row.method != PREVIOUS:
        (start,) = store.starts([row[:2]])
        model = store.augmented(start, store.correction(CaptureConfig(store.seed)), row.augmentation)
        stored = store.stored(start)
    return _Run({name: store.drives(model, Scenario(name), config.drives) for name in _SCENARIOS}, *stored)


def _findings(runs: dict[_Row, list[_Run]], config: CornerCaseConfig) -> Study:
    figures, own_budget = {row: _figures(row, by_seed) for row, by_seed in runs.items()}, config.budgets[0]
    table = [row for row in runs if row == _Row(row.method, own_budget)]
    budgeted = [row for row in runs if row.method in SELECTORS and row == _Row(*row[:2])]
    ablated = [_Row(DEFAULT_METHOD, own_budget, augmentation) for augmentation in config.augmentations]
    differences = [
        _difference(row, runs[ours], runs[row])
        for row in runs
        if row.method not in (PREVIOUS, DEFAULT_METHOD) and (ours := _Row(DEFAULT_METHOD, row.budget)) in runs
    ]
    method, images = Column("method", "method"), Column("memory_frames", "images kept", ",.0f")
    grades = [Column(f"{name}_d", "d") for name in _SCENARIOS]
    scores = [_SMOOTHNESS[0], grades[0], _SMOOTHNESS[1], grades[1], _ERROR, _PASS_RATE]
    tables = [
        Table(
            "The paper's Table 2",
            "p_sm is the share of half-second windows that are not smooth. d is H if over 5% of drives fail.",
            [method, images, *scores],
            [figures[row] for row in table],
        ),
        Table(
            "Other budgets",
            "The same, with another number of normal frames to replay.",
            [method, images, *scores],
            [figures[row] for row in budgeted if row not in table],
        ),
        Table(
            "What stands in for other weathers",
            f"For {DEFAULT_METHOD}. The last two add copies to the jitter: generated ones, or true renders.",
            [Column("augmentation", "augmentation"), *scores],
            [figures[row] for row in ablated if row in runs],
        ),
        Table(
            f"{DEFAULT_METHOD} minus each other method",
            "Paired by seed, at equal budgets. A p_sm or an error below zero is in its favour.",
            [
                method,
                Column("budget", "budget", ".2%"),
                _PASS_RATE._replace(form="+z.1%"),
                *(one._replace(form="+z.3f") for one in (*_SMOOTHNESS, _ERROR)),
            ],
            differences,
        ),
    ]
    return Study(
        "corner_case",
        "One scripted takeover at roadworks and one pass, by day. Each row then drives the same "
        f"{config.drives} {config.roads} roads per scenario, for each of {config.seeds} seed(s).",
        list(figures.values()),
        [one for one in tables if one.rows],
        [
            _curves(column, {row: figures[row] for row in budgeted})
            for column in (*_SMOOTHNESS, _ERROR)
            if budgeted
        ],
        [
            drive
            for row, by_seed in runs.items()
            for seed, run in zip(config.all_seeds, by_seed, strict=True)
            for drive in measures.drive_rows(run.drives, **_labels(row), seed=seed)
        ],
        differences,
        conclusion(
            DEFAULT_METHOD,
            "drives passed",
            [one for one in differences if one["budget"] in (own_budget, None)],
            "pass_rate",
        ),
    )


def _labels(row: _Row) -> dict[str, Cell]:
    return {
        "method": row.method,
        "budget": row.budget if row.method in SELECTORS else None,
        "augmentation": None if row.method == PREVIOUS else row.augmentation,
    }


def _by_seed(runs: Sequence[_Run]) -> dict[str, list[float]]:
    return {
        f"{scenario}_{name}": [measure(run.drives[scenario]) for run in runs]
        for scenario, (name, measure) in product(_SCENARIOS, _MEASURES.items())
    }


def _figures(row: _Row, runs: Sequence[_Run]) -> dict[str, Cell]:
    figures: dict[str, Cell] = {
        **_labels(row),
        "pass_rate": measures.pass_rate([measures.pooled(run.drives) for run in runs]),
        "memory_frames": float(np.mean([run.images for run in runs])),
        "stored_bytes": float(np.mean([run.stored_bytes for run in runs])),
    }
    for scenario in _SCENARIOS:
        tallies = [tally for run in runs for tally in run.drives[scenario]]
        figures[f"{scenario}_drives"], figures[f"{scenario}_failed"] = len(tallies), measures.failed(tallies)
        figures[f"{scenario}_d"] = failure_grade(measures.failed(tallies), len(tallies))
    for key, values in _by_seed(runs).items():
        figures[key] = estimate(values, 0, 1 if key.endswith("p_sm") else np.inf)
    return figures


def _difference(row: _Row, ours: Sequence[_Run], theirs: Sequence[_Run]) -> dict[str, Cell]:
    others = _by_seed(theirs)
    drives = ([measures.pooled(run.drives) for run in runs] for runs in (ours, theirs))
    return {
        **_labels(row),
        "pass_rate": measures.pass_rate_difference(*drives),
        **{key: measures.difference(values, others[key]) for key, values in _by_seed(ours).items()},
    }


def _curves(column: Column, figures: dict[_Row, dict[str, Cell]]) -> Curves:
    points: dict[str, dict[str, Estimate]] = {}
    for row in sorted(figures, key=lambda row: row.budget):
        value = figures[row][column.key]
        assert isinstance(value, Estimate)
        points.setdefault(row.method, {})[f"{row.budget:.2%}"] = value
    return Curves(column.title, "budget", points)
