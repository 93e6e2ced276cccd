"""`pilot`: a WebSocket server that answers the Udacity simulator's frames with a model's steering."""

import asyncio
import io
import logging
import re
import time
from contextlib import suppress

import numpy as np
from PIL import Image
from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed

from drivecl.arrays import Pixels
from drivecl.deploy import udacity
from drivecl.deploy.pilot_drive import CruiseControl, PilotLog
from drivecl.deploy.pilot_figures import PilotFigures, pilot_sentence
from drivecl.deploy.settings import PilotConfig
from drivecl.deploy.udacity import Signal, Telemetry
from drivecl.errors import DriveclError, InputError
from drivecl.policies.kinds import load_policy
from drivecl.policies.policy import STEERING, Policy
from drivecl.runtime.ctrl_c import leave_to_asyncio
from drivecl.runtime.progress import notice
from drivecl.store.images import FORMATS, decode
from drivecl.store.importing.presets import UDACITY
from drivecl.store.workspace import Store

MAX_MESSAGE_BYTES = 8 << 20

_SILENCE_S = 3.0
_SECOND_STREAM_WAIT_S = 2.0
# A web page can reach a loopback port too, but its browser names where it came from.
_ORIGINS = (None, re.compile(r"https?://(127\.0\.0\.1|localhost|\[::1\])(:\d+)?"))


def pilot(workspace: Store, name: str, config: PilotConfig) -> list[PilotFigures]:
    """Serve until Ctrl-C, or for `config.drives`. Each connection that sends anything is a drive."""
    model = workspace.model(name)
    rig = model.info.rig
    if rig.steering_unit != UDACITY.steering_unit:
        raise InputError(
            f"{name} learned from the {rig.camera} camera, in {rig.steering_unit}, so it cannot drive the "
            "Udacity simulator. Train on a recording of that simulator."
        )
    server = _Server(load_policy(model), config)
    # The first pass through a network is slow, and the car would already be moving.
    server.policy.controls(np.zeros((1, rig.height_px, rig.width_px, 3), np.uint8))
    leave_to_asyncio()
    with suppress(KeyboardInterrupt):
        asyncio.run(server.run())
    return server.drives


class _Server:
    def __init__(self, policy: Policy, config: PilotConfig) -> None:
        self.policy, self._config = policy, config
        self.drives: list[PilotFigures] = []
        self._ended = asyncio.Event()
        self._error: Exception | None = None

    async def run(self) -> None:
        config, quiet = self._config, logging.Logger("websockets", logging.CRITICAL)
        try:
            server = await serve(
                self._attend,
                config.host,
                config.port,
                origins=_ORIGINS,
                compression=None,
                ping_interval=None,
                close_timeout=1,
                max_size=MAX_MESSAGE_BYTES,
                logger=quiet,
            )
        except OSError as error:
            raise DriveclError(
                f"Cannot listen on {config.host}, port {config.port}: {error.strerror}. "
                "If another pilot or a drive.py is running, stop it."
            ) from error
        async with server:
            port = server.sockets[0].getsockname()[1]
            notice(f"Listening on {config.host}:{port}. Start the simulator's autonomous mode. Ctrl-C ends.")
            await self._ended.wait()
        if self._error:
            raise self._error

    async def _attend(self, connection: ServerConnection) -> None:
        notice("  The simulator has connected.")
        log = PilotLog()
        try:
            await self._drive(connection, log)
        except ConnectionClosed:
            pass
        except Exception as error:
            self._error = error
        if log.heard_anything:
            self.drives.append(log.figures())
            notice(f"  Drive {len(self.drives)} has ended. {pilot_sentence(self.drives[-1])}")
        else:
            notice("  The connection has ended without a frame.")
        if self._error or len(self.drives) == self._config.drives:
            self._ended.set()

    async def _drive(self, connection: ServerConnection, log: PilotLog) -> None:
        for greeting in udacity.greetings(connection.id.hex):
            await connection.send(greeting)
        cruise = CruiseControl(self._config.speed_mph)
        message = await _first_telemetry(connection)
        while message is not Signal.QUIT:
            arrived_s = time.perf_counter()
            if isinstance(message, Telemetry) and (frame := self._frame(message.image)) is not None:
                (steering,) = self.policy.controls(frame[None])[STEERING].tolist()
                throttle = cruise.throttle(message.speed_mph, arrived_s)
                await connection.send(udacity.steer(steering, throttle, message.decimal_mark))
                log.add_frame(arrived_s, time.perf_counter(), steering, message.speed_mph)
            else:
                if message is Signal.OVERRIDE:
                    log.add_override(arrived_s)
                else:
                    log.unreadable_frames += 1
                    if log.unreadable_frames == 1:
                        notice("  A frame could not be read. The car keeps its last command.", style="yellow")
                # The simulator sends no more until it has an answer.
                await connection.send(udacity.MANUAL)
            message = await _next_telemetry(connection)

    def _frame(self, encoded: bytes) -> Pixels | None:
        rig = self.policy.rig
        try:
            width_px, height_px = Image.open(io.BytesIO(encoded), formats=FORMATS).size
            if (width_px, height_px) != (rig.width_px, rig.height_px):
                raise InputError(
                    f"The simulator sends {width_px}x{height_px} pixels, "
                    f"but the model learned from {rig.width_px}x{rig.height_px}."
                )
            return decode(encoded).copy()
        except OSError, SyntaxError, Image.DecompressionBombError:
            return None


async def _first_telemetry(connection: ServerConnection) -> Telemetry | Signal:
    """The first message to answer. If two come unasked, the earlier is left unanswered.

    The simulator starts one stream of telemetry when its socket opens and another when it is greeted. Each
    answer brings one more message, so answering both would have every frame sent twice. Comparing frames
    could not undo that, because a standing car's frames are equal too.
    """
    message = await _next_telemetry(connection)
    if message is not Signal.QUIT:
        with suppress(TimeoutError):
            async with asyncio.timeout(_SECOND_STREAM_WAIT_S):
                message = await _next_telemetry(connection)
    return message


async def _next_telemetry(connection: ServerConnection) -> Telemetry | Signal:
    """Pings are answered on the way. They do not count as hearing something."""
    silence = asyncio.get_running_loop().call_later(
        _SILENCE_S,
        notice,
        f"  Connected, but nothing has been heard for {_SILENCE_S:.0f} s. "
        "Is the simulator in autonomous mode, and not paused?",
        "yellow",
    )
    try:
        while (message := udacity.heard(await connection.recv())) in (Signal.PING, Signal.OTHER):
            if message is Signal.PING:
                await connection.send(udacity.PONG)
        return message
    finally:
        silence.cancel()
