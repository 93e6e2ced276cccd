"""The real window on a virtual screen, driven by real key events. Nothing here depends on the frame rate."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import ImageGrab

from drivecl.policies.kinds import load_network
from drivecl.world.course import build_course
from drivecl.world.intent import intended_offsets_m
from drivecl.world.pursuit import steering_towards


@pytest.fixture
def display():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("testing the real window needs Xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1120x620x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


@pytest.fixture
def window(display, workspace, wait_until):
    """Run a command, and yield its process and a way to press keys once its window has drawn."""
    environment = {**os.environ, "DISPLAY": display, "SDL_VIDEODRIVER": "x11"}

    def xdotool(*words):
        return subprocess.check_output(["xdotool", *words], env=environment, timeout=60)

    @contextmanager
    def opened(*arguments):
        command = [sys.executable, "-m", "drivecl", *arguments, "-w", workspace.root, "--json"]
        with subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        ) as drivecl:
            try:
                wait_until(lambda: np.std(ImageGrab.grab(xdisplay=display)) > 20)
                xdotool("windowfocus", "--sync", xdotool("search", "--pid", str(drivecl.pid)).split()[0])
                yield drivecl, xdotool
            finally:
                drivecl.kill()

    return opened


def centre_frames(workspace, name):
    session = workspace.session(name)
    return [frame for frame, _ in session.read(np.flatnonzero(session.index["centre"]))]


@pytest.mark.slow
def test_real_keys_take_over_from_a_model_and_hand_back(tiny_loop, window, wait_until):
    def drivers():
        return "".join(frame.driver[0] for frame in centre_frames(tiny_loop, "mine"))

    # Slowly and gently, so that no delay in this test can run the car off the road.
    settings = "driver=human", "scenario=normal", "scenario.speed_mps=5", "human.reach_deg=1"
    with window("capture", "base", "mine", *settings) as (drivecl, xdotool):
        xdotool("key", "space")
        wait_until(lambda: len(drivers()) > 50)
        xdotool("keydown", "Right")
        wait_until(lambda: drivers().count("h") > 15)
        xdotool("keyup", "Right", "key", "Return")
        wait_until(lambda: drivers().endswith("m" * 10))
        xdotool("key", "Escape")
        printed = json.loads(drivecl.communicate(timeout=60)[0])

    session, frames = tiny_loop.session("mine"), centre_frames(tiny_loop, "mine")
    start, end = drivers().index("h"), drivers().rindex("h") + 1
    assert set(drivers()[start:end]) == {"h"}
    assert printed["takeovers"] == [{"drive": 1, "time_s": pytest.approx(start / 30), "by": "human"}]
    assert (printed["finished"], printed["frames"]) == (True, end - start + 33)

    applied_deg = 25 * np.array([frame.applied for frame in frames])
    positions = np.flatnonzero(session.index["centre"])
    models_own = load_network(tiny_loop.model("base")).predict(session.images(positions[:start]))
    assert applied_deg[:start] == pytest.approx(25 * models_own, abs=0.15)
    assert np.diff(applied_deg[start - 1 : start + 10]) == pytest.approx(1 / 21)

    course = build_course(session.drives[0].plan)
    places = np.array([course.road.locate(frame.pose, 20 + step / 6) for step, frame in enumerate(frames)])
    human = np.array([frame.driver == "human" for frame in frames[:-1]])
    aims_m = intended_offsets_m(places[1:, 1], human, np.zeros_like(human), 0.4)
    for step, frame in enumerate(frames):
        if start - 33 <= step < end:
            aim = course.road.pose_at(places[step, 0] + 4, aims_m[step])
            assert frame.label == pytest.approx(steering_towards(frame.pose, aim), abs=1e-4)
        else:
            assert frame.label is None


@pytest.mark.parametrize(
    ("ending", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)], ids=["Ctrl-C", "killed"]
)
@pytest.mark.slow
def test_an_interrupted_drive_is_kept(workspace, window, wait_until, ending, status):
    with window("record", "mine", "driver=human") as (drivecl, xdotool):
        xdotool("key", "space")
        wait_until(lambda: workspace.session("mine").frame_count > 10)
        drivecl.send_signal(ending)
        assert b"Traceback" not in drivecl.communicate(timeout=60)[1]
        assert drivecl.returncode == status
    assert workspace.session("mine").frame_count > 10
    assert not workspace.session("mine").info.finished


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
@pytest.mark.parametrize(
    ("command", "alternative"),
    [
        ("record mine driver=human", "driver=expert"),
        ("capture base mine driver=human", "driver=expert"),
        ("evaluate base --watch", "the report has clips"),
    ],
)
def test_with_no_display_it_says_so_and_names_the_alternative(
    tiny_loop, cli, monkeypatch, command, alternative
):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "SDL_VIDEODRIVER"):
        monkeypatch.delenv(name, raising=False)
    error = cli(*command.split(), status=2)["error"]
    assert "no display" in error
    assert alternative in error
    assert not tiny_loop.is_session("mine")
