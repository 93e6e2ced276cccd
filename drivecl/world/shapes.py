"""The props: what stands beside a road, and what corner cases put on it."""

import itertools
import math
from functools import cache

import numpy as np

from drivecl.world.scene import Billboard, Box, Colour, Cone, Shape
from drivecl.world.vehicle import BODY_LENGTH_M, BODY_WIDTH_M

_BARK = (0.33, 0.24, 0.16)
_STEEL = (0.55, 0.56, 0.58)
_ORANGE = (0.98, 0.42, 0.06)
_WHITE = (0.95, 0.95, 0.93)
_RED = (0.85, 0.10, 0.08)
_CONCRETE = (0.58, 0.57, 0.54)
_BLACK = (0.07, 0.07, 0.07)
_GLASS = (0.16, 0.22, 0.30)
_LEAVES = ((0.17, 0.38, 0.14), (0.25, 0.45, 0.15), (0.36, 0.48, 0.16), (0.58, 0.42, 0.14))
_WALLS = ((0.88, 0.85, 0.76), (0.66, 0.34, 0.25), (0.62, 0.72, 0.80), (0.86, 0.74, 0.46), (0.92, 0.92, 0.90))
_ROOFS = ((0.56, 0.22, 0.15), (0.27, 0.28, 0.32))

_Outline = tuple[tuple[float, float], ...]


def _oval(width_m: float, height_m: float, corners: int = 10) -> _Outline:
    angles = (2 * math.pi * corner / corners for corner in range(corners))
    return tuple((width_m / 2 * math.cos(angle), height_m / 2 * math.sin(angle)) for angle in angles)


def _rectangle(width_m: float, height_m: float) -> _Outline:
    right, up = width_m / 2, height_m / 2
    return (-right, -up), (right, -up), (right, up), (-right, up)


def _mirrored(outline: _Outline) -> _Outline:
    return tuple((-right, up) for right, up in reversed(outline))


def _rim(length_m: float, width_m: float) -> _Outline:
    """Feet around a rectangle, under half a metre apart."""
    along, across = (np.linspace(-size / 2, size / 2, int(2 * size) + 2) for size in (length_m, width_m))
    rim = [*itertools.product(along, across[[0, -1]]), *itertools.product(along[[0, -1]], across[1:-1])]
    return tuple((float(ahead_m), float(right_m)) for ahead_m, right_m in rim)


def _tinted(colour: Colour, factor: float) -> Colour:
    return colour[0] * factor, colour[1] * factor, colour[2] * factor


def _leafy_tree(leaves: Colour) -> Shape:
    parts = (
        Cone((0, 0, 0), 0.26, 0.17, 3.6, _BARK),
        Billboard((0.9, 0.9, 4.3), _oval(3.8, 3.2), _tinted(leaves, 0.75)),
        Billboard((-0.9, -0.9, 4.5), _oval(3.9, 3.4), _tinted(leaves, 0.9)),
        Billboard((0, 0.1, 6.1), _oval(3.7, 3.6), _tinted(leaves, 1.1)),
    )
    return Shape(parts, radius_m=0.3)


def _conifer(needles: Colour) -> Shape:
    parts = (
        Cone((0, 0, 0), 0.2, 0.18, 1.6, _BARK),
        Cone((0, 0, 1.4), 2.0, 0.6, 3.4, _tinted(needles, 0.85)),
        Cone((0, 0, 4.2), 1.4, 0.0, 4.4, needles),
    )
    return Shape(parts, radius_m=0.3)


def _bush(leaves: Colour) -> Shape:
    parts = (
        Billboard((0, 0.4, 0.5), _oval(1.9, 1.1, 8), _tinted(leaves, 0.8)),
        Billboard((0, -0.3, 0.65), _oval(1.5, 1.4, 8), leaves),
    )
    return Shape(parts, radius_m=1.0, visible_m=150)


