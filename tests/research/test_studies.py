import csv
import json
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from drivecl.metrics.estimates import Estimate
from drivecl.metrics.scores import Tally
from drivecl.report.study import conclusion
from drivecl.research.studies.gauntlet import forgetting
from drivecl.research.studies.seed_store import SeedStore
from drivecl.research.studies.settings import GauntletConfig
from drivecl.research.studies.twin.recording import write_recording
from drivecl.sim.twin import TwinWorld
from drivecl.sim.twin_cameras import CAMERAS
from drivecl.store.workspace import Store
from drivecl.world.course import plan_drives
from drivecl.world.episode import Episode
from drivecl.world.scenarios import Scenario

BRIEFLY = "retrain.updates=10"
GAUNTLET = "gauntlet", "methods=[submodular,finetune]"


def command(root, *words):
    return [sys.executable, "-m", "drivecl", "study", *words, "size=quick", "-w", str(root), "--json"]


def study(root, *words):
    return json.loads(subprocess.run(command(root, *words), stdout=subprocess.PIPE, check=True).stdout)


def made(root):
    paths = (path for kind in ("models", "sessions", "drives") for path in root.glob(f"studies/*/{kind}/*"))
    return {path: path.stat().st_mtime_ns for path in paths}


def table(path):
    with Path(path).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("studies")


@pytest.mark.slow
def test_a_killed_gauntlet_goes_on_and_learns_each_corner_case(root, wait_until):
    killed = psutil.Popen(command(root, *GAUNTLET))
    wait_until(lambda: any(root.glob("studies/*/models/base-*")))
    workers, before = killed.children(recursive=True), made(root)
    killed.kill()
    killed.wait()
    wait_until(lambda: not any(one.is_running() and one.status() != psutil.STATUS_ZOMBIE for one in workers))

    result = study(root, *GAUNTLET)
    assert before.items() <= made(root).items()
    rows = {row["method"]: row for row in result["rows"]}
    assert list(rows) == ["submodular", "finetune"]
    drives = table(result["drives_csv"])
    for method, row in rows.items():
        last = [one for one in drives if (one["method"], one["step"]) == (method, "2")]
        assert len(last) == row["drives"] == 2 * 3 * 4
        assert row["mean"] == pytest.approx(sum(one["disengagements"] == "0" for one in last) / len(last))
        assert row["low"] <= row["mean"] <= row["high"]
        assert (row["memory_frames"], row["stored_bytes"] > 0) == (
            (0, False) if method == "finetune" else (43, True)
        )
    base, _, last = result["matrices"]["submodular"]
    assert base["yellow_lines"] + base["sharp_bend"] < last["yellow_lines"] + last["sharp_bend"]
    assert rows["submodular"]["mean"] > 0.8
    (difference,) = (one["pass_rate"] for one in result["differences"])
    assert difference["high"] - difference["low"] > 0.2
    assert result["conclusion"].startswith("On drives passed, submodular ")
    assert [float(one["pass_rate"]) for one in table(result["rows_csv"])] == [
        row["mean"] for row in rows.values()
    ]
    assert "Step by step: finetune" in Path(result["report"]).read_text(encoding="utf-8")

    finished = made(root)
    assert study(root, *GAUNTLET, "jobs=1") == result
    assert made(root) == finished


@pytest.mark.slow
def test_table_2_has_every_row_on_the_same_roads_and_more_drives_need_no_training(root):
    result = study(root, "corner_case", "seeds=1", "drives=2", BRIEFLY)
    rows = {(row["method"], row["augmentation"]): row for row in result["rows"]}
    assert set(rows) == {
        ("previous", None),
        *(
            (method, "cyclegan")
            for method in ("finetune", "random", "binned_random", "paper", "submodular", "all")
        ),
        *(("submodular", augmentation) for augmentation in ("none", "jitter", "rerender")),
    }
    errors = {key: row["normal_steering_rmse_deg"]["mean"] for key, row in rows.items()}
    assert len(set(errors.values())) == len(rows)
    roads = {}
    for drive in table(result["drives_csv"]):
        roads.setdefault((drive["method"], drive["augmentation"]), []).append(drive["road"])
    assert len(set(map(tuple, roads.values()))) == 1
    random = next(one for one in result["differences"] if one["method"] == "random")
    assert random["normal_steering_rmse_deg"]["mean"] == pytest.approx(
        errors["submodular", "cyclegan"] - errors["random", "cyclegan"]
    )

    store = Store(root / "studies" / "seed-0")
    models = store.model_names()
    more = study(root, "corner_case", "seeds=1", "drives=3", "methods=random", BRIEFLY)
    assert store.model_names() == models
    earlier, later = (
        [one for one in table(run["drives_csv"]) if one["method"] == "random"] for run in (result, more)
    )
    assert [later[0], later[1], later[3], later[4]] == earlier
    assert len({one["road"] for one in later}) == 6


