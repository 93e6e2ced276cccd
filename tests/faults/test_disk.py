"""A workspace that is read-only, full, moved, damaged or newer."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load, save

from forked import Command, on_own_disk

DRIVE = "evaluate", "fixed", "drives=1", "scenario=normal", "scenario.length_m=30"
RETRAIN = "retrain", "fixed", "new", "correction", "train.updates=1"
# Each stored file, its item, and a command that needs it.
FILES = [
    ("sessions/correction.sqlite", "correction", RETRAIN),
    ("models/fixed/model.json", "fixed", DRIVE),
    ("models/fixed/weights.safetensors", "fixed", DRIVE),
    ("models/fixed/memory.sqlite", "fixed", RETRAIN),
]


@pytest.mark.slow
@pytest.mark.parametrize("free_bytes", [None, 0])
def test_where_nothing_can_be_written_everything_can_still_be_read(stored, cli, free_bytes, tmp_path):
    def there(*words, status=0):
        return Command(stored.root, words, (on_own_disk, stored.root, free_bytes)).result(status)

    assert there("list") == cli("list")
    assert there("show", "tub")["frames"] == 4
    assert there(*DRIVE) == cli(*DRIVE)
    assert there("compare", "fixed", "fixed", "--on", "killed")["verdict"] == "no change"
    assert there("export", "fixed", tmp_path / "fixed.onnx")["checked_frames"]
    assert there("export", "fixed", stored.root / "fixed.onnx", status=3)
    assert not list(stored.root.glob("*.onnx"))
    if free_bytes is None:
        assert "Read-only" in there("improve", "fixed", "new", status=3)["error"]
        assert "Read-only" in there("hunt", "fixed", "drives=5000", status=3)["error"]
    else:
        there("remove", "fixed", "--yes")
        assert not stored.model_names()


@pytest.mark.slow
def test_a_moved_workspace_needs_nothing_from_its_old_place(stored, cli, tmp_path):
    commands = ("list",), DRIVE, ("evaluate", "fixed", "--on", "correction")
    before = [cli(*command) for command in commands]
    shutil.rmtree(stored.root / "cache")
    stored.__init__(stored.root.rename(tmp_path / "größe 道路 [1] #50% & 'x'"))
    assert [cli(*command) for command in commands] == before
    assert cli("retrain", "fixed", "Straße", "correction", "train.updates=1")["memory_frames"] == 40
    assert Path(cli("evaluate", "Straße", *DRIVE[2:], report=True)["report"]).parent == stored.reports


@pytest.mark.skipif(sys.platform != "linux", reason="other systems take only valid names")
def test_folders_whose_names_are_no_utf_8(stored, cli, make_tub, tmp_path):
    stored.__init__(stored.root.rename(tmp_path / os.fsdecode(b"gr\xf6\xdfe")))
    assert cli("import", make_tub(name=os.fsdecode(b"stra\xdfe")), "laps")["frames"] == 6
    assert Path(cli(*DRIVE, report=True)["report"]).exists()


@pytest.mark.slow
@pytest.mark.parametrize(("file", "item", "command"), FILES)
def test_a_truncated_file_is_named_hides_no_other_item_and_can_be_removed(stored, cli, file, item, command):
    path, items = stored.root / file, len(stored.session_names()) + 1
    whole = path.read_bytes()
    for kept_bytes in (0, 7, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:kept_bytes])
        listed = cli("list")
        assert list(listed["unreadable"]) == [item]
        assert len(listed["sessions"] + listed["models"]) == items - 1
        for words in (command, ("show", item)):
            assert path.name in cli(*words, status=2)["error"]
    cli("remove", item, "--yes")
    assert cli("list")["unreadable"] == {}


def test_a_damaged_image_names_its_session(stored, cli):
    with closing(sqlite3.connect(stored.session("correction").path)) as database, database:
        database.execute("UPDATE images SET encoded = substr(encoded, 1, 700)")
    for words in (RETRAIN, ("evaluate", "fixed", "--on", "correction")):
        assert "correction.sqlite is damaged" in cli(*words, status=2)["error"]


def test_a_truncated_cyclegan_is_trained_again(stored, cli):
    command = "--like", "dusk", "cyclegan.updates=1"
    before = set(stored.generators.iterdir())
    cli("augment", "killed", "first", *command)
    (path,) = set(stored.generators.iterdir()) - before
    whole = path.read_bytes()
    path.write_bytes(whole[:-1])
    cli("augment", "killed", "second", *command)
    assert path.read_bytes() == whole


@pytest.mark.parametrize(("file", "item", "command"), FILES)
def test_a_newer_format_is_refused_by_name_and_left_alone(stored, cli, file, item, command):
    path = stored.root / file
    if path.suffix == ".sqlite":
        with closing(sqlite3.connect(path)) as database:
            database.execute("PRAGMA user_version = 4")
    elif path.suffix == ".json":
        path.write_text(json.dumps({"format_version": 4}))
    else:
        path.write_bytes(save(load(path.read_bytes()), {"format_version": "4"}))
    newer, error = path.read_bytes(), cli(*command, status=2)["error"]
    assert item in error
    assert "has format version 4, but this drivecl reads up to 3" in error
    assert path.read_bytes() == newer


def test_a_newer_cyclegan_is_refused_and_not_trained_over(stored, cli):
    (path,) = stored.generators.iterdir()
    path.write_bytes(newer := save(load(path.read_bytes()), {"format_version": "4"}))
    assert f"{path.name} has format version 4" in cli(*RETRAIN, "cyclegan=field", status=2)["error"]
    assert path.read_bytes() == newer


class Trap:
    """Unpickled, it makes a folder."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_no_pickle_is_loaded(stored, cli, tmp_path):
    trap, scores = Trap(tmp_path / "sprung"), cli(*DRIVE)
    (cached,) = (stored.root / "cache").iterdir()
    np.savez(cached, ends=np.array([trap]))
    assert cli(*DRIVE) == scores
    torch.save(trap, stored.model("fixed").weights())
    assert "damaged" in cli(*DRIVE, status=2)["error"]
    assert not trap.path.exists()