def _house(wall: Colour, roof: Colour, storeys: int) -> Shape:
    length_m, width_m, height_m = 10.0, 7.0, 2.8 * storeys
    pane = _rectangle(1.3, 1.2)
    windows = []
    for sill_m, side in itertools.product((1.6 + 2.8 * storey for storey in range(storeys)), (-1, 1)):
        for along_m in (-3.0, 0.0, 3.0):
            windows.append(Billboard((along_m, side * width_m / 2, sill_m), pane, _GLASS, side * math.pi / 2))
        windows.append(Billboard((-length_m / 2, side * 1.7, sill_m), pane, _GLASS, math.pi))
    walls = Box((0, 0, 0), length_m, width_m, height_m, wall)
    top = Box((0, 0, height_m), length_m + 0.6, width_m + 0.8, 2.3, roof, ridged=True)
    return Shape((walls, *windows, top), radius_m=6.1)


def _hill(colour: Colour) -> Shape:
    angles = (math.pi * corner / 12 for corner in range(13))
    outline = tuple((260 * math.cos(angle), 32 * math.sin(angle) ** 2) for angle in angles)
    return Shape((Billboard((0, 0, 0), outline, colour),), radius_m=260, visible_m=2500)


def _warning_sign(*symbol: _Outline) -> Shape:
    centre, towards_traffic_rad = (-0.05, 0.0, 2.0), math.pi
    parts: tuple[Cone | Billboard, ...] = (
        Cone((0, 0, 0), 0.045, 0.045, 2.0, _STEEL),
        Billboard(centre, _oval(1.7, 1.7, 4), _BLACK, towards_traffic_rad),
        Billboard(centre, _oval(1.58, 1.58, 4), _ORANGE, towards_traffic_rad),
        *(Billboard(centre, outline, _BLACK, towards_traffic_rad) for outline in symbol),
    )
    return Shape(parts, radius_m=0.1, visible_m=220)


@cache
def car(paint: Colour) -> Shape:
    sides, tail_m = (-1, 1), -BODY_LENGTH_M / 2
    parts: tuple[Box | Billboard, ...] = (
        *(Box((-1.35, side * 0.75, 0), 0.66, 0.26, 0.6, _BLACK) for side in sides),
        Box((0, 0, 0.3), BODY_LENGTH_M, BODY_WIDTH_M, 0.6, paint),
        Box((-0.3, 0, 0.9), 2.2, 1.55, 0.42, _GLASS),
        Box((-0.3, 0, 1.32), 2.2, 1.55, 0.06, paint),
        *(
            Billboard((tail_m, side * 0.65, 0.73), _rectangle(0.4, 0.15), (0.9, 0.1, 0.08), math.pi)
            for side in sides
        ),
    )
    return Shape(parts, radius_m=0.0, feet_m=_rim(BODY_LENGTH_M, BODY_WIDTH_M))


def _barrier(colour: Colour) -> Shape:
    parts = Box((0, 0, 0), 2.0, 0.5, 0.25, colour), Box((0, 0, 0.25), 2.0, 0.28, 0.6, colour)
    return Shape(parts, radius_m=0.0, visible_m=180, feet_m=_rim(2.0, 0.5))


def _chevron(side: int) -> Shape:
    centre = (-0.05, 0.0, 1.3)
    arms = (((-0.25, 0.3 * up), (0.0, 0.3 * up), (0.28, 0.0), (0.03, 0.0)) for up in (-1, 1))
    parts: tuple[Cone | Billboard, ...] = (
        Cone((0, 0, 0), 0.04, 0.04, 1.0, _STEEL),
        Billboard(centre, _rectangle(0.8, 0.8), _RED),
        *(Billboard(centre, arm if side > 0 else _mirrored(arm), _WHITE) for arm in arms),
    )
    return Shape(parts, radius_m=0.1, visible_m=180)


