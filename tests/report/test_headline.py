from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from drivecl.metrics.pairs import paired
from drivecl.metrics.verdict import fixed_drives_verdict
from drivecl.report.headline import comparison_headline, evaluation_headline
from drivecl.report.subjects import Comparison, Evaluation
from drivecl.world.course import LANES, build_course, plan_drives
from drivecl.world.scenarios import Scenario

PLANS = [
    plan
    for name in ("normal", "construction")
    for plan in plan_drives(Scenario(name), 60, ["day", "evening", "fog"], LANES, "dev", 0)
]


def never(plan):
    return False


def unmerged(plan):
    return plan.scenario.name == "construction" and plan.lane == "left"


def normal_in(weather):
    return lambda plan: plan.scenario.name == "normal" and plan.weather == weather


@pytest.fixture
def evaluation(outcome):
    def build(fails, where=np.argmin, jitter_deg=0):
        """Each failure happens where its road bends least, or most."""

        def drive(plan):
            driven = outcome(plan, fails(plan), jitter_deg * (-1.0) ** np.arange(60))
            if not driven.failed:
                return driven
            headings_rad = build_course(plan).road.centre_line[:, 2]
            station_m = 15 + where(np.abs(headings_rad[15:] - headings_rad[:-15]))
            return replace(driven, stations_m=np.full(60, float(station_m)))

        return Evaluation(SimpleNamespace(name="base"), "builtin", list(map(drive, PLANS)))

    return build


def headline(old, new):
    new = replace(new, model=SimpleNamespace(name="next"))
    return comparison_headline(Comparison(old, new, fixed_drives_verdict(paired(old.outcomes, new.outcomes))))


SHIP, DO_NOT = "Ship next (new) in place of base (old).", "Do not ship next (new) in place of base (old)"
CAN_SHIP = "You can ship next (new) in place of base (old), though no gain is shown."


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (unmerged, never, f"{SHIP} Construction fixed; normal is no worse. No drive of next failed."),
        (
            unmerged,
            lambda plan: unmerged(plan) and plan.weather == "fog" and plan.number < 12,
            f"{SHIP} Construction nearly fixed; normal is no worse. "
            "Where next still fails: 2 of 60 drives in construction (fog 2 of 20).",
        ),
        (
            lambda plan: unmerged(plan) and plan.number < 8,
            never,
            f"{CAN_SHIP} Construction looks better, on too few drives to be sure; normal is no worse. "
            "No drive of next failed.",
        ),
        (
            unmerged,
            unmerged,
            f"{CAN_SHIP} Normal is no worse; construction is no worse. "
            "Where next still fails: 30 of 60 drives in construction.",
        ),
        (
            never,
            unmerged,
            f"{DO_NOT}. Construction got worse, all from the left lane; normal is no worse. "
            "Where next fails: 30 of 60 drives in construction.",
        ),
        (
            unmerged,
            lambda plan: unmerged(plan) and plan.number < 12,
            f"{SHIP} Construction improved; normal is no worse. "
            "Where next still fails: 6 of 60 drives in construction.",
        ),
        (
            unmerged,
            lambda plan: plan.road_id == "dev/normal/0/3",
            f"{DO_NOT} yet. Construction fixed; normal newly fails 1 of 60 drives, "
            "which may be past the margin. Where next fails: 1 of 60 drives in normal (day 1 of 20).",
        ),
    ],
)
def test_the_comparisons_sentences(evaluation, old, new, expected):
    assert headline(evaluation(old), evaluation(new)) == expected


def test_a_regression_names_its_weather_and_its_bends(evaluation):
    old, new = evaluation(unmerged), evaluation(normal_in("evening"), np.argmax)
    assert "Normal got worse in evening, mostly on bends; construction fixed." in headline(old, new)


def test_a_gain_in_one_weather_does_not_hide_a_loss_in_another(evaluation):
    old, new = evaluation(normal_in("fog")), evaluation(normal_in("evening"))
    assert headline(old, new).startswith(f"{DO_NOT}. Normal improved in fog but got worse in evening")


def test_shakier_steering_is_named(evaluation):
    assert "Normal got shakier;" in headline(evaluation(never), evaluation(never, jitter_deg=1))


def test_an_evaluations_sentence_puts_failures_first(evaluation):
    assert evaluation_headline(evaluation(unmerged)) == (
        "base fails construction (30 of 60 drives failed, all from the left lane); "
        "passes normal (0 of 60 drives failed)."
    )
