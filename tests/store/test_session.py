import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drivecl.errors import InputError
from drivecl.store.model import Model, ModelInfo, SessionNote, Training
from drivecl.store.records import DriveInfo, Frame, Kind, Rig, SessionInfo, Split, split_at
from drivecl.world.corner_cases import CORNER_CASES
from drivecl.world.scenarios import Scenario

RIG = Rig("test", 200, 66, 0, 0, "turns", None)


def write(workspace, name, frames, *, error=None, keep_partial=False):
    new = workspace.new_recording if keep_partial else workspace.new_session
    with new(name, SessionInfo(Kind.IMPORT, RIG, 30, {})) as writer:
        writer.add_drive(DriveInfo("origin", "fog"))
        for number, frame in enumerate(frames):
            writer.add_frame(frame, bytes([number]))
        if error:
            raise error


def test_frames_round_trip_and_only_labelled_unerased_centre_ones_count(workspace):
    frames = [
        Frame(0, 0.0, 0.25, Split.HELD_OUT, "centre", None, 0.3, "expert", 15.0, 1.0, 2.0, 0.1),
        Frame(0, 0.0, 0.5, view="left", source=0),
        Frame(0, 0.1, None, driver="model"),
        Frame(0, 0.2, 0.1, erased=True),
    ]
    write(workspace, "sjö", frames)
    session = workspace.session("sjö")
    assert list(session.read(range(4))) == [(frame, bytes([number])) for number, frame in enumerate(frames)]
    assert (session.frame_count, session.weathers, session.info.rig) == (1, ["fog"], RIG)
    assert session.info.finished


def test_held_out_blocks_keep_half_a_second_from_training_frames():
    times_s = np.arange(0, 190, 0.05)
    splits = np.array([split_at(time_s) for time_s in times_s])
    held_s, train_s = times_s[splits == Split.HELD_OUT], times_s[splits == Split.TRAIN]
    assert len(held_s) / len(times_s) == pytest.approx(0.105, abs=0.005)
    assert np.abs(held_s[:, None] - train_s).min() >= 0.5


def test_an_interrupted_item_leaves_nothing_but_an_interrupted_recording_stays(workspace):
    for name, keep_partial in (("staged", False), ("recorded", True)):
        with pytest.raises(KeyboardInterrupt):
            write(workspace, name, [Frame(0, 0.0, 0.1)], error=KeyboardInterrupt, keep_partial=keep_partial)
    assert workspace.session_names() == ["recorded"]
    session = workspace.session("recorded")
    assert (session.frame_count, session.info.finished) == (1, False)


def test_nothing_is_overwritten(workspace):
    write(workspace, "one", [Frame(0, 0.0, 0.1)])
    with pytest.raises(InputError, match="already exists"):
        write(workspace, "one", [])
    with pytest.raises(InputError, match="already exists"), workspace.new_model("one"):
        pass
    assert workspace.session("one").frame_count == 1


@pytest.mark.parametrize("name", ["../x", "/x", "a/b", "a\\b", "", ".", "..", "a=b", "<b>", "x" * 61, "a\n"])
def test_names_cannot_escape_the_workspace(workspace, name):
    with pytest.raises(InputError, match="cannot be a name"):
        write(workspace, name, [])


NUMBERS = st.floats(allow_nan=False, allow_infinity=False)
FRAMES = st.builds(
    Frame,
    drive=st.just(0),
    time_s=NUMBERS,
    split=st.sampled_from(Split),
    view=st.text(),
    source=st.none() | st.integers(0, 2**62),
    record=st.none() | st.integers(0, 2**62),
    throttle=st.none() | NUMBERS,
    unscaled_speed=st.none() | NUMBERS,
    driver=st.none() | st.text(),
    erased=st.booleans(),
    **dict.fromkeys(("label", "applied", "speed_mps", "x_m", "y_m", "heading_rad"), st.none() | NUMBERS),
)
RIGS = st.builds(Rig, degrees_per_unit=st.none() | NUMBERS)
CONFIGS = st.dictionaries(st.text(), st.none() | st.booleans() | st.integers() | NUMBERS | st.text())


@pytest.mark.slow
@given(st.lists(st.tuples(FRAMES, st.binary()), max_size=6), RIGS, CONFIGS, st.text())
def test_whatever_a_session_is_given_it_gives_back(workspace, rows, rig, config, weather):
    info, drive = SessionInfo(Kind.IMPORT, rig, None, config), DriveInfo("origin", weather)
    with workspace.new_session("any", info) as writer:
        writer.add_drive(drive)
        for row in rows:
            writer.add_frame(*row)
    session = workspace.session("any")
    found = session.info, session.drives, list(session.read(range(len(rows))))
    workspace.remove("any")
    assert found == (replace(info, finished=True), [drive], rows)


@given(RIGS, CONFIGS, st.lists(st.sampled_from(list(CORNER_CASES)).map(Scenario)), st.text())
def test_whatever_a_model_is_given_it_gives_back(tmp_path, rig, config, scenarios, word):
    note = SessionNote(word, word, 1, [word], False, [word], scenarios, [word], [word])
    info = ModelInfo(rig, [Training(word, 0, [note])], "none", 1, 0, config)
    info.write(tmp_path, np.array([7, -3, 7]))
    assert replace(Model(tmp_path).info, checksums={}) == info
    assert Model(tmp_path).learned().tolist() == [-3, 7]


def test_a_journal_whose_session_was_deleted_by_hand_is_not_played_into_the_next(workspace):
    write(workspace, "one", [Frame(0, 0.0, 0.1)] * 200)
    path, journal = (workspace.root / f"sessions/one.sqlite{suffix}" for suffix in ("", "-journal"))
    with closing(sqlite3.connect(path)) as database:
        database.executescript("PRAGMA synchronous = OFF; BEGIN; UPDATE frames SET label = 0")
        unfinished_commit = journal.read_bytes()
    path.unlink()
    journal.write_bytes(unfinished_commit)
    write(workspace, "one", [Frame(0, 0.0, 0.5)])
    assert workspace.session("one").index["label"].tolist() == [0.5]
