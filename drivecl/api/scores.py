"""The results of `evaluate`, `compare` and `demo`, as JSON and as text."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np
from rich.console import RenderableType
from rich.text import Text

from drivecl.api.results import INCONCLUSIVE, WORSE, Result, table
from drivecl.metrics.scores import Outcome, by_lane, by_scenario, by_weather, rms, score
from drivecl.metrics.verdict import Verdict
from drivecl.report.headline import comparison_headline, evaluation_headline, open_loop_comparison_headline
from drivecl.report.subjects import Comparison, Evaluation, OpenLoopScore, with_roles
from drivecl.report.wording import new_failures, score_cells, score_rows, verdict_sentence, warnings

if TYPE_CHECKING:
    from drivecl.loop.demo import DemoResult

_VERDICT_STYLES = {"regression": "bold red", "inconclusive": "bold yellow", "improved": "bold green"}
_EXIT_STATUSES = {"regression": WORSE, "inconclusive": INCONCLUSIVE}
_MAX_FAILURES_SHOWN = 5
_LEGEND = (
    "diseng.: times that a driver would have had to take over. d: H if over 5% of the drives fail, else L.\n"
    "p_sm: the share of half-seconds with shaky steering. autonomy: each takeover costs 6 s."
)
_ARROW = " \N{RIGHTWARDS ARROW} "


def evaluation_result(evaluation: Evaluation, max_failed: float | None) -> Result:
    headline = evaluation_headline(evaluation)
    json = {"headline": headline, **_evaluation_json(evaluation)}
    shown = [*_score_tables([evaluation]), Text(headline, "bold")]
    if max_failed is None:
        return Result(json, shown)
    over = [
        name for name, one in json["scenarios"].items() if one["failed_drives"] / one["drives"] > max_failed
    ]
    said = (
        f"Over max_failed={max_failed:g}: {'; '.join(over)}."
        if over
        else f"Within max_failed={max_failed:g}."
    )
    line = Text(said, "bold red" if over else "bold green")
    return Result({**json, "over_max_failed": over}, [*shown, line], WORSE if over else 0)


def comparison_result(comparison: Comparison) -> Result:
    shown, failures = _score_tables([comparison.old, comparison.new]), new_failures(comparison)
    if failures:
        lines = failures[:_MAX_FAILURES_SHOWN]
        if more := len(failures) - len(lines):
            lines.append(f"and {more} more, which --json lists")
        shown.append(Text("\n  ".join(["New failures:", *lines])))
    json = {
        "new_failures": failures,
        "not_driven": comparison.not_driven,
        "before": _evaluation_json(comparison.old),
        "after": _evaluation_json(comparison.new),
    }
    return _with_verdict(json, shown, comparison.verdict, comparison_headline(comparison))


def demo_result(demo: "DemoResult") -> Result:
    compared = comparison_result(demo.comparison)
    errors = {
        fidelity.weather: dict(
            zip(("frame_error", "cone_error"), fidelity.errors(fidelity.generated), strict=True)
        )
        for fidelity in demo.fidelities
    }
    result = Result({**compared.json, "generated": errors}, compared.shown)
    return result.with_file("animation", demo.animation).with_file("report", demo.report)


def open_loop_result(name: str, scores: Mapping[str, OpenLoopScore], title: str) -> Result:
    sessions = {
        session: {
            "frames": len(one.labels),
            "rmse": one.rmse,
            "straight_rmse": one.straight_rmse,
            "measure": one.measure,
            "bins": [error._asdict() for error in one.bins],
        }
        for session, one in scores.items()
    }
    pooled = {
        "rmse": rms(np.concatenate([one.errors.errors for one in scores.values()])),
        "straight_rmse": rms(np.concatenate([one.labels for one in scores.values()])),
    }
    shown = table(("session, and label", "measure", "frames", "RMSE", "always straight"), text_columns=2)
    for session, one in scores.items():
        cells = session, one.measure, f"{len(one.labels):,}", f"{one.rmse:.4f}", f"{one.straight_rmse:.4f}"
        shown.add_row(*map(Text, cells), style="bold")
        for low, high, frames, *rmses in one.bins:
            shown.add_row(
                f"  {low:+.3f} to {high:+.3f}", "", f"{frames:,}", *(f"{rmse:.4f}" for rmse in rmses)
            )
    unit = next(iter(scores.values())).unit
    heading = Text(f"{title}, open loop: nothing drove. Errors are in {unit}.")
    return Result(
        {"model": name, "open_loop": True, "unit": unit, **pooled, "sessions": sessions}, [heading, shown]
    )


def open_loop_comparison_result(
    names: Sequence[str], scores: Sequence[Mapping[str, OpenLoopScore]], verdict: Verdict
) -> Result:
    old, new = map(open_loop_result, names, scores, with_roles(names))
    sides = {"open_loop": True, "before": old.json, "after": new.json}
    headline = open_loop_comparison_headline(names, scores[1], verdict)
    return _with_verdict(sides, [*old.shown, *new.shown], verdict, headline)


def _with_verdict(
    sides: dict[str, Any], shown: list[RenderableType], verdict: Verdict, headline: str
) -> Result:
    sentence = verdict_sentence(verdict)
    json = {
        "verdict": verdict.word,
        "headline": headline,
        "summary": sentence,
        "regressions": list(map(str, verdict.regressions)),
        "improvements": list(map(str, verdict.improvements)),
        "doubts": verdict.doubts,
        "to_settle": verdict.remedy if verdict.word == "inconclusive" else None,
        "unproven": verdict.unproven,
        **sides,
    }
    lines = [Text(sentence), Text(headline, _VERDICT_STYLES.get(verdict.word, "bold"))]
    return Result(json, [*shown, *lines], _EXIT_STATUSES.get(verdict.word, 0))


def _evaluation_json(evaluation: Evaluation) -> dict[str, Any]:
    def scores(groups: Mapping[str, Sequence[Outcome]]) -> dict[str, Any]:
        return {title: asdict(score(drives)) for title, drives in groups.items()}

    scenarios = {
        scenario: {
            **asdict(score(drives)),
            "settings": asdict(drives[0].plan.scenario) if drives[0].episode.plan else {},
            "weathers": scores(by_weather(drives)),
            "lanes": scores(by_lane(drives)),
        }
        for scenario, drives in by_scenario(evaluation.outcomes).items()
    }
    return {
        "model": evaluation.model.name,
        "simulator": evaluation.simulator,
        "learned_on": evaluation.model.info.simulators,
        "roads": evaluation.outcomes[0].episode.roads,
        "warnings": list(warnings(evaluation)),
        "scenarios": scenarios,
    }


def _score_tables(evaluations: Sequence[Evaluation]) -> list[RenderableType]:
    rows = list(zip(*(score_rows(one.outcomes) for one in evaluations), strict=True))
    shown = table(
        [_ARROW.join(with_roles([one.model.name for one in evaluations])), *score_cells(rows[0][0][2])]
    )
    for row in rows:
        title, total, _ = row[0]
        by_model = (
            [Text(cell, "red" if result.d == "H" else "") for cell in score_cells(result).values()]
            for _, _, result in row
        )
        cells = (Text(_ARROW).join(column) for column in zip(*by_model, strict=True))
        shown.add_row(Text(title if total else f"  {title}"), *cells, style="bold" if total else None)
    return [
        shown,
        Text(_LEGEND, "dim"),
        *(Text(warning, "yellow") for one in evaluations for warning in warnings(one)),
    ]
