"""The rounds' decisions, against a ground whose verdicts are given, and the real grounds' roads."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from drivecl.learning.settings import RetrainSettings
from drivecl.loop.hunt.space import pinned
from drivecl.loop.improve.command import improvement
from drivecl.loop.improve.course_search import lead_of, most_instructive
from drivecl.loop.improve.ground import Judged
from drivecl.loop.improve.planning import takeovers_for_each
from drivecl.loop.settings import ImproveConfig
from drivecl.metrics.evidence import FAILED_DRIVES, Change
from drivecl.metrics.verdict import Verdict
from drivecl.report.rounds import Finding
from drivecl.runtime.jobs import INLINE
from drivecl.store.records import new_uid
from drivecl.world.corner_cases import CORNER_CASES
from drivecl.world.course import DrivePlan, build_course
from drivecl.world.scenarios import Scenario
from keyboard_driver import KeyboardDriver

WORSE = Verdict(regressions=[Change("normal", FAILED_DRIVES, 0, 9)])
SCENARIOS = "tunnel", "chicane", "sharp_bend"


class Given:
    """A model passes the scenarios that it was taught, except `wrong`, whose lesson spoils `normal`."""

    identity = "given"

    def __init__(self, workspace, outcome, wrong=None, final=None):
        self.workspace, self.outcome, self.wrong, self.final_verdict = workspace, outcome, wrong, final

    def taught(self, model):
        return {note.name.rpartition("-")[2] for note in model.info.sessions}

    def drives(self, model):
        passing = self.taught(model) - {self.wrong} | {"normal"}
        plans = (DrivePlan(Scenario(name), "day", "left", "dev", 0, 0) for name in SCENARIOS)
        return [self.outcome(plan, plan.scenario.name not in passing) for plan in plans]

    def search(self, model, seed, leads, taught):
        return [Finding(one.episode.scenario, 1, 1, [], []) for one in self.drives(model) if one.failed]

    def leads(self, drives):
        return []

    def take_over(self, model, finding, takeovers, session):
        source, origin = self.workspace.session("correction"), new_uid()
        with self.workspace.new_session(session, replace(source.info, uid=origin)) as writer:
            writer.add_drive(replace(source.drives[0], origin=origin))
            for frame, encoded in source.read(range(100, 108)):
                writer.add_frame(frame._replace(drive=0, source=None), encoded)

    def takeovers_in(self, session):
        return 2

    def gate(self, old, new):
        return Judged(
            WORSE if self.wrong in self.taught(new) else Verdict(), self.drives(old), self.drives(new)
        )

    def final(self, old, new):
        return replace(self.gate(old, new), verdict=self.final_verdict or Verdict()), None


@pytest.fixture
def improve(tiny_loop, outcome):
    def run(wrong=None, final=None, **settings):
        config = ImproveConfig(report=False, retrain=RetrainSettings(updates=1), **settings)
        ground = Given(tiny_loop, outcome, wrong, final)
        with improvement(tiny_loop, ground, tiny_loop.model("base"), "best", config, INLINE) as (_, story):
            return story

    return run


def told(story):
    return [
        ([one.scenario for one in own.attempt.lessons], own.attempt.gentle, own.kept) for own in story.rounds
    ]


@pytest.mark.slow
def test_a_harmful_lesson_is_singled_out_and_the_others_are_kept(improve, tiny_loop):
    story = improve(wrong="chicane")
    assert told(story) == [
        (list(SCENARIOS), False, False),
        (["tunnel", "sharp_bend"], False, True),
        (["chicane"], True, False),
    ]
    assert [one.takeovers for one in story.rounds] == [6, 0, 0]
    assert list(story.unfixed) == ["chicane"]
    assert "normal: failed drives 0 to 9" in story.unfixed["chicane"]
    assert not any("chicane" in note.name for note in tiny_loop.model("best").info.sessions)


@pytest.mark.slow
@pytest.mark.parametrize("takeovers", [30, 6])
def test_a_round_that_helps_but_does_not_pass_is_built_on_while_takeovers_are_left(
    improve, tiny_loop, monkeypatch, takeovers
):
    gate, search, verdicts, judged_against = Given.gate, Given.search, iter([Verdict(doubts=["shaky"])]), []

    def doubted_once(self, old, new):
        judged_against.append(old.name)
        return replace(gate(self, old, new), verdict=next(verdicts, Verdict()))

    def shaky_too(self, model, *rest):
        return search(self, model, *rest) or [Finding("tunnel", 0, 1, [], [])] * model.name.endswith("-1")

    monkeypatch.setattr(Given, "gate", doubted_once)
    monkeypatch.setattr(Given, "search", shaky_too)
    second = (["tunnel"], False, True) if takeovers == 30 else (list(SCENARIOS), True, True)
    assert told(improve(takeovers=takeovers)) == [(list(SCENARIOS), False, False), second]
    assert set(judged_against) == {"base"}
    assert len(tiny_loop.model("best").info.lineage) == (3 if takeovers == 30 else 2)


def test_a_doubt_about_smoothness_leads_to_the_weather_that_got_shakier(outcome):
    plans = [DrivePlan(Scenario(), weather, "left", "dev", 0, 0) for weather in ("day", "fog", "rain")]
    old = [outcome(plan) for plan in plans]
    new = [outcome(plan, steering_deg=np.arange(60) % 2 * (plan.weather == "fog") * 1.0) for plan in plans]
    assert [one.plan for one in Judged(Verdict(doubts=["x"], unproven=["normal"]), old, new).setbacks] == [
        plans[1]
    ]
    assert Judged(Verdict(), old, new).setbacks == []


@pytest.mark.slow
@pytest.mark.parametrize("verdict", [WORSE, Verdict(doubts=["unsettled"])])
def test_a_model_that_does_not_pass_the_last_verdict_is_not_handed_back(improve, tiny_loop, verdict):
    story = improve(final=verdict)
    (candidate,) = set(tiny_loop.model_names()) - {"base"}
    assert candidate != "best"
    assert candidate in story.outcome


@pytest.mark.slow
@pytest.mark.parametrize(
    ("budget", "rounds", "unfixed"),
    [({"rounds": 1}, 1, SCENARIOS), ({"takeovers": 2}, 1, SCENARIOS[1:]), ({"minutes": 0.01}, 0, SCENARIOS)],
)
def test_each_budget_ends_it_and_what_is_left_is_named(improve, monkeypatch, budget, rounds, unfixed):
    clock_s = iter(range(0, 10_000, 60))
    monkeypatch.setattr("drivecl.loop.improve.rounds.monotonic", lambda: next(clock_s))
    story = improve(wrong="chicane", **budget)
    assert (len(story.rounds), tuple(story.unfixed)) == (rounds, unfixed)
    assert f"{next(iter(budget))}=" in story.ending


def test_a_pass_within_the_margins_is_not_kept_unless_fewer_drives_fail(course, outcome):
    def judged(old, new):
        return Judged(Verdict(), *([outcome(course().plan, one) for one in side] for side in (old, new)))

    assert judged([True, True], [True, False]).is_worth_keeping
    assert judged([False, False], [False, False]).is_worth_keeping
    assert not judged([False, False], [True, False]).is_worth_keeping
    assert not judged([False, True], [True, False]).is_worth_keeping


def test_no_round_has_more_takeovers_than_are_left():
    assert takeovers_for_each([9] * 8, 30, 30) == [2] * 8
    assert takeovers_for_each([18, 1, 0], 30, 14) == [6, 2, 2]
    assert takeovers_for_each([4, 3, 2, 1], 30, 5) == [2, 2, 1, 0]
    for count in range(1, 12):
        assert all(0 < sum(takeovers_for_each([1] * count, 40, left)) <= left for left in range(1, 40))


def test_takeovers_show_a_hazard_from_the_lane_that_did_not_fail_too(outcome):
    def drive(lane, weather, failed):
        return outcome(DrivePlan(pinned(Scenario("tunnel"), {"side": 1}), weather, lane, "dev", 0, 0), failed)

    drives = [drive("right", "day", False), *(drive("left", one, True) for one in ("fog", "fog", "rain"))]
    assert [
        (one.plan.lane, one.plan.weather) for one in most_instructive(drives, lambda one: one.failed)[:3]
    ] == [
        ("left", "fog"),
        ("right", "day"),
        ("left", "rain"),
    ]


def test_a_lead_has_the_settings_that_chance_gave_its_drive(course, outcome):
    tunnel = course("tunnel", number=3)
    again = build_course(lead_of(outcome(tunnel.plan, failed=True)))
    assert (again.zone, again.road.centre_line.tolist()) == (tunnel.zone, tunnel.road.centre_line.tolist())


@pytest.mark.slow
def test_a_narrow_search_is_still_judged_on_the_whole_suite_and_a_person_is_asked(stored, cli, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr("drivecl.cockpit.person.Window", KeyboardDriver)
    search = "scenario=right_closure", "weather=day", "lane=right", "search_drives=2", "driver=human"
    small = "rounds=1", "takeovers=1", "retrain.updates=2", "drives=4", "report=false"
    result = cli("improve", "fixed", "best", *search, *small, status=(0, 1, 4))
    (only,) = result["rounds"]
    assert set(only["scenarios"]) >= {"normal", "construction", "right_closure"}
    assert list(result["after"]["scenarios"]["normal"]["lanes"]) == ["left", "right"]
    assert len(result["after"]["scenarios"]["normal"]["weathers"]) > 1
    session = stored.session(only["taught"][0]["session"])
    assert [frame.driver for frame, _ in session.read(session.takeovers())][:1] == ["human"]
    assert {drive.plan.roads for drive in session.drives} == {"recording"}


@pytest.mark.slow
def test_a_round_runs_through_the_unity_bridge(tiny_loop, cli, stand_in):
    small = "rounds=1", "search_drives=1", "takeovers=1", "retrain.updates=2", "drives=1", "report=false"
    words = "scenario=construction", "lane=left", "weather=day", *small
    there = cli(
        "improve", "base", "there", *words, "sim=unity", f"sim.executable={stand_in()}", status=(0, 4)
    )
    (only,) = there["rounds"]
    assert (only["found"][0]["failed_drives"], only["takeovers"], there["after"]["simulator"]) == (
        1,
        1,
        "unity",
    )
    assert {drive.simulator for drive in tiny_loop.session(only["taught"][0]["session"]).drives} == {"unity"}


@pytest.mark.slow
def test_on_footage_it_learns_from_some_stretches_and_is_judged_on_others(
    twin_files, imported, cli, workspace
):
    session = imported(twin_files("plain", (0, 1, 2, 3)))
    cli("train", "base", session.name, "train.updates=1", "train.recovery=false")
    result = cli(
        "improve", "base", "best", "--on", session.name, "rounds=1", "retrain.updates=100", status=(0, 4)
    )
    (only,) = result["rounds"]
    taught = workspace.session(only["taught"][0]["session"])
    learned = np.isin(session.digests, taught.digests)
    assert set(session.index["drive"][learned].tolist()) == {0, 2}
    assert only["scenarios"][session.name]["drives"] == result["after"]["footage"]["drives"] == 1
    assert "Round by round" in Path(result["report"]).read_text()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("base normal", "already exists"),
        ("base best roads=dev", "roads=test"),
        ("base best --on normal scenario=all", "no effect"),
        ("base best seed=1,2", "does not sweep"),
        ("base best human.lead_s=1", "driver=human"),
        ("base best scenario=all scenario.speed_mps=22", "in stalled_car"),
    ],
)
def test_what_cannot_work_is_refused_before_any_search(tiny_loop, cli, words, cause):
    assert cause in cli("improve", *words.split(), status=2)["error"]


@pytest.mark.slow
def test_all_is_every_scenario_where_several_can_be_driven(tiny_loop, cli):
    assert list(cli("evaluate", "base", "scenario=all", "drives=1")["scenarios"]) == list(CORNER_CASES)
    assert "not 'all'" in cli("record", "new", "scenario=all", status=2)["error"]
