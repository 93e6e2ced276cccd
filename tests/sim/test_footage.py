import math
from dataclasses import replace

import numpy as np
import pytest

from drivecl.driving.footage import footage_of
from drivecl.footage.calibrate import calibrated
from drivecl.metrics.judge import Event
from drivecl.runtime.jobs import INLINE
from drivecl.sim.footage import MARGIN, Footage
from drivecl.world.vehicle import Car, Pose
from twin_files import altered

pytestmark = pytest.mark.slow


def first_drive(footage):
    return footage.start(0, footage.episodes()[0])


def test_the_virtual_car_drifts_as_the_true_one_would(twin_footage):
    footage, mount_m = twin_footage(), 1.4
    drive, true, recorded = first_drive(footage), Car(Pose(0, 0, 0), 15), Car(Pose(0, 0, 0), 15)
    for _ in range(12):
        steering = drive.expert_steering()
        assert drive.step(steering + 0.04) is None
        true, recorded = (
            true.step(steering + 0.04).step(steering + 0.04),
            recorded.step(steering).step(steering),
        )
    _, right_m = recorded.pose.sees(true.pose.x_m, true.pose.y_m)
    assert drive.offset_m * mount_m == pytest.approx(right_m, rel=0.25)


def test_on_a_tight_circle_equal_steering_keeps_to_an_equal_circle(twin_footage):
    """Two circles of one size, a little apart, cross twice a lap."""
    plain = twin_footage()
    camera, radius = replace(plain.calibration.camera, lever=0), 3.0
    calibration = replace(plain.calibration, camera=camera, turn_per_unit=1 / radius, straight=0, delay_s=0)
    plain.timeline.steering[:] = 1
    footage = Footage(plain.timeline, calibration, np.full(len(plain.speeds), 2.0), corridor=2)
    drive, offsets = first_drive(footage), []
    for step in range(140):
        assert drive.step(1 + (step < 3) * 1.5) is None
        offsets.append(drive.offset_m)
    apart = radius * 3 * 1.5 * 2 / footage.hz / radius
    assert (max(offsets), min(offsets)) == pytest.approx((apart, -apart), rel=0.2)
    assert (np.argmin(offsets) - np.argmax(offsets)) / footage.hz == pytest.approx(
        math.pi * radius / 2, rel=0.2
    )


def test_leaving_the_corridor_is_an_event_and_the_car_goes_on_from_the_path(twin_footage):
    footage = twin_footage()
    drive = first_drive(footage)
    while not (event := drive.step(drive.expert_steering() - 0.1)):
        assert abs(drive.offset_m) <= footage.corridor == MARGIN
    assert (event, drive.offset_m < -MARGIN, drive.resume_past_hazard()) == (Event.OFF_PATH, True, True)
    for _ in range(10):
        drive.step(drive.expert_steering())
    assert drive.offset_m == 0


def test_no_steering_turns_the_wheels_past_their_lock(twin_footage):
    plain, offsets = twin_footage(), []
    footage = Footage(plain.timeline, replace(plain.calibration, lock=0.2), plain.speeds)
    for steering in (0.2, 50):
        drive = first_drive(footage)
        for _ in range(4):
            drive.step(steering)
        offsets.append(drive.offset_m)
    assert offsets[0] == offsets[1] > 0


def test_a_wandering_drivers_own_laps_lie_in_the_corridor(recordings, imported, workspace):
    session = imported(recordings / "donkey_two_tracks/track_2")
    footage = footage_of(session, calibrated(session, workspace.cache).calibration, workspace.cache, INLINE)
    offsets = np.abs(footage.laps.offsets())
    assert (offsets <= MARGIN).mean() < 0.85 < 0.9 < (offsets <= footage.corridor).mean()
    # The driver went round about six times.
    assert np.median([len(footage.laps.revisits(place)) for place in range(0, 380, 20)]) in (4, 5, 6)


def test_a_stretch_in_which_the_car_stands_is_not_driven(twin_files, imported, workspace, tmp_path):
    rng, held = np.random.default_rng(0), {}

    def waiting(pixels, number):
        return (
            (held.setdefault(0, pixels) + rng.normal(0, 2, pixels.shape)).clip(0, 255)
            if number < 152
            else pixels
        )

    session = imported(
        altered(twin_files("fisheye", (0, 1, 2, 3, 4)), tmp_path / "a", picture=waiting), leave_out="none"
    )
    footage = footage_of(session, calibrated(session, workspace.cache).calibration, workspace.cache, INLINE)
    assert [episode.number for episode in footage.episodes()] == [1, 2, 3, 4]
