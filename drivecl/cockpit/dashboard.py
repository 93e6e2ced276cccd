"""What the window shows: the road, where the steering leads, a gauge, the state and the keys."""

from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pygame

from drivecl.arrays import Pixels
from drivecl.sim.camera import MOUNT_HEIGHT_M, Camera
from drivecl.sim.course_drive import CourseDrive
from drivecl.sim.environment import Drive, Environment
from drivecl.sim.redrawing import FrontView
from drivecl.world.pursuit import along_arc
from drivecl.world.vehicle import BODY_WIDTH_M, Pose

# The layout is in units of a window 1120 wide.
_WIDTH, _VIEW_HEIGHT, _HEIGHT = 1120, 520, 620
_GAUGE_HALF_WIDTH, _GAUGE_Y = 230, 548
_GUIDE_AHEAD_M = np.linspace(3.0, 20.0, 12).tolist()

_Rgb = tuple[int, int, int]
_PANEL, _TRACK, _DIM, _TEXT = (20, 24, 30), (58, 66, 78), (160, 170, 182), (240, 243, 246)
_HUMAN, _MODEL, _ALERT = (88, 214, 141), (92, 170, 255), (255, 96, 84)


class Banner(NamedTuple):
    headline: str
    advice: str = ""
    alert: bool = False


class Dashboard(NamedTuple):
    environment: Environment
    drive: Drive
    camera_frame: Pixels  # what the model sees, or what is recorded
    title: str
    state: str
    recording: bool
    human: bool
    steering: float
    model_steering: float | None
    reach_deg: float  # the gauge's ends
    keys: dict[str, str]
    banner: Banner | None = None

    @property
    def caption(self) -> str:
        """The gist, for a simulator's own window."""
        if self.banner:
            return f"{self.banner.headline}\n{self.banner.advice}"
        return f"{self.title}{', recording' * self.recording}\n{self.who_steers}"

    @property
    def who_steers(self) -> str:
        return "You steer" if self.human else "The model steers"