@pytest.mark.slow
def test_the_default_memory_keeps_more_of_a_long_tail_than_a_random_one(root):
    result = study(root, "long_tail", "seeds=1", "methods=[submodular,random]", "record_drives=12", BRIEFLY)
    rows, drives = {row["method"]: row for row in result["rows"]}, table(result["drives_csv"])
    assert list(rows) == ["previous", "submodular", "random"]
    for method, row in rows.items():
        rare = [one for one in drives if (one["method"], one["scenario"]) == (method, "sharp_bend")]
        assert row["mean"] == sum(one["disengagements"] == "0" for one in rare) / 4
    assert rows["submodular"]["sharp_bend_images"] > 2 * rows["random"]["sharp_bend_images"]
    assert "Images in the memory" in Path(result["report"]).read_text(encoding="utf-8")


@pytest.mark.slow
def test_a_study_reuses_nothing_that_other_code_made(tmp_path, monkeypatch):
    store = SeedStore(tmp_path, GauntletConfig(weather="day", record_drives=1), 0)
    first = store.normal()
    assert (store.normal(), store.workspace.session_names()) == (first, [first])
    monkeypatch.setattr("drivecl.runtime.hardware.code_fingerprint", lambda: "another judge")
    assert sorted([first, store.normal()]) == store.workspace.session_names()


def test_the_conclusion_says_only_what_the_intervals_show():
    intervals = {"random": (0.1, 0.3), "paper": (-0.1, 0.2), "all": (-0.2, -0.1), "finetune": (None, None)}
    rows = [{"method": method, "gain": Estimate(0.1, *ends)} for method, ends in intervals.items()]
    assert conclusion("ours", "drives passed", rows, "gain") == (
        "On drives passed, ours is ahead of random; it cannot be told apart from paper, finetune; "
        "it is behind all. More seeds may tell them apart."
    )


def test_forgetting_compares_each_scenario_with_the_step_that_learned_it_on_the_same_roads():
    def drives(*failures):
        return [Tally("road", "day", "left", failed, 1, 0, 1, 0.0) for failed in failures]

    steps = [
        {"normal": drives(0, 0), "first": drives(1, 1), "last": drives(1, 1)},
        {"normal": drives(1, 1), "first": drives(0, 0), "last": drives(0, 0)},
        {"normal": drives(0, 0, 1, 1), "first": drives(0, 1, 1, 1), "last": drives(1, 1, 1, 1)},
    ]
    assert forgetting(steps) == (0 + 0.5) / 2


@pytest.mark.slow
def test_the_twin_learns_to_drive_from_plain_files_and_footage_tells_which_models_do(tmp_path):
    result = study(tmp_path, "twin")
    (row,), models = result["rows"], {one["model"]: one for one in result["models"]}
    assert (abs(row["horizon_error_px"]) < 2, row["mean"] >= 0.75) == (True, True)
    assert row["roadworks_before"]["mean"] <= 0.5
    for failed in ("true_failed", "footage_failed"):
        assert models["usual"][failed] < models["no recovery views"][failed]
    assert (result["bad_models"] >= 3, result["bad_models_passed"]) == (True, 0)
    assert result["footage_correlation"] > 0.7


@pytest.mark.slow
def test_the_twins_driver_drives_a_merge_again_that_touched_a_cone(tmp_path):
    world = TwinWorld(CAMERAS["fisheye"])
    (episode,) = map(Episode.of, plan_drives(Scenario("construction"), 1, ["day"], ["left"], "recording", 0))
    write_recording(world, [episode], tmp_path, [0, 0, 1], hazards_only=True)
    rows, drive = table(tmp_path / "log.csv"), world.start(0, episode)
    drive.keep_to_hazard()
    assert float(rows[0]["time_s"]) > 20  # its first try is gone
    assert not any(drive.step(float(row["steering"])) for row in rows)
