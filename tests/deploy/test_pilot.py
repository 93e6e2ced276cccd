"""`pilot` against a stand-in on loopback that sends the Udacity simulator's frames."""

import base64
import json
import re
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from drivecl.deploy import pilot as pilot_workflow
from drivecl.deploy.pilot_drive import CruiseControl, PilotLog
from drivecl.deploy.settings import PilotConfig
from drivecl.policies.kinds import load_network
from drivecl.store.images import decode, encode

pytestmark = pytest.mark.slow


@pytest.fixture
def images(cli, tmp_path):
    """The frames that the model `base` learned from."""
    paths = [tmp_path / f"center_{number}.jpg" for number in range(5)]
    for number, path in enumerate(paths):
        picture = Image.new("RGB", (320, 160), "darkgreen")
        picture.paste("white", (60 * number, 0, 60 * number + 40, 160))
        picture.save(path)
    rows = (f"{path.name},,,{(number - 2) / 4},0,0,9" for number, path in enumerate(paths))
    (tmp_path / "driving_log.csv").write_text("\n".join(rows))
    cli("import", tmp_path / "driving_log.csv", "lake")
    cli("train", "base", "lake", "train.updates=60")
    return [path.read_bytes() for path in paths]


@pytest.fixture
def serving(cli, monkeypatch, wait_until):
    """Run `pilot` in a thread for one drive. Yields its port, its notices and its future result."""

    @contextmanager
    def serve(status=0):
        notices = []
        monkeypatch.setattr(pilot_workflow, "notice", lambda text, *_, **__: notices.append(text))
        with ThreadPoolExecutor(1) as thread:
            result = thread.submit(cli, "pilot", "base", "port=0", "drives=1", status=status)
            wait_until(lambda: notices or result.done())
            yield port_in(notices[0]), notices, result

    return serve


def port_in(line):
    return int(re.search(r"Listening on 127\.0\.0\.1:(\d+)", line)[1])


class Simulator:
    """Like the real one, it sends its current frame once for each "open" event and each answer."""

    def __init__(self, link, opens):
        self.link, self.owed = link, opens

    def show(self, message):
        """Play one frame, and return the last answer to it, which is the one that the car keeps."""
        for _ in range(self.owed):
            self.link.send(message)
        answers = [self.link.recv(30)]
        self.link.send("2")  # its pong comes after every other answer
        answers += iter(lambda: self.link.recv(30), "3")
        self.owed = len(answers)
        return answers[-1]


@contextmanager
def simulator(port, opens=2, **options):
    """The real one never sends the namespace's connect, is the one to ping, and fires "open" twice.

    It can miss an "open" that comes while its scene is still starting.
    """
    with connect(
        f"ws://127.0.0.1:{port}/socket.io/?EIO=4&transport=websocket", proxy=None, **options
    ) as link:
        opening = link.recv(30)
        assert opening[0] == "0"
        assert json.loads(opening[1:])["sid"]
        assert link.recv(30) == "40"
        assert ask(link, "2") == "3"
        yield Simulator(link, opens)


def ask(link, message):
    link.send(message)
    return link.recv(30)


def telemetry(image, speed_mph=0.0, mark="."):
    numbers = {"steering_angle": -2.5, "throttle": 0.2, "speed": speed_mph}
    texts = {name: f"{value:.4f}".replace(".", mark) for name, value in numbers.items()}
    return "42" + json.dumps(["telemetry", {**texts, "image": base64.b64encode(image).decode()}])


def command(answer, mark="."):
    name, values = json.loads(answer.removeprefix("42"))
    assert name == "steer"
    assert all(re.fullmatch(rf"-?[01]{re.escape(mark)}\d+", text) for text in values.values())
    return [float(values[key].replace(mark, ".")) for key in ("steering_angle", "throttle")]


def test_an_imported_file_drives(cli, workspace, images, serving, tmp_path):
    (expected,) = load_network(workspace.model("base")).predict(decode(images[0])[None].copy())
    path = cli("export", "base", tmp_path / "base.tflite")["path"]
    cli("remove", "base", "--yes")
    cli("import", path, "base", "--like", "lake")
    with serving() as (port, _, result):
        with simulator(port) as sim:
            assert command(sim.show(telemetry(images[0])))[0] == pytest.approx(expected, abs=1e-4)
        assert result.result(30)["drives"][0]["frames"] == 1


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C is sent as a POSIX signal")
def test_it_drives_in_each_locale_counts_overrides_and_reports_at_ctrl_c(workspace, images):
    expected = load_network(workspace.model("base")).predict(np.stack([decode(image) for image in images]))
    assert np.diff(np.sort(expected)).min() > 1e-4
    arguments = [sys.executable, "-m", "drivecl", "pilot", "base", "port=0", "--json", "-w", workspace.root]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = port_in(next(line for line in server.stderr if "Listening" in line))
            with simulator(port) as sim:
                answers = [command(sim.show(telemetry(image, 8.5, ",")), ",") for image in images]
                assert [steering for steering, _ in answers] == pytest.approx(expected, abs=1e-5)
                assert answers[0][1] == pytest.approx(0.05)
                sim.link.send("41")
            with simulator(port) as sim:
                assert [command(sim.show(telemetry(images[0], 30))) for _ in range(2)] == [
                    pytest.approx([expected[0], -1], abs=1e-5)
                ] * 2
                for empty in ("null", "{}"):
                    assert sim.show(f'42["telemetry",{empty}]') == '42["manual",{}]'
                server.send_signal(signal.SIGINT)
                printed, complaints = server.communicate(timeout=60)
        finally:
            server.kill()
    assert server.returncode == 0
    assert "Traceback" not in complaints
    first, second = json.loads(printed)["drives"]
    assert (first["frames"], first["overrides"], first["mean_speed_mph"]) == (5, 0, 8.5)
    assert (second["frames"], second["overrides"]) == (2, 1)
    assert 0 < first["latency_ms"]["median"] <= first["latency_ms"]["max"]


