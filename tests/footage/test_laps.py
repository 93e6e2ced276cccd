import numpy as np
import pytest

from drivecl.footage.calibrate import calibrated
from drivecl.footage.laps import Laps
from drivecl.footage.timeline import Timeline
from drivecl.footage.views import Viewer
from twin_files import altered

pytestmark = pytest.mark.slow

TWO_LAPS = (0, 1, 2, 0, 1, 2)


def test_a_second_lap_is_found_and_other_roads_are_not(twin_footage):
    footage = twin_footage(TWO_LAPS)
    laps, lap_frames = footage.laps, len(footage.speeds) // 2
    for frame in (40, 220, 400):
        assert laps.revisits(laps.places[frame]) == [pytest.approx(laps.places[frame + lap_frames], abs=3)]


def test_the_ends_of_a_recording_are_not_taken_for_the_places_near_the_laps_joint(twin_footage):
    footage = twin_footage(TWO_LAPS)
    laps, frames = footage.laps, len(footage.speeds)
    for frame in range(frames // 2 - 60, frames // 2 + 60, 3):
        same = laps.places[(frame + frames // 2) % frames]
        assert all(abs(place - same) <= 4 for place in laps.revisits(laps.places[frame]))


def test_roads_that_are_driven_once_have_no_laps(twin_footage):
    assert len(twin_footage().laps.offsets()) == 0


def test_a_lap_that_runs_beside_the_first_is_measured_there(twin_files, imported, workspace, tmp_path):
    source = twin_files("fisheye", TWO_LAPS)
    plain = imported(source)
    calibration, half = calibrated(plain, workspace.cache).calibration, plain.frame_count // 2
    viewer = Viewer(calibration.camera, (160, 120))
    beside = altered(
        source, tmp_path / "a", picture=lambda one, number: viewer.seen_from(one, 0.6 * (number > half), 0)
    )
    timeline = Timeline(imported(beside, "beside"))
    offsets = Laps(timeline, calibration, np.full(plain.frame_count, calibration.speed_per_s)).offsets()
    first, second = np.array_split(offsets, 2)
    assert (np.median(first), np.median(second)) == pytest.approx((0.6, -0.6), abs=0.15)
