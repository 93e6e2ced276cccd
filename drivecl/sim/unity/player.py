"""ML-Agents' `UnityEnvironment`, fitted to one car, a loopback link and bounded waits."""

import atexit
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from mlagents_envs import logging_util
from mlagents_envs.base_env import ActionTuple
from mlagents_envs.communicator_objects.observation_pb2 import ObservationProto
from mlagents_envs.communicator_objects.unity_output_pb2 import UnityOutputProto
from mlagents_envs.communicator_objects.unity_rl_initialization_input_pb2 import (
    UnityRLInitializationInputProto,
)
from mlagents_envs.communicator_objects.unity_rl_output_pb2 import UnityRLOutputProto
from mlagents_envs.environment import UnityEnvironment
from mlagents_envs.exception import UnityException
from mlagents_envs.rpc_utils import steps_from_proto
from mlagents_envs.side_channel import DefaultTrainingAnalyticsSideChannel
from mlagents_envs.side_channel.raw_bytes_channel import RawBytesChannel

from drivecl.runtime.progress import notice
from drivecl.sim.settings import SimSettings
from drivecl.sim.unity.link import Link, PlayerError, PlayerStoppedError
from drivecl.sim.unity.messages import CHANNEL_ID, FORMAT_VERSION, Receipt
from drivecl.sim.unity.process import PlayerProcess, find_executable, grpc_library_advice

BEHAVIOR = "drivecl?team=0"


class Player(UnityEnvironment):  # type: ignore[misc]
    """A build or the editor. After any failure it is closed, and its process is gone."""

    def __init__(self, settings: SimSettings) -> None:
        self.observations: dict[str, ObservationProto] = {}
        self._executable = None if settings.executable is None else find_executable(settings.executable)
        self._child: PlayerProcess | None = None
        self._connected = False
        self._channel = RawBytesChannel(CHANNEL_ID)
        # ML-Agents logs to stdout, and reports to Unity's analytics unless that channel's id is taken.
        logging_util.set_log_level(logging_util.ERROR)
        silent = RawBytesChannel(DefaultTrainingAnalyticsSideChannel.CHANNEL_ID)
        self._link = Link(
            settings.port or (0 if self._executable else self.DEFAULT_EDITOR_PORT), settings.timeout_s
        )
        self._open = True
        with self._closing_on_failure(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "distutils", DeprecationWarning)
            super().__init__(base_port=self._link.port, side_channels=[self._channel, silent])

    def tell(self, message: bytes) -> None:
        """Have the player act on a message and observe again. A step that carries one moves nothing."""
        with self._closing_on_failure():
            self._channel.send_raw_data(bytearray(message))
            self.step()
            receipts = self._channel.get_and_clear_received_messages()
            if not receipts or BEHAVIOR not in self.behavior_specs:
                raise PlayerError("This ML-Agents player is not drivecl's. Use the project in unity_env.")
            version, complaint = Receipt.read(bytes(receipts[-1]))
            if version != FORMAT_VERSION:
                raise PlayerError(
                    f"Unity reads scenario format {version}, but this drivecl writes {FORMAT_VERSION}. "
                    "Open or rebuild the unity_env that came with this drivecl."
                )
            if complaint:
                raise PlayerError(f"Unity reports: {complaint}")

    def steer(self, steering: float) -> None:
        with self._closing_on_failure():
            self.set_actions(BEHAVIOR, ActionTuple(continuous=np.array([[steering]], np.float32)))
            self.step()

    def close(self) -> None:
        self._close()

    @contextmanager
    def _closing_on_failure(self) -> Iterator[None]:
        if not self._open:
            raise PlayerError("The connection to Unity has been closed.")
        try:
            yield
        except PlayerStoppedError:
            self._close()
            raise
        except (PlayerError, UnityException) as error:
            self._close(timeout=0)
            raise PlayerError(f"{error} {self._where_to_look()}") from error
        except BaseException:
            self._close()
            raise

    def _where_to_look(self) -> str:
        if not (self._executable and self._child):
            advice = "Start drivecl first and then press Play, or name a build with sim.executable."
            if os.environ.get("http_proxy") and not self._connected:
                advice += " Behind a proxy, the editor must be started with localhost in no_proxy."
            return advice
        if not self._connected and (remedy := grpc_library_advice(self._executable)):
            return f"The player's log is {self._child.log}. {remedy}"
        headless = sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ)
        hint = " It needs a display: on a server, use xvfb-run." if headless and not self.observations else ""
        return f"The player's log is {self._child.log}.{hint}"

    # The rest overrides UnityEnvironment.

    def _get_communicator(self, *_: object) -> Link:
        return self._link

    def _send_academy_parameters(self, parameters: UnityRLInitializationInputProto) -> UnityOutputProto:
        if self._executable:
            self._child = PlayerProcess(self._executable, self._executable_args())
        else:
            notice(f"Waiting on port {self._link.port}. Press Play in the Unity editor.")
        greeting = super()._send_academy_parameters(parameters)
        self._connected = True
        theirs, ours = greeting.rl_initialization_output.communication_version, self.API_VERSION
        if theirs.partition(".")[0] != ours.partition(".")[0]:
            raise PlayerError(f"Unity speaks ML-Agents' protocol {theirs}, but this drivecl speaks {ours}.")
        return greeting

    def _poll_process(self) -> None:
        if self._child:
            self._child.check_alive()

    def _update_state(self, output: UnityRLOutputProto) -> None:
        """Leave observations encoded: the stock decoder turns all to floats, and rejects channel-first."""
        for behavior, spec in self._env_specs.items():
            agents = output.agentInfos[behavior].value
            self._env_state[behavior] = steps_from_proto(agents, spec._replace(observation_specs=[]))
            self.observations = {one.name: one for agent in agents for one in agent.observations}
        self._side_channel_manager.process_side_channel_message(output.side_channel)

    def _close(self, timeout: int | None = None) -> None:
        """ML-Agents passes a time-out of 0 after a failure, and calls this when Python exits."""
        if not self._open:
            return
        self._open = False
        atexit.unregister(self._close)
        try:
            self._link.close()
        finally:
            if self._child:
                self._child.end(at_once=timeout == 0, keep_log=timeout == 0)
