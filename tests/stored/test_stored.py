"""What a released drivecl wrote opens whole. See README.md."""

import hashlib
import json
import shutil
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

from drivecl.learning.weather.cyclegan import CycleGan
from drivecl.policies.kinds import load_network
from drivecl.store.recipe import KNOWN_CAMERA, UNKNOWN_CAMERA, recipe_for
from drivecl.store.scenario_file import read_scenario_file


def session_facts(session):
    rows = list(session.read(range(len(session.index))))
    return {
        "info": asdict(session.info),
        "drives": list(map(asdict, session.drives)),
        "first_frame": rows[0][0]._asdict(),
        "frames": len(rows),
        "labels": np.nansum(session.index["label"]),
        "held_out": int(session.index["held_out"].sum()),
        "takeovers": session.takeovers(),
        "images": hashlib.sha256(b"".join(image for _, image in rows)).hexdigest(),
    }


def facts(workspace):
    model, frames = workspace.model("fixed"), workspace.session("correction").images(range(0, 200, 40))
    (generator,), (scenario,) = workspace.generators.iterdir(), workspace.scenarios.iterdir()
    return {
        "sessions": {name: session_facts(workspace.session(name)) for name in workspace.session_names()},
        "model": asdict(model.info),
        "memory": session_facts(model.memory()),
        "steering": load_network(model).predict(frames).tolist(),
        "night": (CycleGan.load(generator, "field").translate(frames).mean(axis=(0, 1, 2)) / 255).tolist(),
        "scenario": asdict(read_scenario_file(scenario).scenario),
    }


def leaves(value, path=""):
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, f"{path}/{key}")
    else:
        yield path, value


@pytest.fixture(params=["format_1", "format_2", "format_3"])
def folder(request):
    return Path(__file__).with_name(request.param)


@pytest.fixture
def stored(folder, workspace):
    shutil.copytree(folder, workspace.root)
    return workspace


def test_it_holds_all_that_it_held(stored, folder):
    expected = dict(leaves(json.loads(folder.with_suffix(".json").read_bytes())))
    found = dict(leaves(facts(stored)))
    assert {path: found.get(path, "lost") for path in expected} == pytest.approx(expected, abs=2e-4)


@pytest.mark.slow
def test_every_item_shows_and_its_model_retrains_with_the_stored_cyclegan(stored, cli):
    assert cli("list")["unreadable"] == {}
    for name in (*stored.session_names(), "fixed"):
        assert Path(cli("show", name)["contact_sheet"]).exists()
    generators = list(stored.generators.iterdir())
    retraining = "correction", "train.updates=2"
    assert cli("retrain", "fixed", "again", *retraining, "cyclegan=field")["memory_frames"] == 40
    assert [step["model"] for step in cli("show", "again")["lineage"]] == ["base", "fixed", "again"]
    assert list(stored.generators.iterdir()) == generators
    assert cli("retrain", "fixed", "by_default", *retraining, "cyclegan.updates=1")["memory_frames"] == 40


def test_a_stored_lineage_keeps_its_recipe_and_still_drives(stored, cli):
    assert stored.model("fixed").info.recipe == KNOWN_CAMERA
    assert recipe_for(stored.session("tub").info.rig) == UNKNOWN_CAMERA
    scored = cli("evaluate", "fixed", "drives=1", "weather=day", "scenario=normal", "scenario.length_m=30")
    assert scored["scenarios"]["normal"]["drives"] == 1