@pytest.mark.slow
def test_output_that_cannot_be_written_is_a_failure_and_never_a_regression(stored):
    reader, writer = os.pipe()
    os.close(reader)
    for option in ((), ("--json",)):
        command = [sys.executable, "-m", "drivecl", "list", "-w", stored.root, *option]
        ended = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
        assert (ended.returncode, b"Traceback" in ended.stderr) == (3, False)
    os.close(writer)


@pytest.mark.slow
def test_a_pipe_takes_any_letter_whatever_the_systems_encoding(stored):
    printed = subprocess.check_output(
        [sys.executable, "-m", "drivecl", "show", "tub", "-w", stored.root],
        env={**os.environ, "PYTHONIOENCODING": "cp1252"},
    )
    assert "soirée" in printed.decode()
    assert "\N{FULL BLOCK}" in printed.decode()


@pytest.mark.parametrize(
    "words",
    [DRIVE, RETRAIN, ("evaluate", "fixed", "--on", "killed"), ("capture", "fixed", "new"), ("hunt", "fixed")],
)
def test_a_model_that_gives_nan_is_an_error_and_never_a_score(stored, cli, words):
    path = stored.model("fixed").weights()
    weights = load(path.read_bytes()) | {"steering_scale": torch.tensor(torch.nan)}
    path.write_bytes(save(weights, {"format_version": "1"}))
    assert "not a number" in cli(*words, status=2)["error"]


def test_an_empty_session_is_an_error_and_never_a_score(stored, cli):
    with stored.new_session("empty", stored.session("dusk").info):
        pass
    assert cli("show", "empty")["frames"] == 0
    for words in ("train new empty", "retrain fixed new empty", "evaluate fixed --on empty"):
        assert "empty has no labelled frames" in cli(*words.split(), status=2)["error"]
