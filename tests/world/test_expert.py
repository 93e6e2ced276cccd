from dataclasses import replace

import numpy as np
import pytest

from drivecl.sim.builtin import BuiltinSimulator
from drivecl.sim.camera import Camera
from drivecl.sim.course_drive import CourseDrive
from drivecl.world.corner_cases import CORNER_CASES
from drivecl.world.course import LANES, plan_drives
from drivecl.world.scenarios import Scenario


def expert_drive(plan):
    drive = CourseDrive(BuiltinSimulator(Camera()), 0, plan)
    while not drive.finished:
        assert drive.step(drive.expert_steering()) is None, plan
    return drive


@pytest.mark.parametrize(
    ("name", "speed_mps"),
    [(name, speed) for name, case in CORNER_CASES.items() for speed in sorted({5, 15, case.top_speed_mps})],
)
@pytest.mark.slow
def test_the_expert_passes_the_judge_and_ends_in_the_right_place(name, speed_mps):
    for plan in plan_drives(Scenario(name, speed_mps), 40, ["day"], LANES, "dev", 0):
        drive = expert_drive(plan)
        merges = drive.course.zone.merges if drive.course.zone else ()
        assert (drive.offset_m < 0) == ((merges[-1].open_lane if merges else plan.lane) == "left")


@pytest.mark.slow
@pytest.mark.parametrize("name", CORNER_CASES)
def test_the_expert_passes_at_the_limits_of_every_setting(name):
    rng = np.random.default_rng(0)
    for plan in plan_drives(Scenario(name), 24, ["day"], LANES, "dev", 0):
        ends = {key: [setting.limits[rng.integers(2)]] * 2 for key, setting in plan.scenario.settings.items()}
        course = expert_drive(replace(plan, scenario=Scenario(name, ranges=ends))).course
        assert course.end_m + 100 < course.road.length_m


def test_side_views_are_labelled_back_towards_the_lane(course):
    drive = CourseDrive(BuiltinSimulator(Camera()), 0, course("normal").plan)
    left, right = (drive.expert_steering(drive.view(right_m)[1]) for right_m in (-0.5, 0.5))
    assert left > drive.expert_steering() > right
