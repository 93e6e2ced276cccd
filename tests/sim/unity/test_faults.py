"""A missing, dead, hung or foreign player: a clear error, no process left, and nothing lost."""

import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from drivecl.sim.camera import Camera
from drivecl.sim.settings import SimSettings
from drivecl.sim.unity.link import PlayerError
from drivecl.sim.unity.player import Player
from drivecl.sim.unity.simulator import UnitySimulator

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _logs_in_the_tests_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(tmp_path))


@pytest.fixture
def pids(tmp_path):
    return tmp_path / "pids"


@pytest.fixture
def unity(stand_in, pids):
    return lambda *options: ("sim=unity", f"sim.executable={stand_in('--pids', pids, *options)}")


def running(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.fixture
def assert_gone(pids, wait_until):
    return lambda: wait_until(lambda: not any(map(running, pids.read_text().split())))


@pytest.mark.parametrize("calls", [0, 1, 2], ids=["before the handshake", "in the middle", "just after"])
def test_a_player_killed_around_the_handshake(cli, workspace, unity, calls, assert_gone):
    error = cli("record", "drive", *unity("--fault=kill", f"--after-calls={calls}"), status=3)["error"]
    assert "died of signal 9" in error
    assert "this player writes to stdout" in Path(re.search(r"log is (.*\.log)", error)[1]).read_text()
    assert workspace.session_names() == []
    assert_gone()


@pytest.mark.parametrize(("calls", "cause"), [(0, "did not connect"), (1, "did not answer")])
def test_a_player_that_hangs_in_the_handshake(cli, unity, calls, cause, assert_gone):
    hanging = unity("--fault=hang", f"--after-calls={calls}")
    assert f"{cause} within 8 s" in cli("record", "drive", *hanging, "sim.timeout_s=8", status=3)["error"]
    assert_gone()


@pytest.mark.parametrize(
    ("fault", "cause"), [("kill", "died of signal 9"), ("hang", "did not answer"), ("quit", "left Play mode")]
)
def test_a_player_lost_in_mid_drive_leaves_every_frame_so_far(
    cli, workspace, unity, fault, cause, assert_gone
):
    # The handshake, the camera, the scene and the car take five calls, and each step one.
    failing = unity(f"--fault={fault}", "--after-calls=45")
    assert (
        cause in cli("record", "drive", *failing, "side_views_every=0", "sim.timeout_s=10", status=3)["error"]
    )
    assert_gone()
    shown = cli("show", "drive")
    assert (shown["frames"], shown["finished"]) == (41, False)
    assert workspace.session("drive").images(range(41)).std(axis=(1, 2, 3)).min() > 10


def test_a_capture_keeps_what_it_recorded_and_leaves_no_empty_session(tiny_loop, cli, unity):
    cli("capture", "base", "early", *unity("--fault=kill", "--after-calls=6"), status=3)
    cli("capture", "base", "late", *unity("--fault=kill", "--after-calls=250"), status=3)
    assert "early" not in tiny_loop.session_names()
    assert tiny_loop.session("late").frame_count > 10


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--format-version=2", "reads scenario format 2, but this drivecl writes 1"),
        ("--behavior=3DBall", "not drivecl's"),
        ("--api-version=2.0.0", "protocol 2.0.0"),
    ],
)
def test_a_player_of_another_kind_is_refused_before_anything_is_written(
    cli, workspace, unity, option, cause, assert_gone
):
    assert cause in cli("record", "drive", *unity(option), status=3)["error"]
    assert workspace.session_names() == []
    assert_gone()


def test_a_players_complaint_is_an_error_and_ends_the_connection(stand_in):
    simulator = UnitySimulator(Camera(), SimSettings("unity", stand_in()))
    with pytest.raises(PlayerError, match="Unity reports: There is no message of kind 9"):
        simulator._player.tell(bytes.fromhex("000000000000f03f 0000000000002240"))
    with pytest.raises(PlayerError, match="closed"):
        simulator.step(0, 0.0)


def test_something_that_is_no_build_is_bad_input(cli, workspace, tmp_path):
    (tmp_path / "notes.txt").write_text("not a program")
    for name, cause in (("absent", "does not exist"), ("", "is a folder"), ("notes.txt", "Cannot run")):
        assert (
            cause
            in cli("record", "drive", "sim=unity", f"sim.executable={tmp_path / name}", status=2)["error"]
        )
    assert workspace.session_names() == list(tmp_path.glob("*.log")) == []


def test_an_editor_that_never_plays_and_a_port_in_use(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        waiting = "record", "drive", "sim=unity", f"sim.port={taken.getsockname()[1]}", "sim.timeout_s=1"
        assert "is in use" in cli(*waiting, status=2)["error"]
    assert "press Play" in cli(*waiting, status=3)["error"]


def test_the_server_listens_on_loopback_alone_and_closing_tidies_up(stand_in, pids, tmp_path, assert_gone):
    def listening():
        sockets = psutil.Process().net_connections()
        return {one.laddr.ip.removeprefix("::ffff:") for one in sockets if one.status == psutil.CONN_LISTEN}

    player = Player(SimSettings("unity", stand_in("--pids", pids)))
    assert listening() == {"127.0.0.1"}
    player.close()
    player.close()
    assert not listening()
    assert not list(tmp_path.glob("*.log"))
    assert_gone()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "killed"])
def test_the_player_ends_when_drivecl_does(workspace, unity, pids, ending, assert_gone, wait_until):
    command = [sys.executable, "-m", "drivecl", "record", "drive", *unity(), "-w", workspace.root]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as drivecl:
        wait_until(lambda: workspace.is_session("drive") and workspace.session("drive").frame_count)
        drivecl.send_signal(ending)
        assert "Traceback" not in drivecl.communicate(timeout=60)[1]
    if ending == signal.SIGKILL:  # nobody is left to end the stand-in's helper
        os.kill(int(pids.read_text().split()[1]), signal.SIGKILL)
    assert_gone()
    assert workspace.session("drive").frame_count


def test_a_program_that_forgets_to_close_still_exits_and_ends_the_player(stand_in, pids, assert_gone):
    code = (
        "import sys, gymnasium; gymnasium.make('drivecl:drivecl/UnityLaneKeeping-v0', executable=sys.argv[1])"
    )
    subprocess.run([sys.executable, "-c", code, stand_in("--pids", pids)], check=True, timeout=120)
    assert_gone()
