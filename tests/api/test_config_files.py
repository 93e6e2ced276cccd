from pathlib import Path

import pytest

from drivecl.api.workspace import SCHEMAS
from drivecl.cli.dispatch import run


@pytest.fixture
def write(tmp_path):
    def file(name, text):
        path = tmp_path / "my configs" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    return file


@pytest.mark.slow
@pytest.mark.parametrize("command", SCHEMAS)
def test_the_printed_config_is_a_config_file_that_gives_itself(cli, write, capsys, command):
    own = [f"scenario={Path(__file__).parents[2] / 'examples/own_scenario.yaml'}"] * (command == "capture")
    assert run(["config", command, *own]) == 0
    path = write("printed.yaml", capsys.readouterr().out)
    assert cli("config", command, "--config", path) == cli("config", command, *own)


def test_the_command_line_beats_the_file_and_the_file_its_defaults_list(cli, write, monkeypatch):
    monkeypatch.setenv("BUDGET", "300")
    write("shared.yaml", "seed: 4\ntrain: {updates: 7, batch_size: 8}")
    text = (
        "defaults: [shared, cyclegan: resnet, _self_]\n"
        "cyclegan: {updates: '${train.updates}'}\n"
        "train: {batch_size: 32}\n"
        "memory: {method: paper, budget: '${oc.env:BUDGET}'}"
    )
    found = cli("config", "retrain", "--config", write("mine.yaml", text), "seed=5", "memory=random")
    assert (found["seed"], found["train"]["updates"], found["train"]["batch_size"]) == (5, 7, 32)
    assert found["memory"] == {"method": "random", "budget": 300, "bins": 11}
    assert [found["cyclegan"][key] for key in ("generator", "updates", "batch_size")] == ["resnet", 7, 1]


def test_a_scenario_file_and_a_driver_on_the_command_line_beat_the_config_file(cli, write):
    config = write("mine.yaml", "driver: human\nlane: right\nweather: fog\nscenario: {speed_mps: 25}")
    scenario = write("slow.yaml", "scenario: tunnel\nweather: rain\nspeed_mps: 10")
    found = cli("config", "record", "--config", config, f"scenario={scenario}", "driver=expert")
    assert (found["weather"], found["lane"], found["scenario"]["speed_mps"]) == (["rain"], ["right"], 10)
    assert found["drives"] == cli("config", "record")["drives"]


@pytest.mark.slow
def test_a_folder_has_a_file_for_each_command_and_groups_that_sweep(cli, write, stored):
    folder = write("evaluate.yaml", "drives: 1\nscenario: {name: normal, length_m: 30}").parent
    write("scenario/fast.yaml", "name: normal\nspeed_mps: 25")
    assert cli("config", "record", "--config", folder) == cli("config", "record")
    runs = cli("evaluate", "fixed", "--config", folder, "-m", "scenario=normal,fast")["runs"]
    settings = [one["scenarios"]["normal"]["settings"] for one in runs]
    assert [(one["speed_mps"], one["length_m"]) for one in settings] == [(15, 30), (25, 30)]
    assert cli("evaluate", "fixed", "--config", folder, "--on", "dusk")["open_loop"]


def test_a_config_file_may_name_plugins_and_implies_what_the_command_line_would(cli, write):
    write("pick.py", "import drivecl\ndrivecl.register_selector('first', print)")
    path = write("a.yaml", "plugins: [pick.py]\nmemory: first")
    assert cli("config", "train", "--config", path)["memory"]["method"] == "first"
    assert cli("config", "record", "--config", write("b.yaml", "driver: human"))["drives"] == 10


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("trian: {updates: 3}", "Did you mean train.updates"),
        ("train: {updates: many}", "many"),
        ("train: [1", "Cannot read the config"),
        ("- 1", "Cannot read the config"),
        ("seed: ???", "Cannot read the config"),
        ("seed: 1\nseed: 2", "duplicate key"),
        ("defaults: [absent]", "absent"),
        ("plugins: [absent.py]", "Cannot load the plugin"),
        ("train: {_target_: os.system}", "There is no setting"),
    ],
)
def test_a_bad_config_file_names_its_fault(cli, write, text, cause):
    assert cause in cli("config", "train", "--config", write("bad.yaml", text), status=2)["error"]
    assert "neither a folder" in cli("train", "a", "b", "--config", "absent.yaml", status=2)["error"]
