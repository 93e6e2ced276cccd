"""The demo's report: one HTML file that needs no network."""

from collections.abc import Iterator, Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from drivecl.metrics.fidelity import Fidelity
from drivecl.metrics.scores import Outcome, by_lane, by_scenario
from drivecl.metrics.verdict import Verdict
from drivecl.report.pictures import frame_url, traces_url
from drivecl.report.wording import score_cells, score_rows, verdict_sentence
from drivecl.store.model import Model

_TEMPLATES = Environment(
    loader=PackageLoader("drivecl.report", "."), autoescape=True, undefined=StrictUndefined
)
_MAX_FAILURES_DRAWN = 3


def demo_report(
    old_model: Model,
    new_model: Model,
    old: Sequence[Outcome],
    new: Sequence[Outcome],
    verdict: Verdict,
    fidelities: Sequence[Fidelity],
) -> str:
    before = {outcome.plan.road_id: outcome for outcome in old}
    names = old_model.name, new_model.name
    return _TEMPLATES.get_template("demo.html").render(
        old=old_model,
        new=new_model,
        verdict=verdict,
        sentence=verdict_sentence(verdict),
        rows=[
            (title, total, score_cells(first), score_cells(second))
            for (title, total, first), (_, _, second) in zip(score_rows(old), score_rows(new), strict=True)
        ],
        traces=[
            (outcome, traces_url(before[outcome.plan.road_id], outcome, names)) for outcome in _to_draw(new)
        ],
        weathers=[_weather_row(fidelity) for fidelity in fidelities],
    )


def _to_draw(outcomes: Sequence[Outcome]) -> Iterator[Outcome]:
    """The first drive of each scenario and lane, however it went, and then the first few failures."""
    firsts = [
        drives[0] for scenario in by_scenario(outcomes).values() for drives in by_lane(scenario).values()
    ]
    yield from firsts
    drawn = {outcome.plan.road_id for outcome in firsts}
    yield from [one for one in outcomes if one.failed and one.plan.road_id not in drawn][:_MAX_FAILURES_DRAWN]


def _weather_row(fidelity: Fidelity) -> dict[str, object]:
    shown = int(fidelity.cone_pixels.sum(axis=(1, 2)).argmax())
    return {
        "name": fidelity.weather,
        "frames": [
            frame_url(frames[shown]) for frames in (fidelity.originals, fidelity.generated, fidelity.truths)
        ],
        "before": fidelity.errors(fidelity.originals),
        "after": fidelity.errors(fidelity.generated),
    }
