import json
from dataclasses import replace

import numpy as np
import pytest

from drivecl.learning.recovery import Recovery
from drivecl.policies.inputs import Framing
from drivecl.store.calibration import Calibration, CameraFit
from drivecl.store.records import Rig
from drivecl.world.vehicle import FULL_LOCK_RAD, WHEELBASE_M, Car, Pose

MOUNT_M, SPEED_MPS = 1.4, 15.0
RIG = Rig("unnamed", 160, 120, 30, 0, "any", None)
TRUE = Calibration(
    CameraFit(160, 120, 100, 0, 80, 40, 0, 1),
    FULL_LOCK_RAD / WHEELBASE_M * MOUNT_M,
    0,
    0.1,
    SPEED_MPS / MOUNT_M,
    0.1,
    None,
    1,
    60,
)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_labels_bring_a_true_car_back_without_weaving(sign):
    recovery, car, offsets_m = (
        Recovery(replace(TRUE, turn_per_unit=sign * TRUE.turn_per_unit), Framing(RIG)),
        Car(Pose(0, 1, 0), SPEED_MPS),
        [],
    )
    for _ in range(120):
        car = car.step(sign * recovery.label(0, car.pose.y_m / MOUNT_M, car.pose.heading_rad))
        offsets_m.append(car.pose.y_m)
    assert (abs(offsets_m[-1]) < 0.01, min(offsets_m) > -0.1) == (True, True)


def test_a_view_that_shows_the_road_further_left_is_labelled_further_left():
    frame, rng = np.zeros((66, 200, 3), np.uint8), np.random.default_rng(0)
    frame[:, 96:104] = 255
    views, labels = zip(
        *(Recovery(TRUE, Framing(RIG)).vary(frame, 0.1, rng) for _ in range(200)), strict=True
    )
    columns = [np.average(np.arange(200), weights=view[20, :, 0]) for view in views]
    assert np.corrcoef(columns, labels)[0, 1] > 0.95
    assert 0.1 < labels.count(0.1) / 200 < 0.3


def test_no_label_lies_past_the_lock():
    assert Recovery(replace(TRUE, lock=1), Framing(RIG)).label(0.99, -2, -0.3) == 1


@pytest.mark.slow
def test_a_model_takes_its_crop_from_the_calibration_unless_one_was_given(cli, twin_files):
    for name, settings in (("found", []), ("given", ["crop.top_px=7"])):
        cli("import", twin_files("fisheye"), name, *settings)
        cli("train", f"{name}-model", name, "train.updates=1")
    horizon_row = cli("show", "found")["calibration"]["horizon_row"]
    assert horizon_row - 10 < cli("show", "found-model")["rig"]["crop_top_px"] < horizon_row
    assert cli("show", "given-model")["rig"]["crop_top_px"] == 7
    assert "cannot be used" in cli("evaluate", "found-model", "--on", "given", status=2)["error"]


@pytest.mark.slow
def test_the_memory_and_a_short_correction_get_recovery_views_when_the_laps_are_gone(
    cli, workspace, twin_files, monkeypatch
):
    cli("import", twin_files("fisheye"), "laps")
    cli("train", "base", "laps", "train.updates=1")
    calibration, varied, vary = cli("show", "laps")["calibration"], [], Recovery.vary
    cli("remove", "laps", "--yes")
    cli("import", twin_files("fisheye", (5,)), "corner", "only=0-60", "correction=true")
    assert cli("show", "corner")["calibration"] is None
    monkeypatch.setattr(Recovery, "vary", lambda *given: varied.append(1) or vary(*given))
    cli("retrain", "base", "fixed", "corner", "train.updates=2")
    assert len(varied) >= 2 * 16
    stored = json.loads((workspace.model("fixed").folder / "model.json").read_text())["calibrations"]
    assert set(stored) == {drive.origin for drive in workspace.model("fixed").memory().drives}
    assert [one["fit"] for one in stored.values()] == [calibration["fit"]] * 2
    varied.clear()
    cli("retrain", "base", "without", "corner", "train.updates=2", "train.recovery=false")
    assert not varied
