import json
import shutil

import pytest
from PIL import Image

ANGLES = [-0.8, -0.6, -0.4, -0.2, 0, 0.2]


def labels(session):
    return session.index["label"][session.usable].tolist()


@pytest.mark.parametrize("form", ["folder", "manifest.json", "catalog_1.catalog", "zip", "parent"])
def test_a_tub_is_found_from_any_of_its_paths(cli, workspace, make_tub, tmp_path, form):
    tub = make_tub(name="my c\N{LATIN SMALL LETTER A WITH RING ABOVE}r/data")
    (tub / "._catalog_0.catalog").write_bytes(b"\0\5\26\7")
    packed = shutil.make_archive(tmp_path / "packed", "zip", tmp_path, tub.parent.name)
    imported = cli(
        "import", {"folder": tub, "zip": packed, "parent": tub.parent}.get(form, tub / form), "laps"
    )
    assert (imported["skipped"], imported["hz"], imported["drives"]) == ({}, 20, 1)
    assert labels(workspace.session("laps")) == ANGLES
    assert workspace.session("laps").info.rig.degrees_per_unit is None


def test_catalogs_past_the_tenth_keep_their_order(cli, workspace, make_tub):
    assert cli("import", make_tub(12, per_catalog=1), "laps")["drives"] == 1
    assert labels(workspace.session("laps")) == [(index % 9 - 4) / 5 for index in range(12)]


@pytest.mark.parametrize("mode", ["local", "local_angle", "local_pilot"])
@pytest.mark.parametrize("pause_ms", [0, 4000])
def test_the_autopilot_gives_no_label_and_its_end_is_a_takeover(cli, workspace, make_tub, mode, pause_ms):
    changes = {index: {"user/mode": mode, "pilot/angle": 0.9} for index in range(70)}
    changes |= {
        index: {"_timestamp_ms": 1_700_000_000_000 + 50 * index + pause_ms} for index in range(70, 100)
    }
    imported = cli("import", make_tub(100, changes), "corner")
    assert (imported["frames"], imported["skipped"]) == (30, {"the autopilot was steering": 70})
    assert imported["takeovers"] == [
        {"drive": 1, "time_s": pytest.approx(3.5 + pause_ms / 1000), "by": "human"}
    ]
    session = workspace.session("corner")
    assert session.index["train"][70:].all()
    assert [(frame.label, frame.applied) for frame, _ in session.read([0])] == [(None, 0.9)]


def test_a_restart_a_pause_and_a_clock_set_back_each_begin_a_drive(cli, workspace, make_tub):
    changes = {
        0: {"user/mode": "local", "_session_id": "earlier"},
        3: {"_timestamp_ms": 1_700_000_009_000},
        4: {"_timestamp_ms": 1000},
        5: {"_timestamp_ms": 1050},
    }
    assert cli("import", make_tub(changes=changes), "laps")["takeovers"] == []
    assert workspace.session("laps").index["drive"].tolist() == [0, 1, 1, 2, 3, 3]
    assert labels(workspace.session("laps")) == ANGLES[1:]


def test_what_a_power_cut_leaves_is_counted_by_reason(cli, workspace, make_tub):
    changes = {1: {"user/angle": None}, 2: {"user/mode": None}, 6: {"user/angle": None, "user/steering": 0.5}}
    tub = make_tub(17, changes, deleted=[0])
    (tub / "images/3_cam_image_array_.jpg").write_bytes(b"")
    (tub / "images/4_cam_image_array_.jpg").unlink()
    torn = tub / "images/5_cam_image_array_.jpg"
    torn.write_bytes(torn.read_bytes()[:-200])
    (tub / "catalog_2.catalog").write_bytes((tub / "catalog_2.catalog").read_bytes()[:-20] + bytes(300))
    (tub / "catalog_3.catalog").unlink()
    (tub / "catalog_4.catalog").write_bytes(b"")
    assert cli("import", tub, "laps")["skipped"] == {
        "deleted record": 1,
        "incomplete record": 2,
        "unreadable image": 2,
        "missing image": 1,
        "torn record": 1,
        "missing catalog": 1,
    }
    assert labels(workspace.session("laps")) == [0.5, 0.6, 0.8, -0.8, -0.6]


def test_wherever_the_manifest_is_torn_no_deleted_record_comes_back_unasked(cli, make_tub):
    tub = make_tub(14, deleted=[2, 13])
    whole = (tub / "manifest.json").read_text()
    for number, (end, frames) in enumerate([(0, 14), (whole.index('{"paths') + 20, 14), (-4, 13)]):
        (tub / "manifest.json").write_text(whole[:end])
        assert "accept_lost_deletions=true" in cli("import", tub, "refused", status=2)["error"]
        assert cli("import", tub, f"torn{number}", "accept_lost_deletions=true")["frames"] == frames
    (tub / "manifest.json").write_text(whole[:-2])
    assert cli("import", tub, "whole_enough")["frames"] == 12


def test_the_deleted_list_is_read_exactly_or_refused(cli, workspace, make_tub):
    cli("import", make_tub(deleted=[2.0, "4"]), "laps")
    assert labels(workspace.session("laps")) == [-0.8, -0.6, -0.2, 0.2]
    assert "2-4" in cli("import", make_tub(deleted=["2-4"], name="ranges"), "other", status=2)["error"]


@pytest.mark.parametrize("angle", [float("nan"), 90, "left", True])
def test_steering_that_cannot_be_trusted_is_named(cli, make_tub, angle):
    error = cli("import", make_tub(changes={5: {"user/angle": angle}}), "laps", status=2)["error"]
    assert f"catalog_1.catalog, line 2: the steering {angle!r}" in error


def test_a_tub_converted_from_v1_has_no_rate(cli, make_tub):
    manifest = make_tub() / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"user/mode"]', '"user/mode", "__empty__"]'))
    assert cli("import", manifest, "laps")["hz"] is None


def test_a_tub_that_only_the_autopilot_drove_is_refused(cli, workspace, make_tub):
    tub = make_tub(changes={index: {"user/mode": "local"} for index in range(6)})
    assert "the autopilot was steering: 6" in cli("import", tub, "laps", status=2)["error"]
    assert workspace.session_names() == []


@pytest.mark.parametrize(
    ("clock", "hz"),
    [
        (lambda number: {"milliseconds": 100 * number}, 10),
        (lambda number: {"timestamp": f"2018-05-01 10:00:00.{40 * number:03}"}, 25),
        (lambda number: {"timestamp": None}, None),
    ],
)
def test_a_v1_tub_is_read_in_numeric_order_without_what_it_excludes(cli, workspace, tmp_path, clock, hz):
    for number in (7, 8, 9, 10, 11):
        image = f"{number}_cam-image_array_.jpg"
        Image.new("L", (160, 120)).save(tmp_path / image)
        record = {"cam/image_array": f"/home/pi/tub/{image}", "user/angle": number / 100, "user/mode": "user"}
        (tmp_path / f"record_{number}.json").write_text(json.dumps(record | clock(number)))
    (tmp_path / "record_12.json").write_text("")
    (tmp_path / "exclude.json").write_text("[8]")
    imported = cli("import", tmp_path, "old")
    assert (imported["hz"], imported["skipped"]) == (hz, {"deleted record": 1, "torn record": 1})
    assert labels(workspace.session("old")) == [0.07, 0.09, 0.1, 0.11]
