import tracemalloc
import zipfile

import numpy as np
import pytest
from PIL import Image

from drivecl.store.importing import archives
from drivecl.store.importing.importer import import_recording
from drivecl.store.importing.settings import ImportConfig


@pytest.mark.parametrize(
    ("source", "frames", "steering"),
    [
        ("udacity_header_relative", 100, (0.031572, -0.0787459, 0.5784606)),
        ("udacity_windows", 100, (-0.102609, -0.8377869, 0.4069337)),
        ("udacity_mac", 100, (0.055636, -0.5071321, 0.704538)),
        ("udacity_linux", 100, (-0.086598, -0.5134141, 0)),
        ("udacity_lake_large.zip", 2850, (-0.034929, -0.3490566, 0.4056604)),
        ("udacity_jungle_large", 1600, (0.018656, -1, 1)),
        ("donkey_v2_deleted", 298, (0.064472, -1, 1)),
        ("donkey_v2_mixed_mode", 283, (-0.013905, -1, 1)),
        ("donkey_v1_legacy", 250, (-0.414535, -1, 1)),
        ("sully_chen", 101, (1.258911, -2.22, 11.7)),
    ],
)
@pytest.mark.slow
def test_real_recordings(cli, recordings, source, frames, steering):
    imported = cli("import", recordings / source, "real", "leave_out=none")
    assert imported["frames"] == frames
    assert np.allclose([imported["steering"][key] for key in ("mean", "min", "max")], steering, atol=1e-6)


def test_bad_sources_are_refused_and_leave_nothing(cli, workspace, make_tub, tmp_path):
    tub = make_tub(name="data/one")
    Image.new("L", (5000, 8)).save(tub / "images/5_cam_image_array_.jpg")
    (tmp_path / "torn.zip").write_bytes(b"PK\x03\x04")
    (tmp_path / "endless.csv").write_text("\n" + "0," * 20_000)
    (tmp_path / "alone.csv").write_text(f"{'c' * 300}.jpg,l.jpg,r.jpg,0,0,0,0")
    for source, cause in {
        tmp_path / "absent": "does not exist",
        tub / "images": "Its files: 6 .jpg. drivecl looked",
        tub / "images/0_cam_image_array_.jpg": "is one image",
        tmp_path / "torn.zip": "Cannot read the zip",
        tmp_path / "endless.csv": "line 2: it is longer",
        tmp_path / "alone.csv": "None of the images",
        tub: "4096 px",
    }.items():
        assert cause in cli("import", source, "drive", status=2)["error"]
    assert workspace.session_names() == []


@pytest.mark.parametrize(
    ("name", "size_mib", "method", "cause"),
    [
        ("../outside.jpg", 0, zipfile.ZIP_STORED, "leads out"),
        ("images\\..\\..\\outside.jpg", 0, zipfile.ZIP_STORED, "leads out"),
        ("/tmp/outside.jpg", 0, zipfile.ZIP_STORED, "leads out"),
        ("C:outside.jpg", 0, zipfile.ZIP_STORED, "leads out"),
        ("padding", 70, zipfile.ZIP_DEFLATED, "100 times its size"),
        ("images/0_cam_image_array_.jpg", 33, zipfile.ZIP_DEFLATED, "32 MiB"),
        ("padding", 0, zipfile.ZIP_BZIP2, "Deflate"),
    ],
)
def test_a_hostile_zip_is_refused(cli, make_tub, tmp_path, name, size_mib, method, cause):
    tub = make_tub()
    with zipfile.ZipFile(tmp_path / "tub.zip", "w") as archive:
        for path in tub.glob("*.*"):
            archive.write(path, path.name)
        archive.writestr(name, bytes(size_mib << 20), method)
    assert cause in cli("import", tmp_path / "tub.zip", "laps", status=2)["error"]


def test_a_zip_may_have_a_root_entry_and_backslashes_but_not_endless_files(
    cli, make_tub, tmp_path, monkeypatch
):
    tub = make_tub()
    with zipfile.ZipFile(tmp_path / "tub.zip", "w") as archive:
        archive.writestr("/", b"")
        for path in tub.rglob("*.*"):
            archive.writestr("\\".join(path.relative_to(tmp_path).parts), path.read_bytes())
    assert cli("import", tmp_path / "tub.zip", "laps")["frames"] == 6
    monkeypatch.setattr(archives, "MAX_FILES", 5)
    assert "limit of 5 files" in cli("import", tmp_path / "tub.zip", "more", status=2)["error"]


def test_a_record_cannot_name_an_image_outside_its_tub(cli, make_tub, tmp_path):
    Image.new("RGB", (160, 120)).save(tmp_path / "private.jpg")
    changes = {0: {"cam/image_array": "../../private.jpg"}, 1: {"cam/image_array": ".."}}
    assert cli("import", make_tub(changes=changes), "laps")["skipped"] == {"missing image": 2}


@pytest.mark.slow
def test_memory_does_not_grow_with_the_log(workspace, tmp_path):
    def peak_bytes(rows):
        (tmp_path / "data.txt").write_text("".join(f"{number}.jpg 0.5\n" for number in range(rows)))
        tracemalloc.start()
        session = import_recording(
            workspace, tmp_path / "data.txt", f"rows{rows}", ImportConfig(leave_out=[])
        )
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert session.info.skipped == {"missing image": rows - 20}
        return peak

    for number in range(20):
        Image.new("RGB", (32, 32)).save(tmp_path / f"{number}.jpg")
    assert peak_bytes(1000) + 200_000 > peak_bytes(20_000)


def test_a_correction_holds_nothing_out(cli, make_tub):
    tub = make_tub(130)
    assert cli("import", tub, "laps")["held_out_frames"] == pytest.approx(40, abs=1)
    assert cli("import", tub, "corner", "correction=true")["held_out_frames"] == 0


@pytest.mark.slow
def test_the_crop_goes_with_the_model_and_other_cameras_are_refused(cli, workspace, make_tub):
    tub = make_tub()
    cli("import", tub, "laps", "crop.top_px=50", "crop.bottom_px=10")
    cli("train", "base", "laps", "train.updates=2")
    rig = cli("show", "base")["rig"]
    assert (rig["crop_top_px"], rig["crop_bottom_px"]) == (50, 10)
    cli("import", tub, "usual")
    cli("import", tub, "other_car", "crop.top_px=50", "crop.bottom_px=10", "camera=racer")
    assert "less 40 rows at the top" in cli("retrain", "base", "new", "usual", status=2)["error"]
    assert "racer camera" in cli("train", "new", "laps", "other_car", status=2)["error"]
    assert "fewer than 8" in cli("import", tub, "blind", "crop.bottom_px=80", status=2)["error"]
    for command in (["evaluate", "base"], ["hunt", "base"], ["capture", "base", "mine"]):
        assert "cannot drive the simulator's roads" in cli(*command, status=2)["error"]
