"""The result of `--on` in plain sentences."""

from collections.abc import Iterator

from drivecl.driving.footage import Failure, WeakCorner
from drivecl.metrics.scores import score
from drivecl.report import moments
from drivecl.report.headline import advice
from drivecl.report.subjects import OnRecordings, SessionScores
from drivecl.sim.footage import Footage

LEAD_UP_S = 2.0  # a failure's cause lies a little before it
THROTTLE_TITLES = ("session", "mean", "recorded mean", "RMSE", "always the mean")


def recordings_headline(result: OnRecordings) -> str:
    name, sentences = result.models[-1].name, []
    if result.verdict:
        limit = "footage" if result.driven else "recordings"
        sentences.append(advice(result.names, result.verdict, f", as far as {limit} can tell"))
    if result.driven:
        sentences.append(f"{name} {'; '.join(_failed(*one) for one in result.driven.items())}.")
    if errors := [
        f"{one.rmse:.3f} on {session} ({one.measure}; always straight: {one.straight_rmse:.3f})"
        for session, scores in result.sessions.items()
        if not scores.footage
        for one in scores.open_loop[-1:]
    ]:
        where = " on the rest" if result.driven else ""
        sentences.append(f"Nothing drove{where}. The steering error of {name} is {'; '.join(errors)}.")
    return " ".join(sentences)


def why_nothing_drove(result: OnRecordings) -> Iterator[str]:
    for name, scores in result.sessions.items():
        if scores.problem:
            yield f"Nothing drove on {name}. {scores.problem}"


def throttle_rows(result: OnRecordings) -> list[list[str]]:
    """A row for each session, unless no model has a throttle."""

    def cell(figures: list[dict[str, float | None]], key: str) -> str:
        texts = ("none" if one.get(key) is None else f"{one[key]:.3f}" for one in figures)
        return " \N{RIGHTWARDS ARROW} ".join(texts)

    rows = []
    for name, scores in result.sessions.items():
        each = [one.throttle.figures() if one.throttle else {} for one in scores.open_loop]
        if shared := list(filter(None, each))[:1]:
            recorded = cell(shared, "recorded_mean"), cell(shared, "constant_rmse")
            rows.append([name, cell(each, "mean"), recorded[0], cell(each, "rmse"), recorded[1]])
    return rows


def lead_up(footage: Footage, failure: Failure) -> tuple[int, int]:
    """The session's positions of the first frame that leads up to a failure, and of the failure's own."""
    first = failure.frame - min(failure.step, round(LEAD_UP_S * footage.hz))
    return int(footage.timeline.positions[first]), int(footage.timeline.positions[failure.frame])


def where(footage: Footage, failure: Failure) -> str:
    return moments.span(footage.timeline.session, *lead_up(footage, failure))


def how_often(corner: WeakCorner) -> str:
    return (
        f"{len(corner.failures)} of {corner.passes} passes failed"
        if corner.passes > 1
        else "failed on its only pass"
    )


def _failed(name: str, scores: SessionScores) -> str:
    *old, new = map(score, scores.outcomes)
    notes = [f"the old model fails {one.failed_drives}" for one in old]
    if new.seen_drives:
        notes.append(f"{'all' if new.seen_drives == new.drives else new.seen_drives} seen in training")
    return f"fails {new.failed_drives} of {new.drives} drives on {name}" + f" ({'; '.join(notes)})" * bool(
        notes
    )
