import pytest

from drivecl.sim.builtin import BuiltinSimulator
from drivecl.sim.camera import Camera
from drivecl.sim.drive import Drive
from drivecl.world.course import LANES, plan_drives
from drivecl.world.scenarios import SCENARIOS, Scenario


@pytest.mark.parametrize("speed_mps", [5, 15, 25])
@pytest.mark.parametrize("name", SCENARIOS)
def test_the_expert_passes_the_judge_and_ends_in_the_right_place(name, speed_mps):
    simulator = BuiltinSimulator(Camera())
    for plan in plan_drives(Scenario(name, speed_mps), 40, ["day"], LANES, "dev", 0):
        drive = Drive(simulator, 0, plan)
        while not drive.finished:
            assert drive.step(drive.expert_steering()) is None, plan
        stays_left = name == "normal" and plan.lane == "left"
        assert (drive.offset_m < 0) == stays_left


def test_side_views_are_labelled_back_towards_the_lane(course):
    drive = Drive(BuiltinSimulator(Camera()), 0, course("normal").plan)
    left, right = (drive.expert_steering(drive.view(right_m)[1]) for right_m in (-0.5, 0.5))
    assert left > drive.expert_steering() > right
