"""Python's end of ML-Agents' gRPC exchange: the player calls, and each call waits for its answer.

It replaces the stock communicator, which listens on every interface and can wait for ever.
"""

import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Any

import grpc
from mlagents_envs.communicator_objects.unity_input_pb2 import UnityInputProto
from mlagents_envs.communicator_objects.unity_message_pb2 import UnityMessageProto
from mlagents_envs.communicator_objects.unity_output_pb2 import UnityOutputProto
from mlagents_envs.communicator_objects.unity_to_external_pb2_grpc import (
    add_UnityToExternalProtoServicer_to_server,
)

from drivecl.errors import DriveclError, InputError
from drivecl.runtime.progress import silenced_stderr

_OK, _GOODBYE = 200, 400
_POLL_S = 0.1
_GOODBYE_GRACE_S = 1.0
_OPTIONS = (
    ("grpc.so_reuseport", 0),  # otherwise two commands could share a port and a player
    ("grpc.max_receive_message_length", 256 << 20),  # three of the largest frames
)


class PlayerError(DriveclError):
    """The player is absent, gone, silent, or not one that this drivecl can use."""


class PlayerStoppedError(PlayerError):
    """Its user closed its window, or left Play mode."""


class Link:
    def __init__(self, port: int, timeout_s: float) -> None:
        """Listen on loopback. Port 0 means any free one."""
        self._timeout_s = timeout_s
        self._calls: queue.SimpleQueue[UnityMessageProto] = queue.SimpleQueue()
        self._answers: queue.SimpleQueue[UnityMessageProto] = queue.SimpleQueue()
        self._server = grpc.server(_DaemonThreads(), options=_OPTIONS, maximum_concurrent_rpcs=4)
        add_UnityToExternalProtoServicer_to_server(self, self._server)
        try:
            with silenced_stderr():
                self.port: int = self._server.add_insecure_port(f"127.0.0.1:{port}")
        except RuntimeError:
            raise InputError(
                f"Port {port} is in use, perhaps by another drivecl command. End that, or set sim.port."
            ) from None
        self._server.start()

    def Exchange(self, call: UnityMessageProto, context: object) -> UnityMessageProto:  # noqa: N802
        self._calls.put(call)
        return _goodbye() if call.header.status != _OK else self._answers.get()

    def initialize(self, inputs: UnityInputProto, check_alive: Callable[[], None]) -> UnityOutputProto:
        """The handshake is two calls. The second is empty, and the first reset answers it."""
        greeting = self._next_call(check_alive, "did not connect")
        self.exchange(inputs, check_alive)
        return greeting

    def exchange(self, inputs: UnityInputProto, check_alive: Callable[[], None]) -> UnityOutputProto:
        self._answers.put(UnityMessageProto(header={"status": _OK}, unity_input=inputs))
        return self._next_call(check_alive, "did not answer")

    def close(self) -> None:
        """A player quits when it is told goodbye, or when it finds the server gone."""
        self._answers.put(_goodbye())
        self._server.stop(_GOODBYE_GRACE_S).wait()

    def _next_call(self, check_alive: Callable[[], None], silence: str) -> UnityOutputProto:
        deadline_s = time.monotonic() + self._timeout_s
        while time.monotonic() < deadline_s:
            try:
                call = self._calls.get(timeout=_POLL_S)
            except queue.Empty:
                check_alive()
                continue
            if call.header.status != _OK:
                raise PlayerStoppedError("Unity was closed, or left Play mode.")
            return call.unity_output
        raise PlayerError(f"Unity {silence} within {self._timeout_s:g} s (sim.timeout_s).")


def _goodbye() -> UnityMessageProto:
    return UnityMessageProto(header={"status": _GOODBYE})


class _DaemonThreads(Executor):
    """A call is always waiting. In a pool's thread, it would keep Python from exiting."""

    def submit(self, work: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        threading.Thread(target=lambda: future.set_result(work(*args, **kwargs)), daemon=True).start()
        return future
