"""The Udacity simulator's dialect of Socket.IO. It is the client, and it says Engine.IO 4 but speaks 3."""

import base64
import json
import re
from enum import Enum, auto
from typing import NamedTuple

PING, PONG = "2", "3"
MANUAL = '42["manual",{}]'

_EVENT = "42"
_QUITS = ("41", "1")
_DECIMAL = re.compile(r"(\d{1,9})(?:(\D)(\d{1,20}))?")


class Telemetry(NamedTuple):
    image: bytes
    speed_mph: float
    decimal_mark: str


class Signal(Enum):
    PING = auto()
    OVERRIDE = auto()  # a person holds W or S, and nothing is sent of what they see or do
    QUIT = auto()
    GARBLED = auto()
    OTHER = auto()


def greetings(session_id: str) -> list[str]:
    """The simulator never asks for the namespace, so it is opened unasked."""
    opening = {"sid": session_id, "upgrades": [], "pingTimeout": 60000, "pingInterval": 25000}
    return ["0" + _compact(opening), "40"]


def heard(message: str | bytes) -> Telemetry | Signal:
    if isinstance(message, bytes):
        return Signal.OTHER
    if message in _QUITS:
        return Signal.QUIT
    if not message.startswith(_EVENT):
        return Signal.PING if message == PING else Signal.OTHER
    try:
        name, *arguments = json.loads(message.removeprefix(_EVENT))
        if name != "telemetry":
            return Signal.OTHER
        if not any(arguments):
            return Signal.OVERRIDE
        if speed := _DECIMAL.fullmatch(arguments[0]["speed"]):
            whole, mark, fraction = speed.groups("")
            return Telemetry(
                base64.b64decode(arguments[0]["image"]), float(f"{whole}.{fraction}"), mark or "."
            )
    except ValueError, TypeError, KeyError, RecursionError:
        pass
    return Signal.GARBLED


def steer(steering: float, throttle: float, decimal_mark: str) -> str:
    """The simulator parses in its machine's locale, and misreads the other mark without a word."""
    values = {"steering_angle": steering, "throttle": throttle}
    texts = {
        key: f"{max(-1, min(1, value)):z.6f}".replace(".", decimal_mark) for key, value in values.items()
    }
    return _EVENT + _compact(["steer", texts])


def _compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
