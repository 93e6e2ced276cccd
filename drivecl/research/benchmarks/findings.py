"""From a benchmark's trials to its tables and curves."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import NamedTuple

from drivecl.metrics.estimates import Estimate, estimate
from drivecl.report.study import Cell, Column, Curves, Study, Table, conclusion
from drivecl.research.benchmarks.settings import BenchmarkConfig
from drivecl.research.benchmarks.trials import Row
from drivecl.research.classification.settings import Knobs
from drivecl.research.classification.trial import Finding
from drivecl.research.studies.measures import difference


class Outcome(NamedTuple):
    row: Row
    by_seed: list[Finding]

    def scores(self, key: str = "accuracy") -> list[float]:
        return [finding.scores[key] for finding in self.by_seed]


class _Wording(NamedTuple):
    note: str  # formatted with the protocol
    headline: str
    x_label: str
    champion: str = "submodular"  # the paper's method, which every other is paired with
    curve: str | None = None  # what the curves show, where it is not the headline


_PERMUTED = (
    "{sessions} sessions of MNIST, each of {examples:,} digits and {updates:,} updates, with {budget:,} "
    "kept. Every session after the first shuffles the pixels."
)
_WORDINGS = {
    "permuted_mnist": _Wording(_PERMUTED, "first session", "sessions learned"),
    "ewc_replay": _Wording(_PERMUTED, "first session", "sessions learned", "ewc_submodular"),
    "generative_replay": _Wording(
        "Digits 0 and 1, then 2 and 3, for {updates:,} updates each. A subset gets the generator's bytes.",
        "digits 0 and 1",
        "updates on digits 2 and 3",
    ),
    "traffic_signs": _Wording(
        "GTSRB's first 40 classes, then {updates:,} updates on the last three, with {budget:,} images kept.",
        "old classes",
        "images kept",
    ),
    "online_stream": _Wording(
        "One pass over the {stream} stream, with {backbone} at {image_px} px and a memory of {capacity:,}. "
        "AMCA is the classes' mean accuracy, averaged over the segments' ends.",
        "AMCA",
        "segments learned",
        "uncertainty",
        "mean class accuracy",
    ),
}
_METHOD = Column("method", "method")
_KNOBS = [Column(key, key.replace("_", " "), "g") for key in Knobs._fields]
_SCORES = (
    Column("all_accuracy", "all sessions", ".2%"),
    Column("new_accuracy", "new classes", ".2%"),
    Column("last_accuracy", "at the end", ".2%"),
    Column("memory_frames", "images", ",.0f"),
    Column("stored_bytes", "bytes", ",.0f"),
    Column("cpu_s", "CPU s", ".1f"),
)


def findings(
    name: str,
    config: BenchmarkConfig,
    outcomes: Sequence[Outcome],
    merits: Mapping[str, Mapping[Knobs, float]],
) -> Study:
    wording = _WORDINGS[name]
    main = {one.row.method: one for one in outcomes if one.row.protocol == config.protocol}
    rows = [_figures(one) for one in main.values()]
    differences: list[dict[str, Cell]] = [
        {"method": method, "accuracy": difference(main[wording.champion].scores(), one.scores())}
        for method, one in main.items()
        if method != wording.champion and wording.champion in main
    ]
    headline = Column("accuracy", wording.headline, ".2%")
    curves = Curves(wording.curve or wording.headline, wording.x_label, _points(outcomes))
    places = list(next(iter(curves.points.values()), ()))
    tables = [
        Table(
            "At the end",
            "",
            [_METHOD, headline, *(one for one in _SCORES if one.key in rows[0]), *_KNOBS],
            rows,
        ),
        Table(
            f"{wording.champion} minus each other method",
            "Paired by seed.",
            [_METHOD, headline._replace(form="+z.2%")],
            differences,
        ),
        Table(
            f"By {wording.x_label}",
            f"{curves.title.capitalize()}.",
            [_METHOD, *(Column(place, place, ".2%") for place in places)],
            [{"method": method, **points} for method, points in curves.points.items()],
        ),
        Table(
            "Tuning",
            "On validation images and other seeds. The highest merit wins; a candidate without one diverged.",
            [_METHOD, *_KNOBS, Column("merit", "merit", ".4f")],
            [
                {"method": method, **_knobs(knobs), "merit": merit if math.isfinite(merit) else None}
                for method, tried in merits.items()
                for knobs, merit in tried.items()
            ],
        ),
    ]
    trials = [
        {"method": row.method, "seed": seed, **_knobs(row.knobs), **asdict(row.protocol), **finding.scores}
        for row, by_seed in outcomes
        for seed, finding in zip(config.all_seeds, by_seed, strict=True)
    ]
    return Study(
        name,
        f"{wording.note.format(**asdict(config.protocol))} "
        f"Scored on {config.split} images, over {config.seeds} seed(s).",
        rows,
        [one for one in tables if one.rows],
        [curves] if curves.points else [],
        trials,
        differences,
        conclusion(wording.champion, wording.headline, differences, "accuracy"),
        headline="accuracy",
        unit="trials",
    )


def _knobs(knobs: Knobs) -> dict[str, Cell]:
    return {key: value or None for key, value in knobs._asdict().items()}


def _figures(outcome: Outcome) -> dict[str, Cell]:
    figures: dict[str, Cell] = {"method": outcome.row.method}
    for key in outcome.by_seed[0].scores:
        scores = outcome.scores(key)
        figures[key] = estimate(scores, 0, 1) if key.endswith("accuracy") else estimate(scores).mean
    return figures | _knobs(outcome.row.knobs)


def _points(outcomes: Sequence[Outcome]) -> dict[str, dict[str, Estimate]]:
    """Each method's own curve. Where trials have none, the curve is over a method's budgets."""
    points: dict[str, dict[str, Estimate]] = {}
    for one in outcomes:
        own = points.setdefault(one.row.method, {})
        for stage in one.by_seed[0].curve:
            own[stage] = estimate([finding.curve[stage] for finding in one.by_seed], 0, 1)
        if not one.by_seed[0].curve:
            own[str(one.row.protocol.budget)] = estimate(one.scores(), 0, 1)
    return {
        method: {place: own[place] for place in sorted(own, key=int)}
        for method, own in points.items()
        if len(own) > 1
    }
