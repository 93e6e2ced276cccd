"""Run a classification benchmark: read its data, tune if asked, then every method on every seed."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import cache, partial
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any

from drivecl.errors import DriveclError, require_extra
from drivecl.report.study import Study
from drivecl.research.benchmarks.findings import Outcome, findings
from drivecl.research.benchmarks.settings import BenchmarkConfig, TrafficSignsConfig
from drivecl.research.benchmarks.trials import Row, Trials
from drivecl.research.classification.benchmarks import (
    generative_replay,
    online_stream,
    permuted_mnist,
    traffic_signs,
)
from drivecl.research.classification.datasets.clad import read_clad
from drivecl.research.classification.datasets.gtsrb import read_gtsrb
from drivecl.research.classification.datasets.mnist import read_mnist
from drivecl.research.classification.examples import Dataset
from drivecl.research.classification.networks import Backbone, DivergedError
from drivecl.research.classification.settings import DigitsProtocol, Knobs, SignsProtocol, StreamProtocol
from drivecl.research.classification.trial import Finding, Trial
from drivecl.runtime.jobs import run_all
from drivecl.runtime.paths import expanded
from drivecl.store.workspace import Store

_FIRST_TUNING_SEED = 2**32  # past any that seed= takes
_SWEPT_METHODS = ("random", "balanced", "submodular")


def benchmark(workspace: Store, name: str, config: BenchmarkConfig, executor: Executor) -> Study:
    read, run = _experiment(config.protocol)
    root = expanded(config.data.root) if config.data.root else workspace.data

    @cache
    def trials_on(split: str) -> Trials:
        return Trials(workspace.studies / "benchmarks", run, read(root, split == "validation"))

    trials = trials_on(config.split)
    merits = _merits(executor, trials_on("validation"), config) if config.tune else {}
    best = {method: max(tried, key=tried.__getitem__) for method, tried in merits.items()}
    rows = [
        Row(one, best.get(config.tuned_as(one), config.knobs(one)), config.protocol) for one in config.methods
    ]
    rows += _at_other_budgets(rows, config)
    jobs = {
        _title(row, seed, config): partial(_finding, trials, row, seed)
        for row, seed in product(rows, config.all_seeds)
    }
    finished = iter(run_all(executor, jobs, "trials"))
    return findings(
        name, config, [Outcome(row, [next(finished) for _ in config.all_seeds]) for row in rows], merits
    )


def _experiment(protocol: object) -> tuple[Callable[[Path, bool], Dataset], Callable[[Trial, Any], Finding]]:
    match protocol:
        case DigitsProtocol():
            return read_mnist, generative_replay.run
        case SignsProtocol():
            return read_gtsrb, traffic_signs.run
        case StreamProtocol():
            require_extra("benchmarks", "timm", "pytorch_metric_learning")
            # Its weights are downloaded once, and a wrong name is refused before the images are read.
            Backbone(protocol.backbone, 1, protocol.image_px, protocol.pretrained)
            return read_clad if protocol.stream == "clad" else read_gtsrb, online_stream.run
    return read_mnist, permuted_mnist.run


def _merits(executor: Executor, validation: Trials, config: BenchmarkConfig) -> dict[str, dict[Knobs, float]]:
    seeds = range(_FIRST_TUNING_SEED, _FIRST_TUNING_SEED + config.tuning_seeds)
    candidates = {name: config.METHODS[name].candidates for name in map(config.tuned_as, config.methods)}
    jobs = {
        f"{method} at {knobs.learning_rate:g} and {knobs.strength:g}, tuning seed {number}": partial(
            _merit, validation, Row(method, knobs, config.protocol), seed
        )
        for method, own in candidates.items()
        for knobs, (number, seed) in product(own, enumerate(seeds))
    }
    finished = iter(run_all(executor, jobs, "tuning"))
    return {
        method: {knobs: fmean(next(finished) for _ in seeds) for knobs in own}
        for method, own in candidates.items()
    }


def _merit(validation: Trials, row: Row, seed: int) -> float:
    try:
        return validation.finding(row, seed).merit
    except DivergedError:
        return -math.inf


def _finding(trials: Trials, row: Row, seed: int) -> Finding:
    try:
        return trials.finding(row, seed)
    except DivergedError as error:
        raise DriveclError(
            f"{row.method} diverged on seed {seed}. Lower learning_rate or strength."
        ) from error


def _at_other_budgets(rows: Sequence[Row], config: BenchmarkConfig) -> list[Row]:
    if not isinstance(config, TrafficSignsConfig):
        return []
    return [
        row._replace(protocol=replace(config.protocol, budget=budget))
        for row, budget in product(rows, sorted(set(config.budgets) - {config.protocol.budget}))
        if row.method in _SWEPT_METHODS
    ]


def _title(row: Row, seed: int, config: BenchmarkConfig) -> str:
    budget = "" if row.protocol == config.protocol else f" with {row.protocol.budget} images"
    return f"{row.method}{budget}, seed {seed}"
