import math

import numpy as np
import pytest
from PIL import Image

from drivecl.footage.calibrate import calibrated
from drivecl.footage.response import fit_response, lock_of, wheels
from drivecl.footage.speeds import speeds_along
from drivecl.footage.timeline import Timeline
from drivecl.research.studies.settings import TWIN_CAMERAS
from drivecl.sim.twin_cameras import CAMERAS
from drivecl.store.session import Session
from drivecl.world.vehicle import FULL_LOCK_RAD, WHEELBASE_M
from twin_files import altered


@pytest.fixture
def calibrate(imported, workspace):
    return lambda path, name="laps", **settings: calibrated(imported(path, name, **settings), workspace.cache)


def noise(pixels, number):
    return np.random.default_rng(number).integers(256, size=pixels.shape)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", [one if one == "fisheye" else pytest.param(one, marks=pytest.mark.slow) for one in CAMERAS]
)
def test_each_twin_camera_is_found_from_its_pictures(name, twin_files, calibrate):
    assert name in TWIN_CAMERAS
    true, found = CAMERAS[name], calibrate(twin_files(name)).calibration
    camera = found.camera
    assert camera.horizon_row == pytest.approx(true.horizon_row, abs=2)
    assert math.degrees(camera.roll_rad) == pytest.approx(true.roll_deg, abs=2)
    assert (camera.circle_px is not None) == true.fisheye
    body_row = true.height_px * (1 - true.bonnet_share)
    assert camera.body_row == (pytest.approx(body_row - 2, abs=2) if true.bonnet_share else None)
    assert (found.delay_s, found.fit > 0.95) == (pytest.approx(0.085, abs=0.05), True)
    # Gentle turns leave the focal length open. What driving needs does not depend on it.
    true_sideways_per_s2 = 15**2 * FULL_LOCK_RAD / WHEELBASE_M / true.mount_m
    assert found.speed_per_s**2 * found.turn_per_unit == pytest.approx(true_sideways_per_s2, rel=0.25)


@pytest.mark.slow
def test_a_reversed_and_late_log_in_other_units_is_read_as_such(twin_files, calibrate, tmp_path, cli):
    plain = calibrate(twin_files("fisheye")).calibration
    other = calibrate(altered(twin_files("fisheye"), tmp_path / "a", lambda one: -25 * np.roll(one, -3)), "a")
    assert other.calibration.turn_per_unit == pytest.approx(-plain.turn_per_unit / 25, rel=0.1)
    assert other.calibration.delay_s == pytest.approx(plain.delay_s + 3 / 15, abs=0.04)
    assert cli("show", "a")["calibration"]["turn_per_unit"] < 0


