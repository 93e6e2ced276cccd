import numpy as np
import pytest

from drivecl.metrics.verdict import OpenLoopErrors, closed_loop_verdict, open_loop_verdict
from drivecl.world.course import LANES, plan_drives
from drivecl.world.scenarios import Scenario
from drivecl.world.weather import WEATHERS

PLANS = [
    plan
    for name in ("normal", "construction")
    for plan in plan_drives(Scenario(name), 100, list(WEATHERS), LANES, "dev", 0)
]


@pytest.fixture
def model(outcome):
    """Drives of a made-up model, with given chances of failing and of a shaky window."""
    rng = np.random.default_rng(0)

    def drive(fails=lambda plan: 0.0, shaky=0.05):
        return [
            outcome(
                plan,
                rng.random() < fails(plan),
                np.outer(rng.random(24) < shaky, np.arange(15) % 2.0).ravel(),
            )
            for plan in PLANS
        ]

    return drive


def alarm_rate(old, new, trials):
    return np.mean([closed_loop_verdict(old(), new()).word == "regression" for _ in range(trials)])


def test_a_model_against_itself_changes_nothing(model):
    drives = model(lambda plan: 0.2)
    assert closed_loop_verdict(drives, drives).word == "no change"


def test_false_alarms_stay_under_five_percent_even_at_the_p_sm_margin(model):
    assert (
        alarm_rate(lambda: model(lambda plan: 0.2), lambda: model(lambda plan: 0.2, shaky=0.15), 150) <= 0.05
    )


@pytest.mark.parametrize(
    "broken",
    [
        {"fails": lambda plan: 0.15 * (plan.scenario.name == "normal")},
        {"fails": lambda plan: 0.85 * (plan.scenario.name == "normal" and plan.weather == "fog")},
        {"shaky": 0.2},
    ],
    ids=["15% of a scenario", "85% of one weather", "p_sm up by 0.15"],
)
def test_real_regressions_are_caught_nine_times_in_ten(model, broken):
    assert alarm_rate(model, lambda: model(**broken), 40) >= 0.9


def test_one_new_failure_is_inconclusive_and_listed_even_beside_a_large_gain(model):
    old = model(lambda plan: plan.scenario.name == "construction")
    verdict = closed_loop_verdict(old, model(lambda plan: plan is PLANS[3]))
    assert verdict.word == "inconclusive"
    assert verdict.doubts == ["dev/normal/0/3 (shadows, right lane): left its lane"]
    assert str(verdict.improvements[0]) == "construction: failed drives 100 to 0"
    assert closed_loop_verdict(old, model()).word == "improved"


@pytest.mark.parametrize(
    ("factor", "blocks", "word"),
    [(1, 10, "no change"), (2, 10, "regression"), (0.5, 10, "improved"), (2, 1, "inconclusive")],
)
def test_open_loop_counts_blocks_not_frames(factor, blocks, word):
    errors, block = np.random.default_rng(0).normal(size=300), np.arange(300) * blocks // 300
    old, new = ({"lake": OpenLoopErrors(scale * errors, block)} for scale in (1, factor))
    assert open_loop_verdict(old, new).word == word
