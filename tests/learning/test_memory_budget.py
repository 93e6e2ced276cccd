from collections import Counter

import pytest

from drivecl.learning.settings import CORRECTION_FLOOR
from drivecl.loop.retrain import retrain
from drivecl.loop.settings import RetrainConfig

ONCE = "train.updates=1", "augment=false"


@pytest.fixture
def corners(cli, make_tub):
    cli("import", make_tub(200), "laps")
    names = [f"corner{number}" for number in range(4)]
    for name in names:
        cli("import", make_tub(30, name=name), name, "correction=true")
    return names


def kept(workspace, name):
    memory = workspace.model(name).memory()
    return list(Counter(memory.drives[number].origin for number in memory.index["drive"]).values())


@pytest.mark.slow
def test_the_default_budget_has_a_floor_and_grows_so_that_no_correction_is_dropped(cli, workspace, corners):
    assert cli("train", "base", "laps", ONCE[0])["memory_frames"] == 100
    assert cli("retrain", "base", "three", *corners[:3], *ONCE)["warnings"] == []
    grown = cli("retrain", "three", "four", corners[3], *ONCE)
    assert grown["warnings"] == ["The memory grows from 100 to 114 images, so that each correction keeps 16."]
    assert kept(workspace, "four") == [50, *[CORRECTION_FLOOR] * 4]


@pytest.mark.slow
def test_a_budget_that_the_user_gave_is_never_grown_and_the_refusal_names_one_that_works(
    cli, workspace, corners
):
    cli("train", "base", "laps", ONCE[0], "memory.budget=70")
    cli("retrain", "base", "two", *corners[:2], *ONCE)
    assert "memory.budget=83 or more" in cli("retrain", "two", "three", corners[2], *ONCE, status=2)["error"]
    assert workspace.model_names() == ["base", "two"]
    cli("retrain", "two", "three", corners[2], *ONCE, "memory.budget=83")
    assert kept(workspace, "three") == [35, *[CORRECTION_FLOOR] * 3]


def test_a_format_1_model_keeps_the_budget_that_it_was_given(stored, cli):
    assert "memory.budget=40 is too small" in cli("retrain", "fixed", "new", "dusk", *ONCE, status=2)["error"]


@pytest.mark.slow
def test_a_correction_that_an_earlier_memory_dropped_is_named(cli, workspace, corners):
    cli("train", "base", "laps", ONCE[0], "memory.budget=2")
    config = RetrainConfig(augment=False)
    config.train.updates = 1
    retrain(workspace, "base", "dropped", corners[:2], config, floor=0)
    (warning,) = cli("retrain", "dropped", "new", corners[2], *ONCE, "memory.budget=100")["warnings"]
    assert "has no image of corner1" in warning