@pytest.mark.slow
def test_a_camera_slower_than_its_log_gives_the_same_car(twin_files, calibrate, tmp_path):
    held = {}

    def every_other(pixels, number):
        return held.setdefault(number // 2, pixels)

    plain = calibrate(twin_files("plain")).calibration
    slow = calibrate(altered(twin_files("plain"), tmp_path / "a", picture=every_other), "a").calibration
    assert slow.camera.horizon_row == pytest.approx(plain.camera.horizon_row, abs=2)
    sideways = [one.speed_per_s**2 * one.turn_per_unit for one in (slow, plain)]
    assert sideways[0] == pytest.approx(sideways[1], rel=0.3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("changes", "settings", "said"),
    [
        ({"steering": lambda one: np.random.default_rng(0).permutation(one)}, {}, "hardly explains"),
        ({"steering": lambda one: one[::-1]}, {}, "too few separate turns"),
        ({"steering": lambda one: np.roll(one, 6)}, {}, "out of step"),
        ({"steering": lambda one: 0 * one}, {}, "hardly explains"),
        ({"picture": noise}, {}, "Too little can be followed"),
        ({"picture": lambda pixels, number: 0 * pixels + number % 200}, {}, "Too little can be followed"),
        ({"picture": lambda pixels, number: 0 * pixels}, {}, "Too few of its pictures differ"),
        ({"picture": lambda pixels, number: pixels[::-1, ::-1]}, {}, "no flat ground"),
        ({"picture": lambda pixels, number: pixels[::4, ::4]}, {}, "under 48 pixels"),
        ({}, {"only": "0-100"}, "under 10 s"),
        ({}, {"hz": 2}, "2 frames a second"),
    ],
    ids=[
        "shuffled",
        "another log",
        "early",
        "stuck",
        "noise",
        "blank",
        "black",
        "upside down",
        "tiny",
        "short",
        "slow",
    ],
)
def test_what_cannot_be_trusted_is_refused_with_its_cause(
    changes, settings, said, twin_files, calibrate, tmp_path
):
    found = calibrate(altered(twin_files("fisheye"), tmp_path / "a", **changes), leave_out="none", **settings)
    assert found.calibration is None
    assert said in found.problem


@pytest.mark.slow
def test_a_calibration_is_kept_and_reads_a_bounded_number_of_pictures(
    twin_files, imported, workspace, monkeypatch
):
    session, decoded, decode = imported(twin_files("fisheye")), [], Session.decoded
    monkeypatch.setattr(Session, "decoded", lambda *given: decoded.append(1) or decode(*given))
    assert calibrated(session, workspace.cache) == calibrated(session, workspace.cache)
    assert len(decoded) == 400 < session.frame_count


@pytest.mark.slow
def test_the_speed_is_followed_as_it_changes(twin_files, imported, workspace):
    session = imported(twin_files("plain", speeds_mps=(8, 15, 20)))
    timeline, calibration = Timeline(session), calibrated(session, workspace.cache).calibration
    speeds = np.array([np.median(speeds_along(timeline, calibration, one)) for one in timeline.stretches])
    assert 15 * speeds / speeds[1] == pytest.approx([8, 15, 20], rel=0.12)


def test_a_known_response_is_recovered_beside_a_few_wild_pairs():
    rng, clock_s = np.random.default_rng(0), np.arange(600) / 20
    steering, distances = np.sin(clock_s * 2) * np.sin(clock_s * 0.7), rng.uniform(0.2, 0.5, 600)
    turns_rad = 0.4 * (wheels(clock_s, steering, clock_s, 0.3) - 0.1) * distances + rng.normal(0, 0.003, 600)
    turns_rad[::50] = 0.2
    assert fit_response(clock_s, steering, clock_s, distances, turns_rad)[:3] == pytest.approx(
        (0.4, 0.1, 0.3), abs=0.01
    )


def test_only_a_driver_who_reaches_the_stop_shows_the_lock():
    steering = np.random.default_rng(0).normal(0, 0.5, 1000)
    assert (lock_of(steering), lock_of(steering.clip(-1, 1))) == (None, 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "row"),
    [("udacity_lake_large", 61), ("udacity_jungle_large", 61), ("donkey_sim_generated_track", 44)],
)
def test_the_horizon_of_a_known_camera(path, row, recordings, calibrate):
    assert calibrate(recordings / path).calibration.camera.horizon_row == pytest.approx(row, abs=3)


@pytest.mark.slow
def test_three_tubs_of_one_physical_car_agree(recordings, calibrate):
    tubs = "track_1", "track_2", "track_2_second_drive"
    found = [calibrate(recordings / "donkey_two_tracks" / tub, tub).calibration for tub in tubs]
    assert np.ptp([one.camera.horizon_row for one in found]) < 4
    assert all(0.15 <= one.delay_s <= 0.25 and one.lock == 1 for one in found)


@pytest.mark.slow
def test_a_camera_that_was_tipped_halfway_is_refused(recordings, imported, calibrate, tmp_path):
    tub, rows = (
        imported(recordings / "donkey_two_tracks/track_2_second_drive", "tub"),
        ["image,steering,time_s"],
    )
    (folder := tmp_path / "tipped").mkdir()
    for number, (frame, row) in enumerate(zip(tub.images(range(1000)), tub.index, strict=False)):
        Image.fromarray(frame[16 * (number > 500) :][:104]).save(folder / f"{number}.jpg", quality=95)
        rows.append(f"{number}.jpg,{row['label']},{row['time_s']}")
    (folder / "log.csv").write_text("\n".join(rows))
    assert "horizon changes" in calibrate(folder).problem
