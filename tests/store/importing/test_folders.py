"""Folders and archives as people have them, and ranges cut from them."""

import io
import json
import shutil
import tarfile

import pytest

from drivecl.store.importing import archives
from made_up import steering_by_picture, steering_of, write_table


def records(workspace, name="laps"):
    return [frame.record for frame in workspace.session(name).frames()]


def test_tubs_side_by_side_and_inside_a_tub_are_one_session(cli, workspace, make_tub):
    data = make_tub(3, name="data")
    for name, count in (("tub_10_24-01-03", 5), ("tub_2_24-01-02", 4), ("tub_3_24-01-02", 0)):
        make_tub(count, name=f"data/{name}")
    (data / "tub_3_24-01-02/catalog_0.catalog").touch()
    (data / "tub_3_24-01-02/manifest.json").write_text("")
    (data / "zz_latest").symlink_to(data / "tub_10_24-01-03")
    assert cli("import", data, "laps")["read"]["logs"] == ["data", "tub_2_24-01-02", "tub_10_24-01-03"]
    assert workspace.session("laps").index["drive"].tolist() == [0] * 3 + [1] * 4 + [2] * 5


def test_tubs_of_two_cameras_are_refused_by_name(cli, make_tub):
    make_tub(name="data/small")
    error = cli("import", make_tub(name="data/large", size_px=(224, 224)).parent, "laps", status=2)["error"]
    assert "large (Donkeycar camera, 224x224" in error


@pytest.mark.parametrize("last", ["whole", "incomplete", "torn"])
def test_a_tub_that_was_recorded_over_pairs_no_new_image_with_an_old_label(cli, workspace, make_tub, last):
    tub = make_tub(8, per_catalog=10)
    changes = {
        index: {"user/angle": 1, "_timestamp_ms": 1_800_000_000_000 + 50 * index} for index in range(3)
    }
    changes[2]["user/angle"] = None if last == "incomplete" else 1
    again = (make_tub(3, changes, name="again", per_catalog=10) / "catalog_0.catalog").read_text()
    with (tub / "catalog_0.catalog").open("a") as catalog:
        catalog.write(again[:-10] if last == "torn" else again)
    imported = cli("import", tub, "laps")
    assert (imported["skipped"]["image recorded over"], imported["drives"]) == (3, 2)
    labels = workspace.session("laps").index["label"].tolist()
    assert labels == [1] * (3 if last == "whole" else 2) + [-0.2, 0, 0.2, 0.4, 0.6]


def test_a_tub_without_modes_gives_its_steering_throttle_and_speed(cli, workspace, make_tub):
    own = {"user/angle": None, "user/mode": None, "steering": 0.25, "throttle": 0.5, "enc/speed": 1.5}
    manifest = make_tub(changes=dict.fromkeys(range(6), own)) / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"user/angle", "user/mode"', '"steering", "throttle"'))
    cli("import", manifest, "laps")
    frame = workspace.session("laps").frames()[4]
    assert (frame.label, frame.throttle, frame.speed_mps, frame.record) == (0.25, 0.5, 1.5, 4)


def test_a_tub_that_gives_nothing_says_why(cli, make_tub):
    deleted = cli("import", make_tub(deleted=range(6)), "laps", status=2)["error"]
    assert deleted.startswith("All 6 records")
    other = make_tub(
        changes={index: {"user/angle": None, "my/servo": 0.5} for index in range(6)}, name="other"
    )
    error = cli("import", other, "laps", status=2)["error"]
    assert "my/servo. drivecl looked for cam/image_array, and for user/angle" in error
    assert "torn" not in error
    assert cli("import", other, "laps", "columns.steering=my/servo")["steering"]["mean"] == 0.5


def numbered_logs(folder, rows=("{angle}",) * 3):
    for log, row in enumerate(rows):
        numbers = range(100 * log, 100 * log + 12)
        write_table(folder / f"log_{log}.csv", "", f"/pi/{{path}},{row}", f"IMG{log}/{{n}}.jpg", numbers)
    return folder


def test_numbered_logs_are_one_session_and_one_without_images_is_named(cli, workspace, tmp_path):
    folder = numbered_logs(tmp_path / "data")
    shutil.rmtree(folder / "IMG1")
    (folder / "notes.txt").write_text("Sunny, 2 laps.")
    shutil.copy(folder / "log_2.csv", folder / "log_2 - Copy.csv")
    imported = cli("import", folder, "laps")
    assert (imported["drives"], imported["read"]["passed_over"]) == (2, ["log_1.csv"])
    assert imported["skipped"] == {"duplicate row": 12}
    wanted = [*range(12), *range(200, 212)]
    assert steering_by_picture(workspace.session("laps")) == {one: steering_of(one) for one in wanted}


