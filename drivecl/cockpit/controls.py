"""From keys, a stick, a wheel or the mouse to steering that never jumps."""

import math
from enum import Enum
from typing import NamedTuple

from drivecl.cockpit.settings import HumanSettings
from drivecl.sim.environment import Environment
from drivecl.sim.simulator import Held

_ANALOGUE_RAMP_S = 0.3


class Command(Enum):
    """Each value is its gamepad button, and its bit in what Unity's window reports."""

    PAUSE = 0
    HAND_BACK = 1
    ERASE = 2
    UNDO = 3
    WEATHER = 4
    REDO = 5
    QUIT = 6


class Input(NamedTuple):
    keys: float = 0.0  # -1, 0 or 1
    gamepad: float = 0.0  # -1..1, before the dead zone
    mouse: float | None = None  # -1..1 while it is dragged
    commands: tuple[Command, ...] = ()

    def joined(self, held: Held, held_before: Held) -> Input:
        """Add what is held in the simulator's own window, so that either window may have the focus."""
        pressed = held.buttons & ~held_before.buttons
        return Input(
            self.keys or held.keys,
            max(self.gamepad, held.gamepad, key=abs),
            self.mouse,
            (*self.commands, *(command for command in Command if pressed >> command.value & 1)),
        )


class Wheel:
    """The steering, and who holds it. Whoever takes it starts from where the other left it."""

    def __init__(
        self, settings: HumanSettings, environment: Environment, steering: float, human: bool
    ) -> None:
        self.steering, self.human = steering, human
        self.reach_deg = min(settings.reach_deg or environment.reach_deg, environment.lock_deg)
        self._settings, self._reach = settings, self.reach_deg / environment.lock_deg
        self._step_s = 1 / environment.hz
        self._ramp_s, self._blending = settings.ramp_s, False

    def hand_back(self) -> None:
        self._blending, self.human = self._blending or self.human, False

    def turn(self, given: Input, model_steering: float | None) -> float:
        """Advance by one step. Any steering input takes over, and with none the wheel centres itself."""
        asked = self._asked(given)
        self.human = self.human or asked is not None
        if self.human or model_steering is None:
            self._approach((asked or 0.0) * self._reach, self._ramp_s)
        elif self._blending:
            self._approach(model_steering, _ANALOGUE_RAMP_S)
            self._blending = self.steering != model_steering
        else:
            self.steering = model_steering
        return self.steering

    def _asked(self, given: Input) -> float | None:
        dead_zone = self._settings.dead_zone
        if given.keys:
            self._ramp_s = self._settings.ramp_s
            return given.keys
        if given.mouse is None and abs(given.gamepad) <= dead_zone:
            return None
        self._ramp_s = _ANALOGUE_RAMP_S
        if given.mouse is not None:
            return given.mouse
        return math.copysign((abs(given.gamepad) - dead_zone) / (1 - dead_zone), given.gamepad)

    def _approach(self, wanted: float, ramp_s: float) -> None:
        most = self._reach * self._step_s / ramp_s
        self.steering = min(max(wanted, self.steering - most), self.steering + most)