class Painter:
    """The built-in renderer draws a course, with the camera as an inset. Elsewhere the camera is large."""

    def __init__(self, width_px: int) -> None:
        self._scale = width_px / _WIDTH
        self.size_px = width_px, round(_HEIGHT * self._scale)
        self._small, self._normal, self._large = (
            pygame.Font(size=round(size * self._scale)) for size in (21, 26, 38)
        )

    def paint(self, screen: pygame.Surface, board: Dashboard) -> None:
        self._screen = screen
        if isinstance(board.drive, CourseDrive):
            self._course(board, board.drive)
        else:
            self._camera(board.camera_frame)
        self._status(board)
        self._box(0, _VIEW_HEIGHT, _WIDTH, _HEIGHT - _VIEW_HEIGHT + 1, _PANEL, radius=0)
        self._gauge(board)
        self._key_help(board.keys)
        if board.banner:
            self._banner(board.banner)

    def close(self) -> None:
        if renderer := vars(self).get("_renderer"):
            renderer.close()

    @cached_property
    def _renderer(self) -> FrontView:
        return FrontView(Camera(self.size_px[0], round(_VIEW_HEIGHT * self._scale)))

    def _course(self, board: Dashboard, drive: CourseDrive) -> None:
        self._screen.blit(_surface(self._renderer.look(drive.course.scene, [drive.pose])[0]))
        if board.model_steering is not None:
            self._guide(board.model_steering, _MODEL)
        if board.human:
            self._guide(board.steering, _HUMAN)
        self._inset(board.camera_frame)

    def _camera(self, frame: Pixels) -> None:
        self._screen.fill(_TRACK)
        place = pygame.Rect(0, 0, *frame.shape[1::-1]).fit((0, 0), self._at(_WIDTH, _VIEW_HEIGHT))
        self._screen.blit(pygame.transform.smoothscale(_surface(frame), place.size), place)

    def _guide(self, steering: float, colour: _Rgb) -> None:
        """The car's two sides, laid on the road along the arc that this steering would hold."""
        camera = self._renderer.camera
        arc = [along_arc(Pose(0.0, 0.0, 0.0), steering, ahead_m) for ahead_m in _GUIDE_AHEAD_M]
        for side in (-1, 1):
            points = (pose.moved(right_m=side * BODY_WIDTH_M / 2) for pose in arc)
            line_px = [
                (
                    camera.width_px / 2 + camera.focal_px * right_m / ahead_m,
                    camera.horizon_px + camera.focal_px * MOUNT_HEIGHT_M / ahead_m,
                )
                for ahead_m, right_m, _ in points
                if ahead_m > 1
            ]
            for start, end in pairwise(line_px):
                pygame.draw.aaline(self._screen, colour, start, end, round(3 * self._scale))

    def _status(self, board: Dashboard) -> None:
        episode = board.drive.episode
        where = f"{board.title}: {episode.scenario}" + f", {episode.weather}" * bool(episode.tags)
        self._box(14, 14, max(self._width(where, self._small), 170) + 28, 62, _PANEL)
        colour = _ALERT if board.recording else _DIM
        pygame.draw.aacircle(self._screen, colour, self._at(35, 34), 7 * self._scale)
        self._text(board.state, self._normal, _TEXT, midleft=(50, 35))
        self._text(where, self._small, _DIM, midleft=(28, 60))

    def _inset(self, frame: Pixels) -> None:
        width, height = pygame.Rect(0, 0, *frame.shape[1::-1]).fit(0, 0, 260, 130).size
        self._box(_WIDTH - 22 - width, 14, width + 8, height + 30, _PANEL)
        picture = pygame.transform.smoothscale(_surface(frame), self._at(width, height))
        self._screen.blit(picture, self._at(_WIDTH - 18 - width, 18))
        self._text("the model's camera", self._small, _DIM, center=(_WIDTH - 18 - width / 2, height + 31))

    def _gauge(self, board: Dashboard) -> None:
        lock_deg = board.environment.lock_deg

        def place(steering: float) -> float:
            return _WIDTH / 2 + _GAUGE_HALF_WIDTH * min(max(steering * lock_deg / board.reach_deg, -1), 1)

        colour, left = _HUMAN if board.human else _MODEL, _WIDTH / 2 - _GAUGE_HALF_WIDTH
        self._box(left, _GAUGE_Y - 7, 2 * _GAUGE_HALF_WIDTH, 14, _TRACK)
        low, high = sorted((_WIDTH / 2, place(board.steering)))
        self._box(low, _GAUGE_Y - 7, high - low, 14, colour, radius=0)
        self._box(_WIDTH / 2 - 1, _GAUGE_Y - 11, 2, 22, _TEXT, radius=0)
        angles = f"{board.steering * lock_deg:+z.1f}\N{DEGREE SIGN}"
        self._text(board.who_steers, self._normal, colour, midright=(left - 20, _GAUGE_Y))
        self._text(angles, self._normal, colour, midleft=(_WIDTH - left + 20, _GAUGE_Y))
        if board.human and board.model_steering is not None:
            self._box(place(board.model_steering) - 2, _GAUGE_Y - 13, 5, 26, _MODEL, radius=2)
            wanted = f"model {board.model_steering * lock_deg:+z.1f}\N{DEGREE SIGN}"
            self._text(wanted, self._normal, _MODEL, midleft=(_WIDTH - left + 95, _GAUGE_Y))

    def _key_help(self, keys: dict[str, str]) -> None:
        widths = [
            (self._width(key, self._small), self._width(does, self._small)) for key, does in keys.items()
        ]
        x = (_WIDTH - sum(key + does + 36 for key, does in widths) + 18) / 2
        for (key, does), (key_width, does_width) in zip(keys.items(), widths, strict=True):
            self._box(x, 582, key_width + 12, 24, _TRACK, radius=5)
            self._text(key, self._small, _TEXT, midleft=(x + 6, 594))
            self._text(does, self._small, _DIM, midleft=(x + key_width + 18, 594))
            x += key_width + does_width + 36

    def _banner(self, banner: Banner) -> None:
        width = max(self._width(banner.headline, self._large), self._width(banner.advice, self._normal)) + 56
        self._box((_WIDTH - width) / 2, 404, width, 94, _PANEL, radius=12)
        self._text(banner.headline, self._large, _ALERT if banner.alert else _TEXT, center=(_WIDTH / 2, 436))
        self._text(banner.advice, self._normal, _DIM, center=(_WIDTH / 2, 472))

    def _at(self, x: float, y: float) -> tuple[int, int]:
        return round(x * self._scale), round(y * self._scale)

    def _width(self, text: str, font: pygame.Font) -> float:
        return font.size(text)[0] / self._scale

    def _box(self, x: float, y: float, width: float, height: float, colour: _Rgb, radius: int = 7) -> None:
        pygame.draw.rect(
            self._screen, colour, (self._at(x, y), self._at(width, height)), border_radius=radius
        )

    def _text(self, text: str, font: pygame.Font, colour: _Rgb, **anchor: tuple[float, float]) -> None:
        drawn = font.render(text, True, colour)
        self._screen.blit(drawn, drawn.get_rect(**{name: self._at(*spot) for name, spot in anchor.items()}))


def _surface(frame: Pixels) -> pygame.Surface:
    return pygame.image.frombuffer(np.ascontiguousarray(frame).data, frame.shape[1::-1], "RGB")
