"""The player's side of ML-Agents' gRPC protocol, in the order of its C# RpcCommunicator."""

import argparse
import io
import os
import signal
import struct
import subprocess
import sys
import uuid
from pathlib import Path

import drivecl.sim.unity  # noqa: F401  (makes the message modules importable)

# isort: split
import grpc
import numpy as np
from mlagents_envs.communicator_objects.command_pb2 import RESET
from mlagents_envs.communicator_objects.observation_pb2 import PNG
from mlagents_envs.communicator_objects.unity_message_pb2 import UnityMessageProto
from mlagents_envs.communicator_objects.unity_rl_output_pb2 import UnityRLOutputProto
from mlagents_envs.communicator_objects.unity_to_external_pb2_grpc import UnityToExternalProtoStub
from PIL import Image

CHANNEL_ID = uuid.UUID("7d1c5a0e-3b64-4f0b-9a57-d21e6c48f3b9")
# Where ML-Agents 3.0.0's Grpc.Core.dll looks for its native library, from its own folder.
GRPC_FOLDERS = (
    ".",
    "runtimes/linux/native",
    "../../runtimes/linux/native",
    "../../../Plugins",
    "../Plugins",
    "../Plugins/x86_64",
    "../Plugins/x86",
)

parser = argparse.ArgumentParser()
parser.add_argument("--mlagents-port", type=int, default=5004)
parser.add_argument("-logFile")
parser.add_argument(
    "--csharp", help="the probe: run unity_env's own core and shaders, not the built-in renderer"
)
parser.add_argument("--channel-last", action="store_true")
parser.add_argument("--behavior", default="drivecl")
parser.add_argument("--api-version", default="1.5.0")
parser.add_argument("--format-version", type=int, default=1)
parser.add_argument("--input", type=Path, help="a file that holds the keys, the gamepad and the buttons")
parser.add_argument("--pids", type=Path, help="start a helper process, as Unity does, and list both here")
parser.add_argument("--data", type=Path, help="a Linux build's data folder, to find the gRPC library in")
parser.add_argument("--flaw", choices=["dark", "slow"], help="as of a build with the wrong settings")
parser.add_argument("--fault", choices=["kill", "hang", "quit"])
parser.add_argument("--after-calls", type=int, default=0, help="the handshake is calls 1 and 2")
options = parser.parse_args()


def open_channel():
    """Like ML-Agents' gRPC 1.10, it needs its library, and reads only `http_proxy` and `no_proxy`."""
    if options.data and not any(
        (options.data / "Managed" / folder / "libgrpc_csharp_ext.x64.so").exists() for folder in GRPC_FOLDERS
    ):
        sys.exit("Error loading native library.")
    proxy, exempt = os.environ.get("http_proxy"), os.environ.pop("no_proxy", None)
    os.environ.pop("no_grpc_proxy", None)
    direct = not proxy or (exempt is not None and "localhost".endswith(tuple(exempt.lower().split(","))))
    route = ("grpc.enable_http_proxy", 0) if direct else ("grpc.http_proxy", proxy)
    return grpc.insecure_channel(f"localhost:{options.mlagents_port}", [route])


class Python:
    def __init__(self):
        self._stub = UnityToExternalProtoStub(open_channel())
        self._calls = 0

    def call(self, output=None):
        if options.fault and self._calls == options.after_calls:
            self._break_down()
        self._calls += 1
        try:
            answer = self._stub.Exchange(UnityMessageProto(header={"status": 200}, unity_output=output))
        except grpc.RpcError:
            sys.exit()
        if answer.header.status != 200:
            sys.exit()
        return answer.unity_input.rl_input

    def _break_down(self):
        if options.fault == "quit":
            self._stub.Exchange(UnityMessageProto(header={"status": 400}))
            sys.exit()
        os.kill(os.getpid(), signal.SIGKILL if options.fault == "kill" else signal.SIGSTOP)


def our_messages(side_channel):
    stream = io.BytesIO(side_channel)
    while header := stream.read(20):
        channel, message = uuid.UUID(bytes_le=header[:16]), stream.read(struct.unpack("<i", header[16:])[0])
        assert channel == CHANNEL_ID, f"Python sent a message on {channel}"
        yield message


def camera_observation(name, frame):
    png = io.BytesIO()
    Image.fromarray(frame).save(png, "PNG", compress_level=1)
    shape = frame.shape if options.channel_last else np.roll(frame.shape, 1).tolist()
    return {"name": name, "shape": shape, "compression_type": PNG, "compressed_data": png.getvalue()}


def play(world):
    python, behavior = Python(), f"{options.behavior}?team=0"
    greeting = {"communication_version": options.api_version, "capabilities": {"baseRLCapabilities": True}}
    python.call({"rl_initialization_output": greeting})
    command = python.call()
    brain = {"brain_name": behavior, "is_training": True, "action_spec": {"num_continuous_actions": 1}}
    once, steering, cameras = {"rl_initialization_output": {"brain_parameters": [brain]}}, None, {}
    while True:
        receipt, pose, frames = world.tick(list(our_messages(command.side_channel)), steering)
        if options.flaw == "dark":  # linear colours, shown as if they were sRGB
            frames = {name: (255 * (frame / 255) ** 2.2).astype(np.uint8) for name, frame in frames.items()}
        cameras |= {name: camera_observation(name, frame) for name, frame in frames.items()}
        human = map(float, options.input.read_text().split()) if options.input else (0, 0, 0)
        state = {"name": "VectorSensor_size6", "shape": [6], "float_data": {"data": [*pose, *human]}}
        output = UnityRLOutputProto()
        output.agentInfos[behavior].value.add(observations=[*cameras.values(), state])
        if receipt and options.behavior == "drivecl":
            output.side_channel = CHANNEL_ID.bytes_le + struct.pack("<i", len(receipt)) + receipt
        command, once = python.call({"rl_output": output, **once}), {}
        reset = command.command == RESET
        steering = 0.0 if reset else command.agent_actions[behavior].value[0].continuous_actions[0]
        steering *= 0.9 if options.flaw == "slow" else 1


print("Like Unity, this player writes to stdout.", flush=True)
if options.pids:
    helper = subprocess.Popen(["sleep", "600"])
    options.pids.write_text(f"{os.getpid()} {helper.pid}")
if options.csharp:
    from stand_in.csharp_world import CSharpWorld

    play(CSharpWorld(options.csharp))
else:
    from stand_in.python_world import PythonWorld

    play(PythonWorld(options.format_version))
