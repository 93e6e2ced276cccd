"""The Donkeycar page, from real tubs to the real package's `manage.py`, which drives stored frames."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from drivecl.policies.kinds import load_policy
from owners_models import donkeycar_like

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/donkeycar.md").read_text(encoding="utf-8")
HARDWARE = "CAMERA_TYPE = DRIVE_TRAIN_TYPE = 'MOCK'\nSTOP_SIGN_DETECTOR = True\n"
TAKEOVER, STOP_SIGN = 10, 5

pytestmark = pytest.mark.slow


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture
def drive(tmp_path, monkeypatch):
    """Make `mycar`, and give a function that runs its manage.py. That returns steering and throttle."""
    python = os.environ.get("DRIVECL_DONKEY_PYTHON") or pytest.skip(
        "DRIVECL_DONKEY_PYTHON names no Python with donkeycar"
    )
    monkeypatch.chdir(tmp_path)
    subprocess.run([Path(python).with_name("donkey"), "createcar", "--path", "mycar"], check=True)

    def run(frames, settings, *arguments):
        np.save("frames.npy", frames)
        Path("mycar/myconfig.py").write_text(HARDWARE + settings)
        vehicle = [python, "-P", ROOT / "tests/stand_in/donkey_vehicle.py", "../frames.npy"]
        subprocess.run([*vehicle, *arguments], cwd="mycar", check=True)
        return np.array(json.loads(Path("mycar/driven.json").read_text()))

    return run


def expected(workspace, name, frames):
    controls = np.column_stack(list(load_policy(workspace.model(name)).controls(frames).values()))
    controls[STOP_SIGN, 1], controls[TAKEOVER:] = 0, (0.25, 0.5)
    return controls


def test_from_a_tub_and_a_model_to_an_unmodified_manage_py(drive, cli, workspace, recordings):
    *lines, on_the_car = (line.partition("#")[0].split() for line in "".join(blocks("sh")).splitlines())
    assert len(lines) == 6
    tubs = recordings / "donkey_two_tracks"
    shutil.copytree(tubs / "track_2", "mycar/data", dirs_exist_ok=True)
    shutil.copytree(tubs / "track_2_second_drive", lines[2][2])
    model = donkeycar_like()
    model.get_layer("n_outputs1").bias.assign([2.0])  # a throttle below zero would reverse
    model.save(lines[1][2])
    results = {
        command: cli(command, *arguments, *["train.updates=100"] * (command == "retrain"), status=(0, 1, 4))
        for _, command, *arguments in lines
    }
    assert workspace.session("laps").frame_count == 1598
    before, after = (results["compare"][side]["sessions"]["corner"] for side in ("before", "after"))
    assert after["rmse"] < before["rmse"]

    frames = workspace.session("laps").images(range(0, 280, 14))
    driven = drive(frames, blocks("python")[0], *on_the_car[2:])
    assert driven == pytest.approx(expected(workspace, "fixed", frames), abs=1e-4)
    (new,) = set(Path("mycar/data").glob("tub_*")) - {Path(lines[2][2])}
    recorded = cli("import", new, "takeover", "correction=true")
    assert (recorded["frames"], len(recorded["takeovers"])) == (10, 1)


def test_the_part_leaves_the_stop_sign_its_braking_and_a_joystick_needs_the_pages_settings(
    drive, cli, workspace, recordings
):
    cli("import", recordings / "donkey_v2_deleted", "laps")
    cli("train", "fixed", "laps", "train.updates=30")
    shutil.copy(cli("export", "fixed", "mycar/models/fixed.onnx")["donkeycar_part"], "mycar")
    manage, place = Path("mycar/manage.py"), "    " + re.search("just above `(.*?)`", PAGE)[1]
    manage.write_text(
        manage.read_text().replace(place, re.sub("(?m)^(?=.)", "    ", blocks("python")[1]) + place)
    )

    frames = workspace.session("laps").images(range(0, 200, 10))
    driven = drive(frames, "RECORD_DURING_AI = True", "drive")
    assert driven == pytest.approx(expected(workspace, "fixed", frames).clip(-1, 1), abs=1e-4)
    # The driver's own frames are recorded, but none of the model's that led up to them.
    recorded = cli("import", "mycar/data", "late")
    assert (recorded["frames"], recorded["takeovers"]) == (10, [])
