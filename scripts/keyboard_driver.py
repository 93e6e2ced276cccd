"""A scripted safety driver at the keyboard, who sees the road 0.3 s late.

It presses and releases real pygame keys, so its steering takes the same path as a person's. It wants
what the expert would steer from where it last saw the car, and taps until the gauge shows that.
"""

import os
from collections import deque
from typing import NamedTuple
from unittest.mock import patch

from drivecl.cockpit.dashboard import Dashboard
from drivecl.cockpit.window import Window
from drivecl.world.vehicle import STEPS_PER_S

# isort: split
import pygame

REACTION_S = 0.3

_STEPS_PER_DECISION = 3  # a finger cannot tap faster
_GOOD_ENOUGH_DEG = 0.4
_FIRST_ALARMING_DEG = 1.0
_ALARMING_STEPS = 3
_MAX_REDOS = 3


class _Glance(NamedTuple):
    wanted_deg: float
    model_is_wrong: bool


class KeyboardDriver(Window):
    """When the window offers to redo a road, it accepts, and is then alarmed by half as much."""

    video_driver: str | None = "dummy"  # None: the real screen

    def __init__(self, title: str, width_px: int, alternative: str) -> None:
        with patch.dict(os.environ, {"SDL_VIDEODRIVER": self.video_driver} if self.video_driver else {}):
            super().__init__(title, width_px, alternative)
        self._glances: deque[_Glance] = deque(maxlen=round(REACTION_S * STEPS_PER_S) + _ALARMING_STEPS)
        self._key: int | None = None
        self._steps, self._alarming_deg, self._redos = 0, _FIRST_ALARMING_DEG, 0

    def _show(self, dashboard: Dashboard) -> None:
        """Look at the dashboard instead of drawing it, and do not wait for the clock."""
        if not dashboard.recording:
            self._glances.clear()
            redo = dashboard.banner and dashboard.banner.alert and self._redos < _MAX_REDOS
            if redo:
                self._alarming_deg, self._redos = self._alarming_deg / 2, self._redos + 1
            self._hold(pygame.K_r if redo else pygame.K_SPACE)
            self._hold(None)
            return
        wanted_deg = dashboard.drive.expert_steering() * dashboard.environment.lock_deg
        steering_deg = dashboard.steering * dashboard.environment.lock_deg
        self._glances.append(_Glance(wanted_deg, abs(wanted_deg - steering_deg) > self._alarming_deg))
        self._steps += 1
        seen = list(self._glances)[:_ALARMING_STEPS]
        alarmed = len(self._glances) == self._glances.maxlen and all(one.model_is_wrong for one in seen)
        if (dashboard.human or alarmed) and self._steps % _STEPS_PER_DECISION == 0:
            self._hold(_key_for(seen[-1].wanted_deg, steering_deg))

    def _hold(self, key: int | None) -> None:
        if key != self._key:
            for kind, changed in ((pygame.KEYUP, self._key), (pygame.KEYDOWN, key)):
                if changed is not None:
                    pygame.event.post(pygame.Event(kind, key=changed))
            self._key = key


def _key_for(wanted_deg: float, steering_deg: float) -> int | None:
    """With no key held, the wheel drifts back to the centre."""
    if wanted_deg > max(steering_deg, _GOOD_ENOUGH_DEG):
        return pygame.K_RIGHT
    return pygame.K_LEFT if wanted_deg < min(steering_deg, -_GOOD_ENOUGH_DEG) else None
