"""As `test_bad_changes.py`, with `--on` real recordings."""

import json
import shutil

import pytest

from bad_changes import ANYWHERE, verdict
from drivecl.cli.dispatch import run
from drivecl.store.workspace import Store

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def trained(tmp_path_factory, recordings):
    root = tmp_path_factory.mktemp("real")
    for command in (
        ["import", recordings / "donkey_two_tracks/track_2", "laps"],
        ["train", "base", "laps", "train.updates=700"],
    ):
        assert run([*map(str, command), "-w", str(root)]) == 0
    return Store(root)


@pytest.fixture
def workspace(trained):
    return trained


@pytest.mark.parametrize("change", ANYWHERE)
def test_a_bad_change_does_not_pass(trained, change):
    status, result = verdict(trained, "base", ANYWHERE[change], "--on", "laps")
    assert (status, result["verdict"]) in [(1, "regression"), (4, "inconclusive")]


def test_a_harmless_change_passes(trained):
    assert verdict(trained, "base", lambda moment: 1.01 * moment.now, "--on", "laps")[0] == 0


def test_a_tub_with_negated_steering_is_named_before_retraining_and_fails_after(cli, recordings, tmp_path):
    source = recordings / "donkey_two_tracks/track_2_second_drive"
    negated = shutil.copytree(source, tmp_path / "negated", copy_function=shutil.copyfile)
    for catalog in negated.glob("*.catalog"):
        records = map(json.loads, catalog.read_text().splitlines())
        catalog.write_text(
            "".join(f"{json.dumps(one | {'user/angle': -one['user/angle']})}\n" for one in records)
        )
    cli("import", source, "sound", "correction=true")
    cli("import", negated, "negated", "correction=true")
    assert cli("retrain", "base", "kept", "sound", "train.updates=1")["warnings"] == []
    (warning,) = cli("retrain", "base", "wrong", "negated", "train.updates=250")["warnings"]
    assert warning.startswith("negated contradicts the memory of base")
    compared = cli("compare", "base", "wrong", "--on", "laps", "negated", status=(1, 4))
    assert compared["after"]["sessions"]["laps"]["footage"]["failed_drives"] > 4
    before, after = (compared[side]["sessions"]["negated"] for side in ("before", "after"))
    assert (after["rmse"] < before["rmse"], after["measure"], compared["improvements"]) == (
        True,
        "training error",
        [],
    )
    assert cli("compare", "base", "wrong", "--on", "negated", status=4)["doubts"] == [
        "every score is training error"
    ]
