import math

import numpy as np
import pytest

from drivecl.world.vehicle import FULL_LOCK_RAD, WHEELBASE_M, Car, Pose


@pytest.mark.parametrize("steering", [-1, -0.1, 0.05, 0.6])
@pytest.mark.parametrize("speed_mps", [5, 15])
def test_steady_steering_follows_the_geometric_circle(steering, speed_mps):
    wheel_rad = steering * FULL_LOCK_RAD
    centre = (-WHEELBASE_M / 2, WHEELBASE_M / math.tan(wheel_rad))
    car = Car(Pose(0, 0, 0), speed_mps, wheel_rad)
    for _ in range(100):
        car = car.step(steering)
        assert math.dist(car.pose[:2], centre) == pytest.approx(math.hypot(*centre), abs=0.01)
    assert np.sign(car.pose.heading_rad) == np.sign(steering)


def test_the_wheel_lags_by_a_tenth_of_a_second_and_stops_at_the_lock():
    car = Car(Pose(0, 0, 0), 15)
    for _ in range(3):
        car = car.step(7.0)
    assert car.wheel_rad == pytest.approx(math.radians(25) * (1 - 1 / math.e))


def test_sees_undoes_moved():
    pose = Pose(3, -2, 0.7)
    assert pose.sees(*pose.moved(5, -1.5)[:2]) == pytest.approx((5, -1.5))
