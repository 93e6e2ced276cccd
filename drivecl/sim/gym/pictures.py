"""Find the camera's picture in an observation, and make an RGB frame of it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drivecl.arrays import Pixels
from drivecl.errors import InputError
from drivecl.sim.camera import MAX_SIDE_PX
from drivecl.sim.gym.host import RENDER
from drivecl.sim.settings import SimSettings, UnsetError

_LEAST_SIDE_PX = 8
_CHANNELS = (1, 3, 4)  # grey, colour, and colour with alpha
_OVERSHOOT = 2.0  # a picture on a scale of 0..1 may exceed 1 a little


def picture_key(name: str, shapes: Mapping[str, Sequence[int]], wanted: str | None) -> str:
    """`shapes` are those of an observation's arrays. A bare array has the empty key."""
    pictures = [key for key, shape in shapes.items() if _is_picture(shape)]
    if wanted in (RENDER, *pictures):
        return str(wanted)
    holds = "; ".join(f"{key or 'an array'} of shape {tuple(shape)}" for key, shape in shapes.items())
    if wanted is not None:
        raise InputError(
            f"sim.picture={wanted} is no picture in the observation of {name}, which has {holds}."
        )
    # A depth map or a table of other cars can look like a grey picture.
    pictures = [key for key in pictures if len(shapes[key]) == 3 and 1 not in shapes[key]] or pictures
    if len(pictures) == 1:
        return pictures[0]
    if pictures:
        choices = " or ".join(f"sim.picture={key}" for key in pictures)
        raise UnsetError(f"{name} shows several pictures. Choose one with {choices}.", "picture", pictures[0])
    raise UnsetError(
        f"The observation of {name} has no picture, only {holds}. Try sim.picture=render.",
        "picture",
        RENDER,
    )


def is_signed(picture: NDArray[Any]) -> bool:
    return picture.dtype.kind == "f" and bool(-1 <= picture.min() < 0 and picture.max() <= 1)


def as_frame(name: str, picture: NDArray[Any], settings: SimSettings, signed: bool) -> Pixels:
    """Channels may come first or last. Values are on a scale of 0..255 or, as floats, of 0..1 or -1..1."""
    if not _is_picture(picture.shape) or picture.dtype.kind not in "uif":
        raise InputError(f"{name} gave an array of {picture.dtype} and shape {picture.shape} for a picture.")
    if picture.ndim == 2:
        picture = picture[..., None]
    elif picture.shape[2] not in _CHANNELS:
        picture = picture.transpose(1, 2, 0)
    if max(picture.shape) > MAX_SIDE_PX:
        raise InputError(
            f"{name} gave a picture of shape {picture.shape}. A side may be {MAX_SIDE_PX} pixels."
        )
    if picture.dtype != np.uint8:
        picture = (picture + 1) / 2 if signed else picture
        low, high = picture.min(), picture.max()
        if not (low >= 0 and high <= 255):
            raise InputError(
                f"{name} gave a picture with values from {low:g} to {high:g}, not within 0..255."
            )
        picture = np.rint(
            picture.clip(0, 1) * 255 if picture.dtype.kind == "f" and high < _OVERSHOOT else picture
        )
    kept = picture[settings.crop_top_px : max(0, len(picture) - settings.crop_bottom_px), :, :3]
    if len(kept) < _LEAST_SIDE_PX:
        raise InputError(f"sim.crop_top_px and sim.crop_bottom_px leave {len(kept)} of {len(picture)} rows.")
    return np.array(
        np.broadcast_to(kept[..., :: -1 if settings.bgr else 1], (*kept.shape[:2], 3)), np.uint8, order="C"
    )


def _is_picture(shape: Sequence[int]) -> bool:
    if len(shape) == 3:
        shape = shape[:2] if shape[2] in _CHANNELS else shape[1:] if shape[0] in _CHANNELS else ()
    return len(shape) == 2 and min(shape) >= _LEAST_SIDE_PX