def test_logs_that_disagree_are_refused(cli, tmp_path):
    folder = numbered_logs(tmp_path / "units", ["{angle}", "{angle}e2"])
    assert "as if in two units" in cli("import", folder, "laps", status=2)["error"]
    assert cli("import", folder, "laps", "steering.unit=degrees")["frames"] == 24
    write_table(folder / "log_1.csv", "", "{path},{other}", "IMG0/{n}.jpg")
    assert "log_0.csv and log_1.csv both name" in cli("import", folder, "other", status=2)["error"]


def test_a_log_with_a_usual_name_is_preferred_to_its_reworked_copies(cli, tmp_path):
    write_table(tmp_path / "run/driving_log.csv", "", "{path},{angle}")
    write_table(tmp_path / "run/balanced.csv", "", "{path},{other}")
    read = cli("import", tmp_path / "run", "laps")["read"]
    assert (read["logs"], read["passed_over"]) == (["driving_log.csv"], ["balanced.csv"])


@pytest.mark.parametrize(("name", "mode"), [("tub.tar.gz", "w:gz"), ("tub.tar", "w"), ("TUB.TGZ", "w")])
def test_a_tar_gives_what_its_folder_gives_and_leaves_nothing(cli, workspace, make_tub, tmp_path, name, mode):
    tub = make_tub()
    with tarfile.open(tmp_path / name, mode) as archive:
        archive.add(tub, "./car/data")
    cli("import", tub, "folder")
    cli("import", tmp_path / name, "packed")
    assert list(workspace.session("packed").read(range(6))) == list(
        workspace.session("folder").read(range(6))
    )
    assert not list(workspace.root.rglob("*.part"))


def tar_with(tub, member, content=b""):
    member.size = len(content)
    with tarfile.open(tub.with_suffix(".tar.gz"), "w:gz") as archive:
        archive.add(tub, "tub")
        archive.addfile(member, io.BytesIO(content))
    return tub.with_suffix(".tar.gz")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "size_mib", "cause"),
    [("../outside.jpg", 0, "leads out"), ("/outside.jpg", 0, "leads out"), ("padding", 70, "100 times")],
)
def test_a_hostile_tar_is_refused(cli, make_tub, name, size_mib, cause):
    packed = tar_with(make_tub(), tarfile.TarInfo(name), bytes(size_mib << 20))
    assert cause in cli("import", packed, "laps", status=2)["error"]


def test_a_tar_is_refused_when_torn_or_endless_and_its_links_are_not_followed(cli, make_tub, monkeypatch):
    tub, link = make_tub(), tarfile.TarInfo("tub/images/0_cam_image_array_.jpg")
    private = (tub / "images/0_cam_image_array_.jpg").rename(tub.parent / "private.jpg")
    link.type, link.linkname = tarfile.SYMTYPE, str(private)
    packed = tar_with(tub, link)
    assert cli("import", packed, "laps")["skipped"] == {"missing image": 1}
    monkeypatch.setattr(archives, "MAX_FILES", 5)
    assert "limit of 5 files" in cli("import", packed, "more", status=2)["error"]
    packed.write_bytes(packed.read_bytes()[:-100])
    assert "Cannot read the archive" in cli("import", packed, "torn", status=2)["error"]


@pytest.mark.parametrize(
    ("settings", "kept"),
    [
        (["cut=2-8"], [1, 9]),
        (["cut=[1-2,0.3s-end]"], [3, 4, 5, 6]),
        (["only=0.1-0.2s"], [3, 4, 5]),
        (["only=[1-4,8-end]", "cut=2-3"], [1, 4, 8, 9]),
    ],
)
def test_ranges_of_records_or_seconds_are_cut(cli, workspace, make_tub, settings, kept):
    imported = cli("import", make_tub(10, deleted=[0]), "laps", *settings)
    assert (records(workspace), imported["skipped"]["cut"]) == (kept, 9 - len(kept))


def test_a_range_names_its_log_where_there_are_several(cli, workspace, make_tub):
    make_tub(name="data/tub_1_24")
    data = make_tub(name="data/tub_12_24").parent
    assert "must name one" in cli("import", data, "laps", "cut=1-2", status=2)["error"]
    cli("import", data, "laps", "cut=tub_1:1-4")
    assert records(workspace) == [0, 5, *range(6)]
    assert cli("import", data, "corner", "only=tub_12:2-3")["frames"] == 2


def test_a_range_that_can_cut_nothing_is_refused(cli, make_tub, tmp_path):
    assert "has 0-5, over 0.2 s" in cli("import", make_tub(), "laps", "cut=30s-40s", status=2)["error"]
    untimed = write_table(tmp_path / "run/log.csv", "", "{path},{angle}")
    assert "give hz=" in cli("import", untimed, "laps", "cut=0s-1s", status=2)["error"]
    assert cli("import", untimed, "laps", "cut=0s-1s", "hz=5")["frames"] == 6
    assert "not '5-2'" in json.dumps(cli("import", untimed, "other", "cut=5-2", status=2))
