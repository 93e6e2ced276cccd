"""`evaluate` and `compare`: one model or two, driving or on recordings, and the report of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict

from drivecl.api.call import Call, Run, combined
from drivecl.api.config import CLUSTER_KEY
from drivecl.api.results import Result
from drivecl.api.scores import (
    comparison_result,
    evaluation_result,
    open_loop_comparison_result,
    open_loop_result,
)
from drivecl.arrays import Pixels
from drivecl.errors import InputError
from drivecl.loop.settings import CompareConfig, EvaluateConfig, Scoring
from drivecl.report.subjects import Comparison, Evaluation, Reproduction
from drivecl.store.workspace import Store

# A result, and a function that makes its report. matplotlib is slow to load, so it waits for that call.
_Scored = tuple[Result, Callable[[Mapping[str, Pixels]], str]]


def score(call: Call, names: Sequence[str], on: Sequence[str], *, watch: bool = False) -> Result:
    # A config file may also serve runs that drive, so only the settings given in this call are refused.
    idle = [word for word in call.given if not word.startswith("report=")] + ["--watch"] * watch
    if on and idle:
        raise InputError(f"With --on nothing drives, so {idle[0]} would have no effect. Drop one of the two.")
    command, schema = ("evaluate", EvaluateConfig) if len(names) == 1 else ("compare", CompareConfig)
    runs: list[Run[Scoring]] = call.runs(schema)
    workspace = call.store
    if watch and call.address:
        raise InputError(f"--watch drives on this machine, so {CLUSTER_KEY} would have no effect.")
    for run in runs:
        call.require_reachable(run.config.sim)

    def scored(run: Run[Scoring]) -> Result:
        words = command, *names, *(("--on", *on) if on else run.overrides)
        reproduction = Reproduction(call.command_line(*words), {"on": on} if on else asdict(run.config))
        result, page = (
            _on_recordings(workspace, names, on, reproduction)
            if on
            else _driving(call, names, run.config, reproduction, watch)
        )
        if not run.config.report:
            return result
        from drivecl.loop.reports import save_report

        return result.with_file(
            "report", save_report(workspace, list(map(workspace.model, names)), reproduction, page)
        )

    return combined(runs, map(scored, runs))


def _driving(
    call: Call, names: Sequence[str], config: Scoring, reproduction: Reproduction, watch: bool
) -> _Scored:
    from drivecl.loop.compare import compare
    from drivecl.loop.evaluate import evaluate

    def page(generated: Mapping[str, Pixels]) -> str:
        from drivecl.report.page import driving_report

        return driving_report(scored, reproduction, config.clips, generated)

    scored: Evaluation | Comparison
    with call.threads() as executor:
        if isinstance(config, EvaluateConfig):
            scored = evaluate(call.store, names[0], config, executor, watch=watch)
            return evaluation_result(scored, config.max_failed), page
        assert isinstance(config, CompareConfig)
        scored = compare(call.store, names[0], names[1], config, executor)
        return comparison_result(scored), page


def _on_recordings(
    workspace: Store, names: Sequence[str], on: Sequence[str], reproduction: Reproduction
) -> _Scored:
    from drivecl.loop.open_loop import compare_on, evaluate_on

    def page(generated: Mapping[str, Pixels]) -> str:
        from drivecl.report.page import open_loop_report

        return open_loop_report(list(map(workspace.model, names)), scores, verdict, reproduction, generated)

    if len(names) == 1:
        scores, verdict = [evaluate_on(workspace, names[0], on)], None
        return open_loop_result(names[0], scores[0], names[0]), page
    *scores, verdict = compare_on(workspace, names[0], names[1], on)
    return open_loop_comparison_result(names, scores, verdict), page
