"""What Python and the player say over the side channel. `Core/MessageReader.cs` is the other end.

A message is a run of little-endian float64: the format version, its kind, then its fields. A list is
its length, then its items. Raise the version here and there whenever either end changes.
"""

import struct
import uuid
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from drivecl.sim.camera import MOUNT_HEIGHT_M, Camera
from drivecl.world.scene import Billboard, Box, Cone, Scene
from drivecl.world.vehicle import Car, Pose

FORMAT_VERSION = 1
CHANNEL_ID = uuid.UUID("7d1c5a0e-3b64-4f0b-9a57-d21e6c48f3b9")


class Kind(IntEnum):
    CAMERA = 0
    SCENE = 1
    CAR = 2
    SIDE_VIEWS = 3
    CAPTION = 4


class Part(IntEnum):
    BOX = 0
    CONE = 1
    BILLBOARD = 2


class Receipt(NamedTuple):
    """The player's answer to each step that carried messages. It reads the same in every version."""

    format_version: int
    complaint: str  # empty when all was well

    @classmethod
    def read(cls, message: bytes) -> Receipt:
        return cls(struct.unpack_from("<i", message)[0], message[4:].decode(errors="replace"))


def camera_message(camera: Camera) -> bytes:
    return _message(Kind.CAMERA, camera, camera.focal_px, camera.horizon_px, MOUNT_HEIGHT_M)


def scene_message(scene: Scene) -> bytes:
    shapes = {shape: number for number, shape in enumerate(dict.fromkeys(prop.shape for prop in scene.props))}
    return _message(
        Kind.SCENE,
        _listed(scene.road.centre_line.tolist()),
        scene.ground,
        scene.light,
        _listed(scene.strips),
        _listed([(shape.visible_m, _listed([_fields(part) for part in shape.parts])) for shape in shapes]),
        _listed([(shapes[shape], pose, scale) for shape, pose, scale in scene.props]),
    )


def car_message(car: Car) -> bytes:
    return _message(Kind.CAR, car)


def side_views_message(poses: Sequence[Pose]) -> bytes:
    return _message(Kind.SIDE_VIEWS, _listed(poses))


def caption_message(caption: str) -> bytes:
    return _message(Kind.CAPTION, _listed(list(caption.encode())))


def _fields(part: Box | Cone | Billboard) -> tuple[object, ...]:
    match part:
        case Box():
            return Part.BOX, part.colour, part.base, part.length_m, part.width_m, part.height_m, part.ridged
        case Cone():
            return Part.CONE, part.colour, part.base, part.base_radius_m, part.top_radius_m, part.height_m
        case Billboard():
            facing = part.facing_rad is None, part.facing_rad or 0.0
            return Part.BILLBOARD, part.colour, part.centre, facing, _listed(part.outline_m)


def _listed(items: Sequence[object]) -> tuple[int, Sequence[object]]:
    return len(items), items


def _message(kind: Kind, *fields: object) -> bytes:
    return np.fromiter(_flattened((FORMAT_VERSION, kind, fields)), "<f8").tobytes()


def _flattened(values: Iterable[Any]) -> Iterator[float]:
    for value in values:
        yield from _flattened(value) if isinstance(value, tuple | list) else (value,)
