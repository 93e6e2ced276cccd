"""Flatten a scene into the arrays that the compiled renderer reads."""

import math
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from drivecl.arrays import Floats
from drivecl.world.scene import Billboard, Box, Colour, Cone, Light, Point, Scene, Shape

# x, y and z in the shape frame, then a distance to the right as the viewer sees it.
# The fourth number is what lets cones and foliage turn to the camera, or to the sun for their shadow.
_Corner = tuple[float, float, float, float]
_TURNS_TO_VIEWER: Point = (0.0, 0.0, 0.0)


def _floats(*names: str) -> list[tuple[str, str]]:
    return [(name, "f8") for name in names]


_RGB = _floats("red", "green", "blue")
_STRIP = np.dtype([*_floats("start_m", "end_m", "left_m", "right_m"), *_RGB, *_floats("opacity")])
_FACE = np.dtype(
    [
        ("first", "i8"),
        ("count", "i8"),
        ("casts_shadow", "i8"),
        *_RGB,
        *_floats("normal_x", "normal_y", "normal_z"),
    ]
)
_PROP = np.dtype(
    [("first", "i8"), ("count", "i8"), *_floats("x_m", "y_m", "heading_rad", "scale", "reach_m", "visible_m")]
)


class _Face(NamedTuple):
    corners: list[_Corner]
    colour: Colour
    normal: Point = _TURNS_TO_VIEWER
    casts_shadow: bool = True


class Mesh(NamedTuple):
    """Props name a run of faces, and faces a run of corners."""

    centre_line: Floats  # x, y, and the heading's cosine and sine, at every metre
    ground: Colour
    strips: NDArray[np.void]
    props: NDArray[np.void]
    faces: NDArray[np.void]
    corners: Floats
    light: Light


def build_mesh(scene: Scene) -> Mesh:
    corners: list[_Corner] = []
    faces: list[tuple[float, ...]] = []
    runs: dict[Shape, tuple[int, int]] = {}
    for shape in dict.fromkeys(prop.shape for prop in scene.props):
        runs[shape] = len(faces), len(_faces(shape))
        for face in _faces(shape):
            faces.append((len(corners), len(face.corners), face.casts_shadow, *face.colour, *face.normal))
            corners += face.corners
    props = [
        (*runs[shape], *pose, scale, scale * _reach_m(shape), shape.visible_m)
        for shape, pose, scale in scene.props
    ]
    x_m, y_m, heading_rad = scene.road.centre_line.T
    return Mesh(
        centre_line=np.column_stack([x_m, y_m, np.cos(heading_rad), np.sin(heading_rad)]),
        ground=scene.ground,
        strips=np.array([(*strip[:4], *strip.colour, strip.opacity) for strip in scene.strips], _STRIP),
        props=np.array(props, _PROP),
        faces=np.array(faces, _FACE),
        corners=np.array(corners, np.float64).reshape(-1, 4),
        light=scene.light,
    )


@cache
def _reach_m(shape: Shape) -> float:
    """No corner lies further than this from the shape's origin."""
    return max(math.hypot(x, y, z) + abs(right) for face in _faces(shape) for x, y, z, right in face.corners)


@cache
def _faces(shape: Shape) -> list[_Face]:
    faces: list[_Face] = []
    for part in shape.parts:
        match part:
            case Box():
                faces += _box_faces(part)
            case Cone():
                faces += _cone_faces(part)
            case Billboard():
                faces.append(_billboard_face(part))
    return faces


def _box_faces(box: Box) -> Iterator[_Face]:
    x, y, z = box.base
    around = ((1, -1), (1, 1), (-1, 1), (-1, -1))
    top_width_m = 0.0 if box.ridged else box.width_m
    low = [(x + i * box.length_m / 2, y + j * box.width_m / 2, z, 0.0) for i, j in around]
    high = [(x + i * box.length_m / 2, y + j * top_width_m / 2, z + box.height_m, 0.0) for i, j in around]
    lean_rad = math.atan2((box.width_m - top_width_m) / 2, box.height_m)
    out, up = math.cos(lean_rad), math.sin(lean_rad)
    for side, normal in enumerate(((1.0, 0.0, 0.0), (0.0, out, up), (-1.0, 0.0, 0.0), (0.0, -out, up))):
        following = (side + 1) % 4
        yield _Face([low[side], low[following], high[following], high[side]], box.colour, normal)
    if not box.ridged:
        yield _Face(high, box.colour, (0.0, 0.0, 1.0))


def _cone_faces(cone: Cone) -> Iterator[_Face]:
    x, y, z = cone.base

    def band(left: float) -> list[_Corner]:
        low = [(x, y, z, side * cone.base_radius_m) for side in (left, 1)]
        return low + [(x, y, z + cone.height_m, side * cone.top_radius_m) for side in (1, left)]

    yield _Face(band(-1), cone.colour)
    # A darker flank makes the flat outline read as round.
    red, green, blue = cone.colour
    yield _Face(band(0.35), (0.82 * red, 0.82 * green, 0.82 * blue), casts_shadow=False)


def _billboard_face(billboard: Billboard) -> _Face:
    x, y, z = billboard.centre
    if billboard.facing_rad is None:
        return _Face([(x, y, z + up, right) for right, up in billboard.outline_m], billboard.colour)
    cos, sin = math.cos(billboard.facing_rad), math.sin(billboard.facing_rad)
    corners = [(x + right * sin, y - right * cos, z + up, 0.0) for right, up in billboard.outline_m]
    return _Face(corners, billboard.colour, (cos, sin, 0.0), casts_shadow=False)
