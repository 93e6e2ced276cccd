"""The pygame window: its events in, a dashboard out, at the environment's rate."""

import gc
import os
import time
from functools import cached_property

import pygame

from drivecl.cockpit.controls import Command, Input
from drivecl.cockpit.dashboard import Dashboard, Painter
from drivecl.errors import InputError
from drivecl.runtime.progress import silenced_stderr
from drivecl.sim.simulator import Held

# `Engine/CarAgent.cs` has the same keys for Unity's window.
_STEERING_KEYS = {pygame.K_LEFT: -1, pygame.K_a: -1, pygame.K_RIGHT: 1, pygame.K_d: 1}
_COMMAND_KEYS = {
    pygame.K_SPACE: Command.PAUSE,
    pygame.K_RETURN: Command.HAND_BACK,
    pygame.K_BACKSPACE: Command.ERASE,
    pygame.K_u: Command.UNDO,
    pygame.K_c: Command.WEATHER,
    pygame.K_r: Command.REDO,
    pygame.K_ESCAPE: Command.QUIT,
}
_MOUSE_REACH_SHARE = 0.25  # of the window's width, for full input
_INVISIBLE_DRIVERS = ("dummy", "offscreen")


class Window:
    def __init__(self, title: str, width_px: int, alternative: str) -> None:
        """`alternative` tells a user who has no display what to do instead."""
        try:
            with silenced_stderr():  # Wayland's library complains wherever there is no Wayland
                pygame.display.init()
            # With no display, SDL falls back on a driver that shows nothing.
            driver = pygame.display.get_driver()
            if driver in _INVISIBLE_DRIVERS and driver != os.environ.get("SDL_VIDEODRIVER"):
                raise pygame.error
        except pygame.error:
            pygame.quit()
            raise InputError(f"There is no display to open a window on. {alternative}") from None
        pygame.font.init()
        pygame.joystick.init()
        pygame.display.set_caption(title)
        self._painter = Painter(min(width_px, max(pygame.display.get_desktop_sizes())[0]))
        self._gamepads: dict[int, pygame.joystick.JoystickType] = {}
        self._held: set[int] = set()
        self._held_there, self._stick = Held(), 0.0
        self._drag_from_px: int | None = None
        self._mouse: float | None = None
        self._due_s = time.perf_counter()

    def exchange(self, dashboard: Dashboard) -> Input:
        """Show one frame in its turn. Returns the input since, here and in the simulator's own window."""
        self._show(dashboard)
        before, self._held_there = self._held_there, dashboard.environment.attend(dashboard.caption)
        return self._poll().joined(self._held_there, before)

    def close(self) -> None:
        gc.unfreeze()
        self._painter.close()
        pygame.quit()

    @cached_property
    def _screen(self) -> pygame.Surface:
        """It opens with its first frame, and so never sits frozen while a simulator starts."""
        screen = pygame.display.set_mode(self._painter.size_px)
        pygame.key.stop_text_input()  # otherwise a held A or D opens an accent menu
        gc.freeze()  # a full collection over torch's objects would stall the car for a quarter of a second
        return screen

    def _poll(self) -> Input:
        tapped, commands = set(), []  # a tap shorter than a frame still steers for one
        for event in pygame.event.get():
            match event.type:
                case pygame.QUIT:
                    commands.append(Command.QUIT)
                case pygame.KEYDOWN if event.key in _COMMAND_KEYS:
                    commands.append(_COMMAND_KEYS[event.key])
                case pygame.KEYDOWN if event.key in _STEERING_KEYS:
                    self._held.add(event.key)
                    tapped.add(event.key)
                case pygame.KEYUP:
                    self._held.discard(event.key)
                case pygame.JOYBUTTONDOWN if event.button < Command.QUIT.value:
                    commands.append(Command(event.button))
                case _:
                    self._follow_analogue(event)
        keys = sum({_STEERING_KEYS[key] for key in self._held | tapped})
        return Input(keys, self._stick, self._mouse, tuple(commands))

    def _show(self, dashboard: Dashboard) -> None:
        self._painter.paint(self._screen, dashboard)
        # One late frame is made up for. After a longer stall the clock moves on, so the car never rushes.
        now_s, step_s = time.perf_counter(), 1 / dashboard.environment.hz
        self._due_s = max(self._due_s + step_s, now_s - step_s)
        time.sleep(max(0.0, self._due_s - now_s))
        pygame.display.flip()

    def _follow_analogue(self, event: pygame.event.Event) -> None:
        match event.type:
            case pygame.JOYDEVICEADDED:
                gamepad = pygame.joystick.Joystick(event.device_index)
                self._gamepads[gamepad.get_instance_id()] = gamepad  # it sends events only while it is held
            case pygame.JOYDEVICEREMOVED:
                self._gamepads.pop(event.instance_id, None)
                self._stick = 0.0
            case pygame.JOYAXISMOTION if event.axis == 0:
                self._stick = min(max(event.value, -1.0), 1.0)
            case pygame.MOUSEBUTTONDOWN if event.button == pygame.BUTTON_LEFT:
                self._drag_from_px = event.pos[0]
            case pygame.MOUSEBUTTONUP if event.button == pygame.BUTTON_LEFT:
                self._drag_from_px = self._mouse = None
            case pygame.MOUSEMOTION if self._drag_from_px is not None:
                share = (event.pos[0] - self._drag_from_px) / (_MOUSE_REACH_SHARE * self._screen.get_width())
                self._mouse = min(max(share, -1.0), 1.0)
