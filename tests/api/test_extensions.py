"""Code and props of a user's own, plugged in with no edit to drivecl."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import drivecl
from drivecl.runtime import plugins

TESTS, EXAMPLES = Path(__file__).parents[1], Path(__file__).parents[2] / "examples"


@pytest.mark.slow
def test_a_toy_policy_goes_through_the_whole_loop_in_a_toy_environment(workspace, toys):
    loop = drivecl.Workspace(workspace.root)
    assert loop.record("white", sim="line", drives=12, noise_deg=0.1).frames == 12 * 60
    loop.train("base", "white", network="columns", train={"updates": 200, "jitter": False})
    assert len(loop.capture("base", "red", sim="line", takeovers=4, departure_deg=0.1).takeovers) == 4
    loop.retrain("base", "fixed", "red", train={"updates": 300, "jitter": False})
    compared = loop.compare("base", "fixed", sim="line", drives=40)
    before, after = (side["scenarios"]["line"] for side in (compared.before, compared.after))
    assert (compared.verdict, before["failed_drives"], after["failed_drives"]) == ("improved", 20, 0)
    assert "Ship fixed" in Path(compared.report).read_text(encoding="utf-8")
    seen = loop.evaluate("fixed", sim="line", roads="recording", drives=15, report=False)
    assert seen.scenarios["line"]["seen_drives"] == 12
    assert loop.export("fixed", workspace.root / "fixed.onnx").max_difference < 1e-4
    for call, cause in (
        (lambda: loop.evaluate("fixed"), "cannot drive"),
        (lambda: loop.hunt("fixed", sim="line"), "no settings"),
    ):
        with pytest.raises(drivecl.InputError, match=cause):
            call()


def test_a_model_names_its_network_but_never_loads_it(stored, cli, toys):
    cli("train", "own", "dusk", "network=columns", "train.updates=2")
    plugins.networks.clear()
    assert "--plugin" in cli("evaluate", "own", "--on", "dusk", status=2)["error"]
    assert "toy_policy" not in (stored.model("own").folder / "model.json").read_text()
    assert cli("show", "own")["model"] == "own"


@pytest.mark.slow
def test_a_selector_chooses_the_memory_and_is_inherited(stored, cli):
    drivecl.register_selector("leftmost", lambda _, steering, budget, __: np.argsort(steering)[:budget])
    cli("train", "base", "dusk", "train.updates=2", "memory=leftmost", "memory.budget=8")
    index = stored.session("dusk").index
    kept = stored.model("base").memory().index["label"]
    assert sorted(kept) == sorted(index["label"][index["train"]])[:8]
    retrain = "retrain", "base", "next", "correction", "train.updates=1", "augment=false", "memory.budget=40"
    selectors = plugins.selectors.copy()
    plugins.selectors.clear()
    assert "register_selector" in cli(*retrain, status=2)["error"]
    plugins.selectors.update(selectors)
    assert cli(*retrain)["memory"] == "leftmost"


@pytest.mark.parametrize("rows", [[], [0, 0], [-1], [10**6], [0.5], [[0]], range(9), None])
def test_a_selector_that_breaks_its_contract_is_named_and_leaves_no_model(stored, cli, rows):
    drivecl.register_selector("wrong", lambda *_: rows)
    words = "train", "base", "dusk", "train.updates=1", "memory=wrong", "memory.budget=8"
    assert "The selector wrong must give" in cli(*words, status=2)["error"]
    assert stored.model_names() == ["fixed"]


@pytest.mark.parametrize("name", ["paper", "null", "My net", "../x", ""])
def test_a_plugin_cannot_take_a_built_in_or_odd_name(name):
    with pytest.raises(drivecl.InputError, match="name of its own"):
        drivecl.register_selector(name, print)


@pytest.mark.slow
def test_an_edit_to_a_plugin_is_not_answered_from_the_cache(stored, cli, tmp_path):
    plugin, source = tmp_path / "net.py", (TESTS / "toy_policy.py").read_text()
    plugin.write_text(source)
    cli("train", "own", "dusk", "network=columns", "train.updates=20", "--plugin", plugin)
    words = "evaluate", "own", "drives=1", "scenario=normal", "scenario.length_m=30", "--plugin", plugin
    first = cli(*words)
    plugin.write_text(source.replace("nn.Tanh()", "nn.Softplus()"))
    plugins.loaded.clear()
    assert cli(*words)["scenarios"] != first["scenarios"]


@pytest.mark.slow
def test_a_sweeps_workers_load_the_plugins_too(stored):
    words = [
        "train",
        "base",
        "dusk",
        "memory=farthest",
        "memory.budget=5,6",
        "train.updates=1",
        "--json",
        "--plugin",
    ]
    command = [sys.executable, "-m", "drivecl", *words, EXAMPLES / "own_selector.py", "-w", stored.root]
    assert [run["memory_frames"] for run in json.loads(subprocess.check_output(command))["runs"]] == [5, 6]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("example", "printed"),
    [
        ("own_selector", "40 images (farthest)"),
        ("own_network", "passes normal"),
        ("own_scenario", "in 2 drive"),
    ],
)
def test_the_examples_run(example, printed):
    assert printed in subprocess.check_output([sys.executable, EXAMPLES / f"{example}.py"], encoding="utf-8")


@pytest.mark.slow
def test_the_torchvision_example_gets_its_weights_back():
    printed = subprocess.check_output(
        [sys.executable, EXAMPLES / "repair_torchvision.py", "0.02"], encoding="utf-8"
    )
    assert "what ShuffleNetV2 did" in printed
    assert "All keys matched" in printed


@pytest.mark.slow
def test_a_scenario_with_props_is_corrected_and_joins_the_suite(stored, cli):
    own = f"scenario={EXAMPLES / 'own_scenario.yaml'}"
    assert cli("capture", "fixed", "props", own, "side_views_every=0", "passes=0")["takeovers"]
    cli("retrain", "fixed", "next", "props", "train.updates=1", "augment=false", "memory.budget=80")
    scenarios = cli("evaluate", "next", "drives=1", "weather=day")["scenarios"]
    assert "normal" in scenarios
    assert scenarios["normal (5 cones, 1 barrier, 1 car)"]["failed_drives"] == 1
    (group,) = cli("hunt", "next", own, "drives=1")["groups"]
    assert "barriers" in Path(group["file"]).read_text()
