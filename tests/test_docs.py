import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from drivecl import Workspace
from drivecl.store.scenario_file import read_scenario_file


def examples(page, language="python"):
    text = (Path(__file__).parent.parent / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.mark.slow
@pytest.mark.parametrize(("number", "result"), [(0, "result"), (1, "rewarded"), (2, "p_sm"), (3, "cars")])
def test_the_python_examples_run(number, result, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(examples("reference/python.md")[number], names)
    assert result in names


@pytest.mark.slow
def test_the_unity_example_runs_on_the_stand_in(stand_in):
    names = {"build": stand_in()}
    exec(examples("reference/unity.md")[0], names)
    assert names["reward"] > 0.9


def test_the_simulators_config_file_reads(tmp_path):
    path = tmp_path / "sim.yaml"
    path.write_text(examples("your-simulator.md", "yml")[0], encoding="utf-8")
    sim = Workspace(tmp_path).config("evaluate", config=path).sim
    assert (sim["name"], "WindingRoad" in str(sim["env"])) == ("gymnasium", True)


def test_the_scenario_file_example_reads(tmp_path):
    path = tmp_path / "example.yaml"
    path.write_text(examples("reference/scenarios.md", "yaml")[0], encoding="utf-8")
    assert read_scenario_file(path).scenario.ranges["taper_m"] == [30, 34]


@pytest.mark.slow
def test_a_table_of_ones_own_goes_from_import_to_export(cli, workspace, recordings, tmp_path, monkeypatch):
    """The tables are a real car's tubs, written as the page shows."""
    monkeypatch.chdir(tmp_path)
    for folder, source in (("laps", "track_2"), ("corner", "track_2_second_drive")):
        tub = recordings / "donkey_two_tracks" / source
        shutil.copytree(tub / "images", f"{folder}/images")
        records = [json.loads(line) for one in tub.glob("*.catalog") for line in one.read_text().splitlines()]
        rows = (
            f"{one['_timestamp_ms'] % 10**7},images/{one['cam/image_array']},"
            f"{90 + 30 * one['user/angle']},{one['user/throttle']}"
            for one in sorted(records, key=lambda one: one["_index"])
        )
        Path(folder, "log.csv").write_text(
            "\n".join([examples("reference/data.md", "csv")[0].split()[0], *rows])
        )
    assert "steering.centre=" in cli("import", "laps", "laps", status=2)["error"]
    results = {}
    for line in examples("reference/data.md", "sh")[0].splitlines():
        _, command, *arguments = line.split()
        results[command, arguments[0]] = cli(
            command, *arguments, *["train.updates=300"] * command.endswith("train")
        )
    assert results["import", "laps"]["steering"]["mean"] == pytest.approx(30 * 0.048301, abs=1e-4)
    assert results["import", "corner"]["frames"] == pytest.approx(300, abs=5)
    before, after = (results["compare", "base"][side]["sessions"] for side in ("before", "after"))
    assert after["corner"]["rmse"] < before["corner"]["rmse"]
    assert after["laps"]["rmse"] < 0.8 * np.std(workspace.session("laps").index["label"])
    assert results["export", "fixed"]["rig"]["steering_unit"] == "servo_degrees"


@pytest.mark.slow
def test_the_ci_gate_stops_a_model_that_steers_the_wrong_way(cli, twin_files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    laps = shutil.copytree(twin_files("fisheye"), "recordings/laps")
    shutil.copytree(twin_files("fisheye", (3, 4)), "recordings/more")
    for name, settings in (("released", []), ("candidate", ["steering.positive=left"])):
        trainer = Workspace(name)
        trainer.import_(laps, "laps", *settings)
        trainer.train("own", "laps", "train.updates=200")
        trainer.export("own", f"models/{name}.onnx")
    *imports, gate = (line.split()[1:] for line in examples("ci.md", "sh")[0].splitlines())
    for words in imports:
        cli(*words)
    result = cli(*gate, status=(1, 4))
    assert result["summary"] in Path("gate/results.xml").read_text()
    assert "Do not ship candidate" in Path("gate/summary.md").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("page", ["../README.md", "your-car.md"])
def test_the_way_from_a_tub_to_driven_scores(page, cli, recordings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mycar").mkdir()
    tubs = "donkey_two_tracks/track_2", "donkey_v2_deleted", "donkey_two_tracks/track_2_second_drive"
    for tub, source in zip(("data", "corner", "more"), tubs, strict=True):
        Path("mycar", tub).symlink_to(recordings / source)
    for line in examples(page, "sh")[0].splitlines():
        _, command, *arguments = line.partition("#")[0].split()
        result = cli(command, *arguments, *["train.updates=5"] * command.endswith("train"), status=(0, 4))
    assert result.get("after", result)["footage"]["drives"] == 5