@cache
def tunnel_ring(side: int, lamp: bool) -> Shape:
    """Three metres of one wall, with its half of the roof."""
    parts: tuple[Box | Billboard, ...] = (
        Box((0, -side * 2.7, 4.6), 3.3, 6.2, 1.8, (0.07, 0.065, 0.06)),
        Box((0, side * 0.2, 0), 3.3, 0.4, 4.6, (0.2, 0.18, 0.15)),
        Billboard((0, -side * 0.02, 0.9), _rectangle(3.3, 0.3), (0.62, 0.56, 0.44), -side * math.pi / 2),
        *[Billboard((0, -side * 0.4, 3.6), _rectangle(0.6, 0.25), (1.0, 0.85, 0.45), math.pi)] * lamp,
    )
    return Shape(parts, radius_m=0.0, feet_m=((-1.0, 0.0), (0.0, 0.0), (1.0, 0.0)))


def _tunnel_portal(side: int) -> Shape:
    parts = Box((0, side * 7, 0), 1, 14, 7.5, _CONCRETE), Box((0, -side * 2.7, 4.6), 1, 5.6, 2.9, _CONCRETE)
    return Shape(parts, radius_m=0.0)


TREES = (*map(_leafy_tree, _LEAVES), _conifer((0.11, 0.30, 0.17)), _conifer((0.15, 0.35, 0.15)))
BUSHES = tuple(map(_bush, _LEAVES[:3]))
HOUSES = tuple(itertools.starmap(_house, itertools.product(_WALLS, _ROOFS, (1, 2))))
HILLS = (_hill((0.22, 0.36, 0.22)), _hill((0.30, 0.41, 0.25)))
POLE = Shape(
    (Cone((0, 0, 0), 0.13, 0.09, 8.0, _BARK), Billboard((0, 0, 7.3), _rectangle(1.8, 0.14), _BARK, math.pi)),
    radius_m=0.13,
    visible_m=220,
)
TRAFFIC_CONE = Shape(
    (
        Box((0, 0, 0), 0.46, 0.46, 0.04, _BLACK),
        Cone((0, 0, 0.04), 0.19, 0.04, 0.86, _ORANGE),
        Cone((0, 0, 0.50), 0.11, 0.084, 0.15, _WHITE),
    ),
    radius_m=0.23,
    visible_m=180,
)
ROADWORKS_SIGN = _warning_sign(
    ((-0.04, -0.15), (0.04, -0.15), (0.09, 0.45), (-0.09, 0.45)),
    ((-0.07, -0.42), (0.07, -0.42), (0.07, -0.28), (-0.07, -0.28)),
)
_LEFT_LANE_ENDS = (
    ((0.14, -0.40), (0.26, -0.40), (0.26, 0.40), (0.14, 0.40)),
    ((-0.30, -0.40), (-0.18, -0.40), (-0.18, -0.10), (-0.30, -0.10)),
    ((-0.30, -0.10), (-0.18, -0.10), (0.0, 0.16), (-0.12, 0.16)),
    ((-0.12, 0.16), (0.0, 0.16), (0.0, 0.40), (-0.12, 0.40)),
)
LANE_ENDS_SIGNS = {-1: _warning_sign(*_LEFT_LANE_ENDS), 1: _warning_sign(*map(_mirrored, _LEFT_LANE_ENDS))}
WARNING_TRIANGLE = Shape(
    (
        Billboard((0, 0, 0.1), ((-0.42, 0.0), (0.42, 0.0), (0.0, 0.73)), _RED, math.pi),
        Billboard((0, 0, 0.1), ((-0.18, 0.14), (0.18, 0.14), (0.0, 0.45)), _WHITE, math.pi),
    ),
    radius_m=0.4,
    visible_m=180,
)
CAR_PAINTS = (
    (0.12, 0.12, 0.14),
    (0.15, 0.28, 0.62),
    (0.72, 0.12, 0.10),
    (0.60, 0.62, 0.65),
    (0.88, 0.88, 0.86),
)
BARRIERS = _barrier(_RED), _barrier(_WHITE)
CHEVRONS = {side: _chevron(side) for side in (-1, 1)}
TUNNEL_PORTALS = {side: _tunnel_portal(side) for side in (-1, 1)}
