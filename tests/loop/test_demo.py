from pathlib import Path
from unittest.mock import patch

import pytest
from PIL import Image

from keyboard_driver import KeyboardDriver

SMALL = (
    "demo",
    "roads=dev",
    "weather=[day,fog]",
    "record_drives=20",
    "drives=20",
    "clips=1",
    "train.updates=700",
    "retrain.updates=800",
    "memory.budget=150",
)


@pytest.mark.slow
def test_a_small_demo_learns_to_drive_then_learns_to_merge(cli, workspace):
    demo = cli(*SMALL)
    before, after = (demo[side]["scenarios"] for side in ("before", "after"))
    assert before["normal"]["failed_drives"] <= 1
    # A briefly trained base can get past the cones by luck, so the steering itself must improve too.
    unfixed, merging = (side["construction"]["lanes"]["left"] for side in (before, after))
    assert merging["failed_drives"] < unfixed["failed_drives"]
    assert merging["steering_rmse_deg"] < 0.6 * unfixed["steering_rmse_deg"]
    assert after["normal"]["failed_drives"] <= 1
    assert after["construction"]["failed_drives"] <= 2
    assert demo["generated"]["fog"]["frame_error"] < 12
    assert (workspace.session_names(), workspace.model_names()) == (
        ["correction", "normal"],
        ["base", "fixed"],
    )
    page = Path(demo["report"]).read_text(encoding="utf-8")
    assert demo["summary"] in page
    assert "true render" in page
    assert page.count('alt="fog"') == 3
    assert "://" not in page
    assert Image.open(demo["animation"]).n_frames > 30

    with patch("drivecl.cockpit.person.Window", KeyboardDriver):
        cli("capture", "base", "by_keys", "driver=human")
    cli("retrain", "base", "keyed", "by_keys", "train.updates=500")
    keyed = cli(
        "evaluate",
        "keyed",
        "scenario=construction",
        "lane=left",
        "weather=[day,fog]",
        "drives=10",
        "roads=dev",
    )
    assert keyed["scenarios"]["construction"]["failed_drives"] <= 1

    assert "'base'" in cli(*SMALL, "train.updates=701", status=2)["error"]


def test_the_demo_leaves_the_users_own_items_alone(tiny_loop, cli):
    uid = tiny_loop.session("normal").info.uid
    assert "'normal'" in cli("demo", status=2)["error"]
    assert tiny_loop.session("normal").info.uid == uid


@pytest.mark.slow
def test_the_demo_keeps_no_model_that_learned_from_anything_else(cli, workspace):
    tiny = "demo", "weather=day", "record_drives=1", "train.updates=2"
    cli("record", "normal", "weather=day", "drives=1")
    cli("record", "other", "weather=day", "drives=1", "scenario.length_m=30")
    cli("train", "base", "normal", "other", "train.updates=2")
    assert "'base'" in cli(*tiny, status=2)["error"]
    cli("capture", "base", "correction")
    cli("remove", "base", "--yes")
    cli("train", "base", "normal", "train.updates=2")
    assert "'correction'" in cli(*tiny, status=2)["error"]
