from dataclasses import replace

import numpy as np
import pytest

from drivecl.metrics.judge import Event
from drivecl.metrics.pairs import Pair, paired
from drivecl.metrics.scores import Disengagement, score
from drivecl.metrics.verdict import ROUNDS, drive_until_settled, fixed_drives_verdict
from drivecl.world.course import LANES, plan_drives
from drivecl.world.scenarios import Scenario
from measure_stopping import CASES, CELLS, rates


def pairs(count, broke=(), mended=()):
    return [
        Pair(*CELLS[number % 14], (number in mended, number in broke), (24, 24), (0, 0))
        for number in range(count)
    ]


def test_seven_new_failures_against_none_is_a_regression():
    left = [number for number in range(14) if CELLS[number][1] == "left"]
    verdict = fixed_drives_verdict({"normal": pairs(14), "construction": pairs(14, broke=left)}, 14)
    assert (verdict.word, str(verdict.regressions[0])) == ("regression", "construction: failed drives 0 to 7")


def test_one_new_failure_passes_only_on_enough_drives_even_beside_a_large_gain():
    def verdict(count):
        return fixed_drives_verdict(
            {"normal": pairs(count, [3]), "bend": pairs(count, mended=range(count))}, 14
        )

    assert (verdict(28).word, verdict(28).doubts) == ("inconclusive", ["normal: failed drives 0 to 1"])
    assert "Leave out drives=" in verdict(28).remedy
    assert (verdict(100).word, str(verdict(100).improvements[0])) == (
        "improved",
        "bend: failed drives 100 to 0",
    )


def test_few_drives_pass_only_if_nothing_got_worse_in_any_weather_or_lane():
    assert fixed_drives_verdict({"normal": pairs(13)}, 14).word == "inconclusive"
    verdict = fixed_drives_verdict({"normal": pairs(14)}, 14)
    assert (verdict.word, verdict.unproven) == ("no change", ["normal"])
    assert fixed_drives_verdict({"normal": pairs(14, broke=[0], mended=[1])}, 14).word == "inconclusive"


def settled(**broke):
    asked, counts = [], {}

    def drive(names, count):
        asked.append((list(names), count))
        counts.update(dict.fromkeys(names, count))
        return {name: pairs(own, broke[name]) for name, own in counts.items()}

    return drive_until_settled(list(broke), drive), asked


def test_it_drives_on_only_where_that_is_needed_and_stops_at_a_regression():
    verdict, asked = settled(sound=[], doubtful=[5])
    both = ["sound", "doubtful"]
    assert (verdict.word, asked) == ("no change", [(both, 25), (both, 100), (["doubtful"], 200)])
    verdict, asked = settled(sound=[], broken=range(0, 2000, 2))
    assert (verdict.word, len(asked)) == ("regression", 1)


def test_at_the_ceiling_it_says_how_many_drives_would_settle_it():
    verdict, asked = settled(close=range(22, 9000, 23))
    assert (verdict.word, asked[-1][1]) == ("inconclusive", ROUNDS[-1])
    advised = int(verdict.remedy.split("=")[1].split()[0])
    assert fixed_drives_verdict({"close": pairs(advised, range(22, advised, 23))}).passes


@pytest.mark.slow
@pytest.mark.parametrize(
    ("case", "word", "least", "most"),
    [
        ("both fail 2%", "pass", 0.95, 1),
        ("both fail 20%", "regression", 0, 0.05),
        ("failures from 0% to 5%", "pass", 0, 0.05),
        ("failures from 2% to 7%", "pass", 0, 0.05),
        ("p_sm from 0.05 to 0.15", "pass", 0, 0.05),
        ("p_sm from 0.05 to 0.15", "regression", 0, 0.05),
        ("p_sm from 0.05 to 0.2", "regression", 0.9, 1),
        ("failures from 0% to 10%", "regression", 0.95, 1),
        ("85% of one weather fails", "regression", 0.9, 1),
        ("left lane mended, right lane lost at night", "regression", 0.95, 1),
    ],
)
def test_the_error_rates_hold_although_it_stops_when_it_likes(case, word, least, most):
    assert least <= rates(CASES[case], 200)[0][word] <= most


@pytest.mark.parametrize(
    ("shaky_steps", "word"), [(slice(120, 225), "improved"), (slice(None), "regression")]
)
def test_smoothness_is_not_compared_where_one_model_was_on_its_way_to_a_crash(outcome, shaky_steps, word):
    plans, shaky = plan_drives(Scenario("construction"), 60, ["day"], LANES, "dev", 0), np.zeros(360)
    shaky[shaky_steps] = (np.arange(360) % 2.0)[shaky_steps]
    crash = (Disengagement(180, Event.PROP),)
    old = [replace(outcome(plan, steering_deg=np.zeros(360)), disengagements=crash) for plan in plans]
    new = [outcome(plan, steering_deg=shaky) for plan in plans]
    assert score(new).p_sm - score(old).p_sm > 0.25
    assert fixed_drives_verdict(paired(old, new)).word == word


@pytest.mark.parametrize(("shaky_windows", "word"), [(8, "no change"), (12, "regression")])
def test_the_margin_of_p_sm_is_a_tenth(shaky_windows, word):
    drives = [
        Pair(*CELLS[number % 14], (False, False), (100, 100), (0, shaky_windows + number % 3 - 1))
        for number in range(420)
    ]
    assert fixed_drives_verdict({"normal": drives}, 14).word == word
