"""Key presses for the `play` fixture: a list of pygame events for each frame."""

import drivecl.cockpit  # noqa: F401  (it must come before pygame)

# isort: split
import pygame


def tap(key):
    return [pygame.Event(pygame.KEYDOWN, key=key), pygame.Event(pygame.KEYUP, key=key)]


def wait(frames):
    return [[]] * frames


def until_paused(boards):
    while boards[-1].recording:
        yield []


SPACE, ERASE, UNDO, ESCAPE = map(tap, (pygame.K_SPACE, pygame.K_BACKSPACE, pygame.K_u, pygame.K_ESCAPE))
