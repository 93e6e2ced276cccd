from pathlib import Path

import numpy as np
import pytest

from drivecl.loop import hunt as hunt_workflow
from drivecl.store.scenario_file import read_scenario_file


@pytest.fixture
def fails_on_right_bends_in_fog(monkeypatch, outcome):
    """In place of driving: a weak spot that 4% of the settings lie in."""

    def drive_job(model, episodes, **_):
        return [
            outcome(plan, plan.weather == "fog" and plan.scenario.ranges["bend_per_km"][0] > 4)
            for plan in (episode.plan for episode in episodes)
        ]

    monkeypatch.setattr("drivecl.driving.runner.drive_job", drive_job)
    monkeypatch.setattr(hunt_workflow, "risk", lambda drive: float(drive.failed))


def test_the_search_finds_a_weak_spot_and_its_files_describe_it(tiny_loop, cli, fails_on_right_bends_in_fog):
    guided, random = (
        cli("hunt", "base", "drives=200", f"search={search}") for search in ("guided", "random")
    )
    assert guided["drives"] == random["drives"] == 200
    assert guided["failed_drives"] >= 3 * random["failed_drives"] > 0
    assert sum(group["failed_drives"] for group in guided["groups"]) == guided["failed_drives"]
    for group in guided["groups"]:
        scenario, weathers, lanes = read_scenario_file(Path(group["file"]))
        assert (scenario.ranges, weathers, lanes) == (group["ranges"], ["fog"], [group["lane"]])
        assert 2.9 < scenario.ranges["bend_per_km"][0] < scenario.ranges["bend_per_km"][1] <= 10
        assert group["failed_drives"] <= group["drives"]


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
    assert np.round([hunt_workflow.risk(drive) for drive in drives], 6).tolist() == [0, 0.8, 1.5]
