"""The result in plain sentences: whether to ship, what changed, and what still fails."""

from collections.abc import Iterator, Mapping, Sequence

from drivecl.metrics.evidence import FAILED_DRIVES, Change
from drivecl.metrics.scores import Outcome, by_scenario, by_weather, score
from drivecl.metrics.verdict import Verdict
from drivecl.report.subjects import Comparison, Evaluation
from drivecl.world.course import build_course

_BEND_PER_M = 1 / 200
_MOSTLY = 0.8
_ENOUGH_TO_GENERALISE, _ENOUGH_TO_LOOK_AT = 5, 50


def evaluation_headline(evaluation: Evaluation) -> str:
    phrases = []
    for scenario, drives in sorted(by_scenario(evaluation.outcomes).items(), key=lambda one: score(one[1]).d):
        failed = [drive for drive in drives if drive.failed]
        counts = f"{len(failed)} of {len(drives)} drives failed{_in_common(failed, drives)}"
        phrases.append(f"{'fails' if score(drives).d == 'H' else 'passes'} {scenario} ({counts})")
    return f"{evaluation.model.name} {'; '.join(phrases)}."


def comparison_headline(comparison: Comparison) -> str:
    before, after = by_scenario(comparison.old.outcomes), by_scenario(comparison.new.outcomes)
    verdict, phrases = comparison.verdict, []
    for scenario in after:
        better, worse = (
            [change for change in changes if change.where == scenario]
            for changes in (verdict.improvements, verdict.regressions)
        )
        proven = scenario not in verdict.unproven
        same_drives = scenario not in comparison.unrepeatable
        said = " but ".join(_changes(before[scenario], after[scenario], better, worse, proven, same_drives))
        usual = "is no worse" if proven else f"has no new failure in {len(after[scenario])} drives"
        phrases.append((not worse, not better, not said, f"{scenario} {said or usual}"))
    changes = "; ".join(phrase for *_, phrase in sorted(phrases, key=lambda one: one[:3]))
    sentences = [
        advice(comparison.names, verdict, ", as far as it was driven" * bool(comparison.not_driven)),
        f"{changes[0].upper()}{changes[1:]}.",
        _what_fails(comparison.new.model.name, after, verdict),
        *[f"Not driven: {'; '.join(comparison.not_driven)}."] * bool(comparison.not_driven),
    ]
    return " ".join(sentences)


def advice(names: Sequence[str], verdict: Verdict, limit: str) -> str:
    old, new = names
    return {
        "regression": f"Do not ship {new} in place of {old}.",
        "inconclusive": f"Do not ship {new} in place of {old} yet.",
        "improved": f"Ship {new} in place of {old}{limit}.",
        "no change": f"You can ship {new} in place of {old}{limit}, though no gain is shown.",
    }[verdict.word]


def _what_fails(name: str, scenarios: Mapping[str, Sequence[Outcome]], verdict: Verdict) -> str:
    phrases = []
    for scenario, drives in scenarios.items():
        if failed := [drive for drive in drives if drive.failed]:
            weathers, failing = by_weather(drives), by_weather(failed)
            counts = ", ".join(f"{one} {len(own)} of {len(weathers[one])}" for one, own in failing.items())
            where = f" ({counts})" if 2 * len(failing) <= len(weathers) else ""
            phrases.append(f"{len(failed)} of {len(drives)} drives in {scenario}{where}")
    if not phrases:
        return f"No drive of {name} failed."
    return f"Where {name} {'still fails' if verdict.passes else 'fails'}: {'; '.join(phrases)}."


def _changes(
    old: Sequence[Outcome],
    new: Sequence[Outcome],
    better: Sequence[Change],
    worse: Sequence[Change],
    proven: bool,
    same_drives: bool,
) -> Iterator[str]:
    broke = [after for before, after in zip(old, new, strict=True) if after.failed and not before.failed]
    result = score(new)
    if mended := [change for change in better if change.measure == FAILED_DRIVES]:
        almost = "nearly " * bool(result.failed_drives)
        yield f"{almost}fixed" if result.d == "L" else f"improved{_weathers(mended)}"
    elif (score(old).d, result.d) == ("H", "L"):
        yield "looks better, on too few drives to be sure"
    elif better:
        yield f"got smoother{_weathers(better)}"
    if failing := [change for change in worse if change.measure == FAILED_DRIVES]:
        yield f"got worse{_weathers_of(broke, new) or _weathers(failing)}{_in_common(broke, new)}"
    elif worse:
        yield f"got shakier{_weathers(worse)}"
    reach = "within the margin" if proven else "which may be past the margin"
    if same_drives and broke and not failing:
        yield f"newly fails {len(broke)} of {len(new)} drives, {reach}"
    elif not same_drives and result.failed_drives and not (failing or mended):
        yield f"fails {result.failed_drives} of {len(new)} drives after {score(old).failed_drives}, {reach}"


def _weathers(changes: Sequence[Change]) -> str:
    """Name the weathers that changed significantly, unless the scenario as a whole did."""
    weathers = [change.weather for change in changes]
    return "" if None in weathers else f" in {' and '.join(dict.fromkeys(map(str, weathers)))}"


def _weathers_of(failed: Sequence[Outcome], drives: Sequence[Outcome]) -> str:
    weathers = by_weather(failed)
    return f" in {' and '.join(weathers)}" if 2 * len(weathers) <= len(by_weather(drives)) else ""


def _in_common(failed: Sequence[Outcome], drives: Sequence[Outcome]) -> str:
    """What sets the failures apart from the other drives, if anything does."""
    if len(failed) < _ENOUGH_TO_GENERALISE:
        return ""
    lanes = {drive.episode.lane for drive in failed}
    if len(lanes) == 1 < len({drive.episode.lane for drive in drives}):
        return f", all from the {lanes.pop()} lane"
    sample = failed[:_ENOUGH_TO_LOOK_AT]
    return ", mostly on bends" if sum(map(_failed_on_a_bend, sample)) >= _MOSTLY * len(sample) else ""


def _failed_on_a_bend(drive: Outcome) -> bool:
    if not drive.episode.plan:
        return False
    road, station_m = build_course(drive.plan).road, drive.stations_m[drive.disengagements[0].step]
    approach_m = drive.plan.scenario.speed_mps  # the last second
    turn_rad = road.pose_at(station_m).heading_rad - road.pose_at(station_m - approach_m).heading_rad
    return abs(turn_rad) / approach_m > _BEND_PER_M
