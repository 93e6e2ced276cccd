import io
import json
import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from drivecl.sim.camera import Camera
from drivecl.sim.unity import messages
from drivecl.sim.unity.link import Link, PlayerError
from drivecl.sim.unity.player import BEHAVIOR
from drivecl.sim.unity.simulator import STATE_SENSOR, decode_frame
from drivecl.world.vehicle import Car

# isort: split
from google.protobuf.internal.decoder import _DecodeVarint32
from mlagents_envs.communicator_objects.agent_info_action_pair_pb2 import AgentInfoActionPairProto
from mlagents_envs.environment import UnityEnvironment
from mlagents_envs.rpc_utils import process_pixels
from mlagents_envs.side_channel import DefaultTrainingAnalyticsSideChannel
from mlagents_envs.side_channel.raw_bytes_channel import RawBytesChannel

pytestmark = pytest.mark.slow
UNITY_ID = "drivecl/UnityLaneKeeping-v0"


@pytest.fixture(autouse=True)
def _stock_decoder_on_a_whole_stream(monkeypatch):
    """Pillow 13.1 rejects the partial file object in ML-Agents' decoder, which only these tests use."""

    class OnePng(io.BytesIO):
        original_tell = io.BytesIO.tell

    monkeypatch.setattr("mlagents_envs.rpc_utils.OffsetBytesIO", OnePng)


@pytest.fixture
def real_observations(shared_data):
    """A .demo file is 33 bytes of metadata, then length-prefixed messages: the behaviour, and each step."""
    data, position, records = (shared_data / "unity/testdcvis.demo").read_bytes(), 33, []
    while position < len(data):
        size, start = _DecodeVarint32(data, position)
        position = start + size
        records.append(data[start:position])
    return [AgentInfoActionPairProto.FromString(record).agent_info.observations[0] for record in records[1:]]


def test_a_real_players_frames_decode_as_ml_agents_decodes_them_in_either_layout(real_observations):
    assert len(real_observations) == 38
    for observation in real_observations:
        expected = np.rint(255 * process_pixels(observation.compressed_data, 3))
        assert expected.shape == (84, 84, 3)
        assert expected.std() > 10
        assert np.array_equal(decode_frame(observation), expected)
        observation.shape[:] = 3, 84, 84
        assert np.array_equal(decode_frame(observation), expected)
    observation.shape[:] = 3, 66, 200
    with pytest.raises(PlayerError, match="sent 84x84"):
        decode_frame(observation)


@pytest.mark.filterwarnings("ignore:distutils")
def test_ml_agents_own_launcher_and_decoder_accept_the_stand_in(stand_in, taper_view, tmp_path, monkeypatch):
    class OnLoopback(UnityEnvironment):
        _get_communicator = staticmethod(lambda *_: link)

    monkeypatch.setenv("no_proxy", "localhost")
    link, channel, view = Link(0, 60), RawBytesChannel(messages.CHANNEL_ID), taper_view()
    silent = RawBytesChannel(DefaultTrainingAnalyticsSideChannel.CHANNEL_ID)
    executable = shutil.copy(stand_in("--channel-last"), tmp_path)
    env = OnLoopback(executable, base_port=link.port, side_channels=[channel, silent])
    for message in (
        messages.camera_message(Camera()),
        messages.scene_message(view.course.scene),
        messages.car_message(Car(view.pose, 15)),
    ):
        channel.send_raw_data(message)
        env.reset()
    centre, *_, state = env.get_steps(BEHAVIOR)[0].obs
    env.close()
    assert np.abs(255 * centre[0] - view.frame).max() < 1.01
    assert state[0, :3] == pytest.approx(view.pose, abs=1e-4)


def test_input_in_unitys_window_reaches_python_and_steers_nothing_by_itself(stand_in, tmp_path):
    held = tmp_path / "held"
    held.write_text("0 0 0")
    with gymnasium.make(UNITY_ID, executable=stand_in("--input", held)) as unity:
        builtin = gymnasium.make("drivecl/LaneKeeping-v0")
        unity.reset(seed=3), builtin.reset(seed=3)
        for keys_and_gamepad, expected in (("-1 0", -1), ("0 0.25", 0.25), ("1 -0.5", 1), ("0 0", 0)):
            held.write_text(f"{keys_and_gamepad} 0")
            info, untouched = (env.step(np.float32([0]))[-1] for env in (unity, builtin))
            assert info["human_steering"] == expected
            assert info["offset_m"] == pytest.approx(untouched["offset_m"], abs=1e-4)


def test_each_car_of_a_vector_gets_a_player_even_from_a_mac_bundle(stand_in, tmp_path):
    programs = tmp_path / "drivecl.app/Contents/MacOS"
    programs.mkdir(parents=True)
    shutil.copy(stand_in(), programs / "drivecl")
    cars = gymnasium.make_vec(UNITY_ID, 2, executable=tmp_path / "drivecl.app", width_px=40, height_px=30)
    frames, _ = cars.reset(seed=0)
    cars.close()
    assert frames.shape == (2, 30, 40, 3)
    assert not np.array_equal(*frames)


def test_with_no_executable_it_waits_for_play_and_prints_only_json(stand_in, workspace):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = "sim=unity", f"sim.port={port}", "drives=1", "scenario.length_m=30"
    command = [sys.executable, "-m", "drivecl", "record", "drive", *settings, "-w", workspace.root, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as drivecl:
        assert f"Waiting on port {port}. Press Play" in drivecl.stderr.readline()
        editor = [stand_in(), "--mlagents-port", str(port)]
        subprocess.run(editor, check=True, timeout=120, env=os.environ | {"no_proxy": "localhost"})
        assert json.loads(drivecl.communicate()[0])["frames"] in (60, 61)


def test_without_the_extra_the_error_names_the_install_command(tmp_path):
    code = "import sys; sys.modules['mlagents_envs'] = None; from drivecl.cli.main import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", code, "record", "s", "sim=unity", "-w", tmp_path], capture_output=True
    )
    assert done.returncode == 3
    assert b'pip install ".[unity]"' in done.stderr


def test_the_engine_layer_uses_the_names_that_python_and_the_project_expect():
    project = Path(__file__).parents[3] / "unity_env"
    agent = (project / "Assets/Engine/CarAgent.cs").read_text()
    assert f'BehaviorName = "{BEHAVIOR.partition("?")[0]}"' in agent
    size = agent.count("sensor.AddObservation(")
    assert f"VectorSize = {size};" in agent
    assert f"VectorSensor_size{size}" == STATE_SENSOR
    (axis,) = re.findall(r'GetAxisRaw\("(.*?)"\)', agent)
    assert f"m_Name: {axis}\n" in (project / "ProjectSettings/InputManager.asset").read_text()
