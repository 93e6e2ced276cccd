import json
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import numpy as np
import pytest

from drivecl.errors import InputError
from drivecl.store.records import DriveInfo, Frame, Kind, Rig, SessionInfo, Split, split_at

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


def test_a_killed_recording_opens_and_its_name_can_be_freed(workspace, cli):
    command = [sys.executable, "-m", "drivecl", "record", "long", "drives=1000", "-w", workspace.root]
    with subprocess.Popen(command) as recording:
        committed, deadline_s = 0, time.monotonic() + 300
        while not committed and recording.poll() is None and time.monotonic() < deadline_s:
            time.sleep(0.2)
            with suppress(InputError):
                committed = workspace.session("long").frame_count
        refusal = cli("remove", "long", "--yes", status=2)
        recording.kill()
    assert "Another drivecl command" in refusal["error"]
    session = workspace.session("long")
    assert session.frame_count >= committed > 0
    assert not session.info.finished
    assert session.images([len(session.index) - 1]).shape == (1, 66, 200, 3)
    cli("remove", "long", "--yes")
    assert not list((workspace.root / "sessions").iterdir())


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


def test_newer_formats_are_refused_by_name(tiny_loop):
    with closing(sqlite3.connect(tiny_loop.session("normal").path)) as database:
        database.execute("PRAGMA user_version = 2")
    (tiny_loop.model("base").folder / "model.json").write_text(json.dumps({"format_version": 2}))
    for read, name in ((tiny_loop.session, "normal"), (tiny_loop.model, "base")):
        with pytest.raises(InputError, match=f"{name}.* has format version 2"):
            read(name)


@pytest.mark.parametrize("kept_bytes", [0, 10_000])
def test_a_truncated_session_is_an_error_that_hides_no_other_item(tiny_loop, cli, kept_bytes):
    path = tiny_loop.session("normal").path
    path.write_bytes(path.read_bytes()[:kept_bytes])
    listed = cli("list")
    assert "Cannot read the session" in listed["unreadable"]["normal"]
    assert [session["session"] for session in listed["sessions"]] == ["correction"]
