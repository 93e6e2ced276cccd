"""Checkpoints, and recordings that were cut short."""

import os
import signal
import subprocess
import sys
from itertools import count

import numpy as np
import pytest

from drivecl.learning import checkpoint
from drivecl.learning.checkpoint import Checkpoint
from drivecl.store.session_writer import SessionWriter

TRAININGS = {
    "simulated": "train new correction train.updates=9 memory=none",
    "imported": "train new tub train.updates=9 memory=none",
    "retraining": "retrain fixed new correction train.updates=9 memory=random memory.budget=99 augment=false",
    "light": "augment killed new --like dusk cyclegan.updates=9",
    "resnet": "retrain fixed new killed train.updates=1 cyclegan=resnet cyclegan.updates=9 "
    "cyclegan.training_width_px=64 memory.budget=99",
}
RECORD = "record", "new", "drives=1", "scenario.length_m=30"


@pytest.fixture
def updates(monkeypatch):
    """The numbers of the updates made. Ctrl-C comes after the one that is `stop_at`."""

    class Made(list):
        stop_at = None

    def watched(self, number, rng_state, save=Checkpoint.save_if_due):
        save(self, number, rng_state)
        made.append(number)
        if number == made.stop_at:
            raise KeyboardInterrupt

    made = Made()
    monkeypatch.setattr(checkpoint, "_EVERY_S", 0)
    # So that one stop falls inside a stage, and another at its end.
    monkeypatch.setattr("drivecl.learning.training._STAGE_UPDATES", 2)
    monkeypatch.setattr(Checkpoint, "save_if_due", watched)
    return made


def taken_out(workspace):
    """All weights that the command left, which then go."""
    paths = [*workspace.generators.iterdir(), *workspace.root.glob("models/new/*.safetensors")]
    weights = [path.read_bytes() for path in sorted(paths)]
    for path in paths:
        path.unlink()
    workspace.remove("new")
    return weights


@pytest.mark.parametrize("training", TRAININGS)
@pytest.mark.slow
def test_a_training_goes_on_from_its_checkpoint_to_the_very_same_weights(stored, cli, updates, training):
    words = TRAININGS[training].split()
    next(stored.generators.iterdir()).unlink()
    cli(*words)
    unbroken, all_updates = taken_out(stored), updates.copy()
    updates.clear()
    for updates.stop_at in (3, 8):  # the second lies among the updates that a CycleGAN averages
        cli(*words, status=130)
    updates.stop_at = None
    cli(*words)
    assert updates == all_updates
    assert taken_out(stored) == unbroken != []
    # No checkpoint is left, only an import's calibration.
    assert [np.load(path).files for path in stored.root.glob("cache/*")] == [["json"]] * (
        " tub " in TRAININGS[training]
    )


@pytest.mark.parametrize(
    ("training", "change"),
    [
        ("simulated", "seed=1"),
        ("simulated", "train.updates=8"),
        ("simulated", "train.jitter=false"),
        ("simulated", "dusk"),
        ("retraining", "train.replay_share=0.5"),
        ("retraining", "memory=none"),
        ("retraining", "killed"),
        ("light", "cyclegan.cycle_weight=5"),
    ],
)
@pytest.mark.slow
def test_a_changed_training_starts_afresh_and_leaves_the_checkpoint(stored, cli, updates, training, change):
    words, updates.stop_at = TRAININGS[training].split(), 3
    for arguments in (words, [*words, change]):
        cli(*arguments, status=130)
    updates.stop_at = 4
    cli(*words, status=130)
    assert updates == [1, 2, 3, 1, 2, 3, 4]


@pytest.mark.slow
def test_a_truncated_checkpoint_or_other_frames_under_the_same_name_start_afresh(
    stored, cli, updates, make_tub
):
    words, updates.stop_at = TRAININGS["imported"].split(), 2
    cli(*words, status=130)
    for path in stored.root.glob("cache/*"):
        path.write_bytes(path.read_bytes()[:-1])
    cli(*words, status=130)
    cli("remove", "tub", "--yes")
    cli("import", make_tub(), "tub")
    cli(*words, status=130)
    assert updates == [1, 2] * 3


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="it sends a POSIX signal")
def test_a_kill_costs_a_recording_less_than_a_second(workspace):
    """The clock is the driver's: 30 frames a second."""
    code = """
import os, signal, types
from drivecl.cli.main import main
from drivecl.store import session_writer
add, clock = session_writer.SessionWriter.add_frame, types.SimpleNamespace(now_s=0)
session_writer.time = types.SimpleNamespace(monotonic=lambda: clock.now_s)
def add_until_killed(writer, frame, image):
    clock.now_s = frame.time_s
    return add(writer, frame, image) if frame.time_s < 5.99 else os.kill(os.getpid(), signal.SIGKILL)
session_writer.SessionWriter.add_frame = add_until_killed
main()
"""
    ended = subprocess.run([sys.executable, "-c", code, "record", "new", "drives=1", "-w", workspace.root])
    assert ended.returncode == -signal.SIGKILL
    session = workspace.session("new")
    assert 5 < session.index["time_s"][-1] < 6
    assert len(session.images(range(len(session.index)))) == len(session.index)


def test_an_unfinished_recording_gives_way_only_to_one_that_holds_all_of_it(workspace, cli, monkeypatch):
    def add_twenty(writer, *row, add=SessionWriter.add_frame, calls=count()):  # noqa: B008
        if next(calls) == 20:
            raise KeyboardInterrupt
        return add(writer, *row)

    monkeypatch.setattr(SessionWriter, "add_frame", add_twenty)
    cli(*RECORD, status=130)
    begun = workspace.session("new").frames()
    assert "already exists" in cli(*RECORD, "seed=1", status=2)["error"]
    with monkeypatch.context() as another_version:
        another_version.setattr("drivecl.driving.expert._NOISE_MEMORY_S", 0.05)
        assert "other frames" in cli(*RECORD, status=2)["error"]
    assert workspace.session("new").frames() == begun
    assert cli(*RECORD)["finished"]
    assert workspace.session("new").frames()[:20] == begun
    assert "already exists" in cli(*RECORD, status=2)["error"]
