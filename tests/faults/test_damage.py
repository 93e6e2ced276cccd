"""Damage inside a stored file is named, or changes no result."""

import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from bit_flips import NAMED, SILENT, flip

DRIVE = "evaluate", "fixed", "drives=1", "scenario=normal", "scenario.length_m=30"
RETRAIN = "retrain", "fixed", "new", "correction", "train.updates=1"


def flip_in_the_middle(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


@pytest.mark.slow
def test_over_a_thousand_flipped_bits_give_no_wrong_result(checksummed, cli):
    cli(*DRIVE)
    counts = flip(checksummed, per_file=100, seed=0)
    results = Counter(result for _, result in counts.elements())
    assert (results.total() > 1000, results[SILENT]) == (True, 0)
    assert {kind for kind, result in counts if result == NAMED} == {"session", "model", "memory", "CycleGAN"}


@pytest.mark.slow
def test_the_same_flips_do_go_unseen_in_format_1(stored):
    assert flip(stored, per_file=10, seed=0)["session", SILENT]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "commands"),
    [
        ("weights.safetensors", [DRIVE, RETRAIN, ("export", "fixed", "fixed.onnx"), ("show", "fixed")]),
        ("learned.safetensors", [("evaluate", "fixed", "--on", "dusk"), RETRAIN]),
        ("model.json", [DRIVE]),
    ],
)
def test_a_damaged_model_is_never_scored_learned_from_or_exported(
    checksummed, cli, file, commands, monkeypatch
):
    monkeypatch.chdir(checksummed.root)
    cli(*DRIVE)  # so that the cache could answer for it
    flip_in_the_middle(checksummed.root / "models/fixed" / file)
    for words in commands:
        assert file in cli(*words, status=2)["error"]
    assert list(cli("list")["unreadable"]) == ["fixed"]


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE frames SET label = -label WHERE id = 70",
        "UPDATE frames SET split = 'held_out' WHERE id = 70",
        "UPDATE images SET encoded = (SELECT encoded FROM images WHERE id = 71) WHERE id = 70",
        "DELETE FROM frames WHERE id = (SELECT max(id) FROM frames)",
        "DELETE FROM images WHERE id = 70",
        "UPDATE drives SET info = replace(info, 'day', 'fog')",
    ],
)
def test_a_session_whose_rows_changed_is_named(checksummed, cli, change):
    with closing(sqlite3.connect(checksummed.session("correction").path)) as database, database:
        database.execute(change)
    for words in (RETRAIN, ("evaluate", "fixed", "--on", "correction"), ("show", "correction")):
        assert "correction.sqlite" in cli(*words, status=2)["error"]


@pytest.mark.slow
def test_another_models_weights_are_refused_but_other_line_ends_are_no_damage(checksummed, cli):
    cli(*RETRAIN)
    fixed, new = (checksummed.model(name) for name in ("fixed", "new"))
    info = fixed.folder / "model.json"
    info.write_bytes(info.read_bytes().replace(b"\n", b"\r\n"))
    assert cli("show", "fixed")["memory_frames"] == 40
    fixed.weights().write_bytes(new.weights().read_bytes())
    assert "another model's" in cli(*DRIVE, status=2)["error"]


@pytest.mark.slow
def test_a_damaged_cyclegan_is_named_as_it_is_trained_again(checksummed, cli, monkeypatch):
    notices = []
    monkeypatch.setattr("drivecl.store.staging.notice", lambda text, style: notices.append(text))
    before, like = set(checksummed.generators.iterdir()), ("--like", "dusk", "cyclegan.updates=1")
    cli("augment", "correction", "first", *like)
    (path,) = set(checksummed.generators.iterdir()) - before
    whole = path.read_bytes()
    flip_in_the_middle(path)
    cli("augment", "correction", "second", *like)
    assert (notices, path.read_bytes()) == ([f"{path} is damaged, so it is made again."], whole)
