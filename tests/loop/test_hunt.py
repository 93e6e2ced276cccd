from pathlib import Path

import numpy as np
import pytest

from drivecl.loop.hunt import search
from drivecl.loop.hunt.factors import factors_of
from drivecl.loop.hunt.space import Space
from drivecl.store.scenario_file import read_scenario_file
from drivecl.world.course import LANES
from drivecl.world.scenarios import Scenario
from drivecl.world.weather import WEATHERS


def setting(plan, name):
    return plan.scenario.ranges.get(name, [0])[0]


@pytest.fixture
def planted(monkeypatch, outcome, tiny_loop):
    """In place of driving: a drive fails where its plan meets the rule."""

    def plant(fails):
        def drive_job(model, episodes, **_):
            return [outcome(episode.plan, fails(episode.plan)) for episode in episodes]

        monkeypatch.setattr("drivecl.driving.runner.drive_job", drive_job)
        monkeypatch.setattr(search, "risk", lambda drive: float(drive.failed))

    return plant


@pytest.mark.slow
def test_a_cause_is_a_sentence_and_a_file_that_holds_just_its_drives(cli, planted):
    planted(lambda plan: plan.weather == "glare" and setting(plan, "bend_per_km") > 6)
    found = cli("hunt", "base", "scenario=normal")
    (cause,) = found["causes"]
    assert (
        cause["sentence"] == "fails in glare on right bends under 170 m; the lane and the speed do not matter"
    )
    assert (cause["failed_drives"], cause["drives"], found["drives"]) == (8, 8, 280)
    assert read_scenario_file(Path(cause["file"])) == (
        Scenario(ranges={"bend_per_km": [6, 10]}),
        ["glare"],
        ["left", "right"],
    )
    assert sum(group["failed_drives"] for group in found["groups"]) == found["failed_drives"]
    for group in found["groups"]:
        scenario, weathers, lanes = read_scenario_file(Path(group["file"]))
        assert (scenario.ranges, weathers, lanes) == (group["ranges"], ["glare"], [group["lane"]])
        assert 4.9 < scenario.ranges["bend_per_km"][0] < scenario.ranges["bend_per_km"][1] <= 10


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_weaknesses_that_overlap_are_told_apart_in_any_scenario(cli, planted, seed):
    planted(
        lambda plan: plan.weather == "fog" or setting(plan, "side") < 0 or setting(plan, "bend_per_km") > 8
    )
    named = [cause["matters"] for cause in cli("hunt", "base", "scenario=all", f"seed={seed}")["causes"]]
    for weakness in ({"weather": ["fog"]}, {"side": [[-1, -1]]}, {"bend_per_km": [[8, 10]]}):
        assert any(matters.items() >= weakness.items() and len(matters) == 1 for matters in named), named


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_weaknesses_that_cover_most_drives_are_not_taken_for_one(cli, planted, seed):
    planted(lambda plan: plan.weather == "fog" or plan.lane == "left" or setting(plan, "bend_per_km") > 6)
    causes = cli("hunt", "base", "scenario=normal", "drives=70", f"seed={seed}")["causes"]
    named = sorted((cause["matters"] for cause in causes), key=str)
    assert named == [{"bend_per_km": [[6, 10]]}, {"lane": ["left"]}, {"weather": ["fog"]}]


@pytest.mark.slow
def test_a_wide_weakness_does_not_keep_the_search_from_a_narrow_one(cli, planted):
    def fails(plan):
        return plan.scenario.name == "construction" or (plan.weather, plan.lane) == ("rain", "left")

    planted(fails)
    guided, random = (cli("hunt", "base", "drives=140", f"search={one}") for one in ("guided", "random"))
    assert [(cause["scenario"], cause["matters"]) for cause in guided["causes"]] == [
        ("construction", {}),
        ("normal", {"weather": ["rain"], "lane": ["left"]}),
    ]
    assert guided["failed_drives"] < random["failed_drives"] / 2


@pytest.mark.slow
def test_the_edge_of_a_weakness_is_no_cause_of_its_own(cli, planted):
    planted(lambda plan: setting(plan, "bend_per_km") > (4 if plan.weather == "fog" else 6))
    found = cli("hunt", "base", "scenario=normal")
    assert found["explaining_drives"] > 60  # both were explained
    assert [cause["matters"] for cause in found["causes"]] == [{"bend_per_km": [[6, 10]]}]


def test_a_failure_on_one_road_alone_gets_no_cause_and_is_still_listed(cli, planted):
    planted(lambda plan: plan.number == 3)
    found = cli("hunt", "base", "drives=14")
    assert (found["causes"], len(found["groups"]), found["explaining_drives"]) == ([], 1, 4)
    assert cli("hunt", "base", "drives=14", "causes=0")["explaining_drives"] == 0


@pytest.mark.parametrize(
    ("scenario", "name", "levels", "words"),
    [
        ("normal", "weather", {0, 5}, "by day or at night"),
        ("normal", "weather", {0, 1, 3, 4, 5, 6}, "in every weather but fog"),
        ("normal", "speed_mps", {0}, "at 15 m/s (not 10)"),
        ("normal", "bend_per_km", {0, 1, 2, 3, 4}, "on left bends"),
        ("normal", "bend_per_km", {0, 9}, "on left bends under 120 m or right bends under 120 m"),
        ("normal", "bend_per_km", {4, 5, 6}, "on left bends over 500 m or right bends over 250 m"),
        ("normal", "bend_per_km", {7}, "on right bends over 170 m and under 250 m"),
        ("tunnel", "side", {1}, "on right bends"),
        ("chicane", "side", {0}, "where its side is left"),
        ("chicane", "gap_m", {0, 2}, "with gap_m under 14 or over 16"),
    ],
)
def test_the_levels_that_fail_are_put_into_words(scenario, name, levels, words):
    space = Space([Scenario(scenario)], list(WEATHERS), LANES, "dev", 0)
    (factor,) = (one for one in factors_of(space.scenarios[0], space) if one.name == name)
    assert factor.phrase(levels) == words


@pytest.mark.slow
def test_a_found_failure_can_be_evaluated_and_corrected_and_an_edit_survives(tiny_loop, cli):
    command = "hunt", "base", "scenario=stalled_car", "lane=right", "weather=evening", "drives=16"
    found = cli(*command)
    path = Path(found["groups"][0]["file"])
    scores = cli("evaluate", "base", f"scenario={path}", "drives=2")["scenarios"]["stalled_car"]
    assert (scores["failed_drives"], list(scores["weathers"]), list(scores["lanes"])) == (
        2,
        ["evening"],
        ["right"],
    )
    assert cli("capture", "base", "found", f"scenario={path}", "side_views_every=0")["weathers"] == [
        "evening"
    ]
    assert tiny_loop.session("found").drives[0].plan.scenario == read_scenario_file(path).scenario

    path.write_text("scenario: tunnel")
    assert cli(*command) == found
    assert path.read_text() == "scenario: tunnel"


def test_a_near_miss_counts_for_more_than_a_clean_drive(course, outcome):
    drives = [outcome(course("normal").plan, failed) for failed in (False, False, True)]
    for drive, offset_m in zip(drives, (-1.8, -1.0, -1.8), strict=True):
        drive.offsets_m[:] = offset_m
    assert np.round([search.risk(drive) for drive in drives], 6).tolist() == [0, 0.8, 1.5]