@pytest.mark.parametrize("opens", [1, 2])
def test_each_frame_counts_once_however_often_it_is_sent_and_a_standing_cars_all_count(
    images, serving, monkeypatch, opens
):
    clock = SimpleNamespace(now_s=0.0)
    monkeypatch.setattr(pilot_workflow, "time", SimpleNamespace(perf_counter=lambda: clock.now_s))
    # Three half-second windows of standing, and one of swerving.
    frames = [telemetry(images[0])] * 30 + [telemetry(images[4 * (step % 2)], 8) for step in range(10)]
    with serving() as (port, _, result), simulator(port, opens) as sim:
        for step, frame in enumerate(frames):
            clock.now_s = step / 20
            sim.show(frame)
    (drive,) = result.result()["drives"]
    assert [drive[name] for name in ("frames", "hz", "p_sm", "mean_speed_mph")] == pytest.approx(
        [40, 20, 0.25, 2]
    )


def test_it_says_when_it_hears_only_pings_and_outlasts_garbled_frames(images, serving, monkeypatch):
    monkeypatch.setattr(pilot_workflow, "_SILENCE_S", 0.2)
    garbled = ['42["telemetry",{"spe', '42["telemetry",{"speed":9}]', "42[]", telemetry(images[0][:700])]
    with serving() as (port, notices, result), simulator(port) as sim:
        for _ in range(10):
            time.sleep(0.05)
            assert ask(sim.link, "2") == "3"
        said = list(notices)
        sim.link.send('42["hello",{}]')
        answers = [sim.show(message) for message in (*garbled, telemetry(images[0]))]
    assert any("nothing has been heard" in text for text in said)
    assert answers[:-1] == ['42["manual",{}]'] * 4
    assert command(answers[-1])[1] == pytest.approx(0.9)
    assert result.result()["drives"][0]["unreadable_frames"] == 4


def test_a_web_page_is_turned_away_and_another_camera_ends_it(images, serving):
    with serving(status=2) as (port, _, result):
        with pytest.raises(InvalidStatus), simulator(port, origin="https://example.com"):
            pass
        with simulator(port) as sim, pytest.raises(ConnectionClosed):
            sim.show(telemetry(encode(np.zeros((66, 200, 3), np.uint8))))
    assert "sends 200x66" in result.result()["error"]


def test_a_port_in_use_and_a_model_of_another_car_are_named(cli, images, make_tub):
    assert (PilotConfig().host, PilotConfig().port) == ("127.0.0.1", 4567)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}" in cli("pilot", "base", f"port={port}", status=3)["error"]
    cli("import", make_tub(), "laps")
    cli("train", "donkey", "laps", "train.updates=1")
    assert "Donkeycar units" in cli("pilot", "donkey", status=2)["error"]


@pytest.mark.parametrize("hz", [10, 60])
@pytest.mark.parametrize(("start_mph", "wanted_mph"), [(0, 9), (0, 25), (30, 9)])
def test_the_speed_is_held_against_drag(hz, start_mph, wanted_mph):
    cruise, speeds_mph = CruiseControl(wanted_mph), [start_mph]
    for step in range(30 * hz):
        throttle = np.clip(cruise.throttle(speeds_mph[-1], step / hz), -1, 1)
        speeds_mph.append(speeds_mph[-1] + (10 * throttle - 0.3 * speeds_mph[-1]) / hz)
    assert speeds_mph[15 * hz :] == pytest.approx([wanted_mph] * (15 * hz + 1), abs=0.2)
    assert max(speeds_mph) <= max(start_mph, 1.2 * wanted_mph)


def test_p_sm_leaves_out_the_jump_at_an_override():
    log = PilotLog()
    for step in range(35):
        log.add_frame(step / 20, step / 20 + 0.004, 0.01 * step, 9)
    for now_s in (1.75, 1.8, 1.85):
        log.add_override(now_s)
    for step in range(40, 50):
        log.add_frame(step / 20, step / 20 + 0.004, -0.5 + 0.01 * (step % 2), 9)
    figures = log.figures()
    assert (figures.hz, figures.p_sm, figures.overrides, figures.override_s) == pytest.approx(
        (20, 0.25, 1, 0.25)
    )
    assert figures.latency_ms["p95"] == pytest.approx(4)
