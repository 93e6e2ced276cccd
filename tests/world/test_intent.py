import numpy as np
import pytest

from drivecl.world.intent import intended_offsets_m
from drivecl.world.pursuit import along_arc, steering_towards
from drivecl.world.vehicle import Car, Pose

STEPS = np.arange(300)
NEVER = np.zeros(300, bool)


@pytest.mark.parametrize("steering", [-0.3, -0.02, 0.0, 1e-12, 0.15])
def test_held_steering_leads_along_its_arc_and_pursuit_inverts_that(steering):
    start = Pose(3.0, -2.0, 0.7)
    aim = along_arc(start, steering, 12)
    assert steering_towards(start, aim) == pytest.approx(steering, abs=1e-9)
    car = Car(start, 15, np.radians(25 * steering))
    for _ in range(24):
        car = car.step(steering)
    assert car.pose.sees(aim.x_m, aim.y_m)[1] == pytest.approx(0, abs=0.06)


@pytest.mark.parametrize(("lead_s", "ahead"), [(0.8, 48), (0.0, 24)])
def test_labels_aim_at_the_path_moved_earlier_and_start_before_the_takeover(lead_s, ahead):
    aims_m = intended_offsets_m(STEPS / 100, STEPS >= 100, NEVER, lead_s)
    assert np.flatnonzero(~np.isnan(aims_m)).tolist() == list(range(100 - ahead + 3, 300))
    assert aims_m[130:190] == pytest.approx((STEPS[130:190] + ahead) / 100, abs=5e-3)


def test_the_models_part_of_the_path_never_enters_a_label():
    human = (STEPS >= 60) & (STEPS < 120) | (STEPS >= 220)
    offsets_m = np.where(human, np.sin(STEPS / 9), 50.0)
    aims_m = intended_offsets_m(offsets_m, human, NEVER, 0.8)
    assert np.nanmax(np.abs(aims_m)) <= 1
    assert np.isnan(aims_m[120:175]).all()


def test_no_label_aims_across_the_cars_being_put_back():
    offsets_m = np.where(STEPS < 150, -1.8, 1.8)
    assert intended_offsets_m(offsets_m, ~NEVER, STEPS == 150, 0.8) == pytest.approx(offsets_m)
    assert np.isnan(intended_offsets_m(offsets_m, STEPS >= 150, STEPS == 150, 0.8)[:150]).all()


def test_weaving_is_taken_out_of_the_path_but_a_swerve_keeps_its_size():
    weaving_m = 0.5 * np.sin(2 * np.pi * STEPS / 80)
    assert np.abs(intended_offsets_m(weaving_m, ~NEVER, NEVER, 0.4)[60:200]).max() < 0.06
    swerve_m = 3.6 * (np.abs(STEPS - 150) < 35)
    assert intended_offsets_m(swerve_m, ~NEVER, NEVER, 0.4).max() > 3.05
