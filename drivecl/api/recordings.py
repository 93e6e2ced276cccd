"""The results of `evaluate --on` and `compare --on`, as JSON and as text."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from rich.console import RenderableType
from rich.text import Text

from drivecl.api.results import Result, table
from drivecl.api.scores import ARROW, score_tables, with_max_failed, with_verdict
from drivecl.driving.footage import WeakCorner
from drivecl.errors import InputError
from drivecl.metrics.scores import Outcome, rms, score
from drivecl.report.recordings import (
    THROTTLE_TITLES,
    how_often,
    lead_up,
    recordings_headline,
    throttle_rows,
    where,
    why_nothing_drove,
)
from drivecl.report.subjects import OnRecordings, SessionScores
from drivecl.sim.footage import Footage

_FOOTAGE_KEYS = ("drives", "failed_drives", "disengagements", "autonomy", "p_sm", "seen_drives")
_MOST_CORNERS, _MOST_SPANS = 5, 4  # in the terminal


def recordings_result(result: OnRecordings, max_failed: float | None = None) -> Result:
    headline, sides = recordings_headline(result), [_side(result, one) for one in range(len(result.models))]
    shown = [*_error_table(result), *_throttle_table(result), *_drive_tables(result)]
    shown += [Text(sentence, "yellow") for sentence in why_nothing_drove(result)]
    if result.verdict:
        both = {"open_loop": True, "before": sides[0], "after": sides[1]}
        return with_verdict(both, shown, result.verdict, headline)
    scored = Result({"headline": headline, **sides[0]}, [*shown, Text(headline, "bold")])
    if max_failed is not None and (problem := next(why_nothing_drove(result), None)):
        raise InputError(f"max_failed= needs drives. {problem}")
    return with_max_failed(
        scored, {name: one["footage"] for name, one in sides[0]["sessions"].items()}, max_failed
    )


def _side(result: OnRecordings, model: int) -> dict[str, Any]:
    errors = [scores.open_loop[model] for scores in result.sessions.values()]
    return {
        "model": result.models[model].name,
        "open_loop": True,
        "unit": result.models[model].info.rig.steering_unit,
        "rmse": rms(np.concatenate([one.errors.errors for one in errors])),
        "straight_rmse": rms(np.concatenate([one.labels for one in errors])),
        "footage": _footage(result.outcomes(model)),
        "sessions": {name: _session(scores, model) for name, scores in result.sessions.items()},
    }


def _session(scores: SessionScores, model: int) -> dict[str, Any]:
    errors, footage = scores.open_loop[model], scores.footage
    return {
        "frames": len(errors.labels),
        "rmse": errors.rmse,
        "straight_rmse": errors.straight_rmse,
        "measure": errors.measure,
        "throttle": errors.throttle.figures() if errors.throttle else None,
        "bins": [error._asdict() for error in errors.bins],
        "footage": _footage(scores.outcomes[model]) if footage else None,
        "corridor": footage.corridor if footage else None,
        "calibration_problem": scores.problem,
        "weak_corners": [_corner(footage, one) for one in scores.corners[model]] if footage else [],
    }


def _footage(outcomes: Sequence[Outcome]) -> dict[str, Any] | None:
    return (
        {key: value for key, value in asdict(score(outcomes)).items() if key in _FOOTAGE_KEYS}
        if outcomes
        else None
    )


def _corner(footage: Footage, corner: WeakCorner) -> dict[str, Any]:
    failures = []
    for failure in corner.failures:
        first, last = footage.timeline.session.index[list(lead_up(footage, failure))]
        failures.append(
            {
                "where": where(footage, failure),
                "records": None if np.isnan(first["record"]) else [int(first["record"]), int(last["record"])],
                "drive": int(first["drive"]) + 1,
                "times_s": [float(first["time_s"]), float(last["time_s"])],
            }
        )
    return {"passes": corner.passes, "failures": failures}


def _error_table(result: OnRecordings) -> list[RenderableType]:
    shown = table(("session, and label", "measure", "frames", "RMSE", "always straight"), text_columns=2)
    for name, scores in result.sessions.items():
        own = scores.open_loop
        measures = ARROW.join(dict.fromkeys(one.measure for one in own))
        rmses = ARROW.join(f"{one.rmse:.4f}" for one in own)
        cells = name, measures, f"{len(own[0].labels):,}", rmses, f"{own[0].straight_rmse:.4f}"
        shown.add_row(*map(Text, cells), style="bold")
        # Where the models drove, the error of each kind of turn is left to the report.
        for bins in () if scores.footage else zip(*(one.bins for one in own), strict=True):
            low, high, frames, _, straight = bins[0]
            rmses = ARROW.join(f"{one.rmse:.4f}" for one in bins)
            shown.add_row(f"  {low:+.3f} to {high:+.3f}", "", f"{frames:,}", rmses, f"{straight:.4f}")
    unit = result.models[0].info.rig.steering_unit
    return [Text(f"Steering error of {ARROW.join(result.names)} on the recorded frames, in {unit}:"), shown]


def _throttle_table(result: OnRecordings) -> list[RenderableType]:
    if not (rows := throttle_rows(result)):
        return []
    return [Text("\nThrottle, which does not change the speed on footage:"), table(THROTTLE_TITLES, rows)]


def _drive_tables(result: OnRecordings) -> Iterator[RenderableType]:
    if not result.driven:
        return
    yield Text("\nDriving on the footage:")
    yield from score_tables(result.names, [result.outcomes(model) for model in range(len(result.models))])
    for name, scores in result.driven.items():
        if scores.footage and (corners := scores.corners[-1]):
            lines = [f"Weak corners of {result.models[-1].name} on {name}, to drive again:"]
            for corner in corners[:_MOST_CORNERS]:
                spans = [where(scores.footage, one) for one in corner.failures[:_MOST_SPANS]]
                spans += ["..."] * (len(corner.failures) > _MOST_SPANS)
                lines.append(f"{how_often(corner)}: {'; '.join(spans)}")
            if len(corners) > _MOST_CORNERS:
                lines.append(f"and {len(corners) - _MOST_CORNERS} more, which --json and the report list")
            yield Text("\n  ".join(lines))
