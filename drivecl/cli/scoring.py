"""`evaluate` and `compare`: one model or two, driving or on recordings, and the report of it."""

import os
import shlex
import subprocess
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from drivecl.arrays import Pixels
from drivecl.cli.config import CLUSTER_KEY
from drivecl.cli.results import Result
from drivecl.cli.running import Place
from drivecl.cli.scores import (
    comparison_result,
    evaluation_result,
    open_loop_comparison_result,
    open_loop_result,
)
from drivecl.cli.sweeps import Run, combined, sweep
from drivecl.errors import InputError
from drivecl.paths import printable
from drivecl.report.subjects import Comparison, Evaluation, Recipe
from drivecl.store.workspace import DEFAULT_ROOT, Workspace
from drivecl.workflows.settings import CompareConfig, EvaluateConfig, Scoring

# A result, and the function that makes its report. Only calling that loads matplotlib.
_Scored = tuple[Result, Callable[[Mapping[str, Pixels]], str]]


def command_line(root: Path, *words: str) -> str:
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return printable(join(["drivecl", *words, *(() if root == DEFAULT_ROOT else ("-w", str(root)))]))


def score(
    root: Path, names: Sequence[str], overrides: Sequence[str], on: Sequence[str], *, watch: bool = False
) -> Result:
    idle = [word for word in overrides if not word.startswith("report=")] + ["--watch"] * watch
    if on and idle:
        raise InputError(f"With --on nothing drives, so {idle[0]} would have no effect. Drop one of the two.")
    place = Place(root, overrides)
    command, schema = ("evaluate", EvaluateConfig) if len(names) == 1 else ("compare", CompareConfig)
    runs: list[Run[Scoring]] = sweep(command, schema, place.overrides)
    workspace = place.workspace
    if watch and place.address:
        raise InputError(f"--watch drives on this machine, so {CLUSTER_KEY} would have no effect.")
    for run in runs:
        place.require_reachable(run.config.sim)

    def scored(run: Run[Scoring]) -> Result:
        words = (
            command,
            *names,
            *run.overrides,
            *(("--on", *on) if on else ()),
        )
        recipe = Recipe(command_line(root, *words), {"on": on} if on else asdict(run.config))
        result, page = (
            _on_recordings(workspace, names, on, recipe)
            if on
            else _driving(place, names, run.config, recipe, watch)
        )
        if not run.config.report:
            return result
        from drivecl.workflows.reports import save_report

        return result.with_file(
            "report", save_report(workspace, list(map(workspace.model, names)), recipe, page)
        )

    return combined(runs, map(scored, runs))


def _driving(place: Place, names: Sequence[str], config: Scoring, recipe: Recipe, watch: bool) -> _Scored:
    from drivecl.workflows.evaluate import compare, evaluate

    def page(generated: Mapping[str, Pixels]) -> str:
        from drivecl.report.page import driving_report

        return driving_report(scored, recipe, config.clips, generated)

    scored: Evaluation | Comparison
    with place.threads() as executor:
        if isinstance(config, EvaluateConfig):
            scored = evaluate(place.workspace, names[0], config, executor, watch=watch)
            return evaluation_result(scored, config.max_failed), page
        assert isinstance(config, CompareConfig)
        scored = compare(place.workspace, names[0], names[1], config, executor)
        return comparison_result(scored), page


def _on_recordings(workspace: Workspace, names: Sequence[str], on: Sequence[str], recipe: Recipe) -> _Scored:
    from drivecl.workflows.open_loop import compare_on, evaluate_on

    def page(generated: Mapping[str, Pixels]) -> str:
        from drivecl.report.page import open_loop_report

        return open_loop_report(list(map(workspace.model, names)), scores, verdict, recipe, generated)

    if len(names) == 1:
        scores, verdict = [evaluate_on(workspace, names[0], on)], None
        return open_loop_result(names[0], scores[0], names[0]), page
    *scores, verdict = compare_on(workspace, names[0], names[1], on)
    return open_loop_comparison_result(names, scores, verdict), page
