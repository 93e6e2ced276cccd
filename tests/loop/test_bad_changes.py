"""No bad change gets through `compare` at its default settings, while a harmless one does."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from bad_changes import ANYWHERE, WHEN_DRIVING, verdict
from drivecl.cli.dispatch import run
from drivecl.learning.lineage import suite
from drivecl.store.workspace import Store

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    """`both` keeps its lane at two speeds, and takes sharp bends."""
    root = tmp_path_factory.mktemp("simulated") / "workspace"
    shutil.copytree(Path(__file__).parent.parent / "stored/format_1", root)
    once = "train.updates=1", "train.learning_rate=1e-8", "augment=false", "memory.budget=100"
    assert run(["retrain", "fixed", "both", "dusk", *once, "-w", str(root)]) == 0
    return Store(root)


@pytest.fixture(autouse=True)
def _shorter_suite(monkeypatch):
    """Short drives of what the lineage learned take a third of the time, and give the gate less to go on."""

    def shorter(workspace, models):
        return [replace(one, length_m=60) for one in suite(workspace, models) if one.name != "construction"]

    monkeypatch.setattr("drivecl.loop.compare.suite", shorter)


@pytest.mark.parametrize("change", ANYWHERE | WHEN_DRIVING)
def test_in_the_simulator_a_bad_change_is_a_regression(simulated, change):
    status, result = verdict(simulated, "both", (ANYWHERE | WHEN_DRIVING)[change])
    assert (status, result["verdict"]) == (1, "regression")
    assert result["headline"].startswith("Do not ship spoiled (new) in place of both (old).")


def test_in_the_simulator_a_harmless_change_passes(simulated):
    status, result = verdict(simulated, "both", lambda moment: 1.001 * moment.now)
    assert (status, result["unproven"], result["not_driven"]) == (0, [], [])
    assert min(scenario["drives"] for scenario in result["after"]["scenarios"].values()) >= 100
