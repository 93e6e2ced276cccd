"""Results in words, for the terminal and the report alike."""

from collections.abc import Iterator, Mapping, Sequence

from drivecl.metrics.scores import Outcome, Score, by_lane, by_scenario, by_weather, score
from drivecl.metrics.verdict import Change, Verdict
from drivecl.report.subjects import Evaluation, OpenLoopScore, PilotFigures


def verdict_sentence(verdict: Verdict) -> str:
    gains = f" Better: {_listed(verdict.improvements)}." if verdict.improvements else ""
    if verdict.regressions:
        return f"Regression. Worse: {_listed(verdict.regressions)}.{gains}"
    if verdict.doubts:
        return f"Inconclusive: {len(verdict.doubts)} result(s) got worse, short of significance.{gains}"
    return f"Improved, with no regression found.{gains}" if gains else "No significant change."


def _listed(changes: Sequence[Change]) -> str:
    """A scenario's pooled change speaks for the same change in its weathers."""
    pooled = {(change.where, change.measure) for change in changes if change.weather is None}
    return "; ".join(
        str(change)
        for change in changes
        if not change.weather or (change.where, change.measure) not in pooled
    )


def score_rows(outcomes: Sequence[Outcome]) -> Iterator[tuple[str, bool, Score]]:
    """(title, whether it is a scenario's total, score) for each scenario, then its lanes and weathers."""
    for scenario, drives in by_scenario(outcomes).items():
        yield scenario, True, score(drives)
        for suffix, groups in ((" lane", by_lane(drives)), ("", by_weather(drives))):
            if len(groups) > 1:
                yield from ((f"{name}{suffix}", False, score(group)) for name, group in groups.items())


def score_cells(result: Score) -> dict[str, str]:
    return {
        "failed": f"{result.failed_drives}/{result.drives}",
        "diseng.": str(result.disengagements),
        "d": result.d,
        "p_sm": "-" if result.p_sm is None else f"{result.p_sm:.3f}",
        "autonomy": f"{result.autonomy:.0%}",
    }


def open_loop_headline(model: str, scores: Mapping[str, OpenLoopScore]) -> str:
    errors = (
        f"{one.rmse:.4f} on {session} (always straight: {one.straight_rmse:.4f})"
        for session, one in scores.items()
    )
    return f"Open loop, the steering error of {model} is {'; '.join(errors)}."


def pilot_sentence(drive: PilotFigures) -> str:
    parts = [f"{drive.frames:,} frames" + (f" at {drive.hz:.1f} Hz" if drive.hz else "")]
    if drive.latency_ms:
        parts.append("latency {median:.1f} ms (95%: {p95:.1f}, most: {max:.1f})".format(**drive.latency_ms))
        parts.append(f"{drive.mean_speed_mph:.1f} mph")
    parts.append("no p_sm" if drive.p_sm is None else f"p_sm {drive.p_sm:.3f}")
    parts.append(f"{drive.overrides} manual override(s), {drive.override_s:.1f} s in all")
    if drive.unreadable_frames:
        parts.append(f"{drive.unreadable_frames:,} unreadable frame(s)")
    return f"{'; '.join(parts)}."


def warnings(evaluation: Evaluation) -> Iterator[str]:
    model, outcomes = evaluation.model, evaluation.outcomes
    if note := other_simulator_note(model.name, model.info.simulators, evaluation.simulator):
        yield note
    if seen := sum(outcome.seen for outcome in outcomes):
        yield f"Seen roads: {model.name} trained on {seen} of these {len(outcomes)}."


def other_simulator_note(model: str, learned_on: Sequence[str], simulator: str) -> str | None:
    if set(learned_on) == {simulator}:
        return None
    return (
        f"Another simulator: {model} learned on sim={' and sim='.join(learned_on)}, "
        f"and is driving on sim={simulator}."
    )
