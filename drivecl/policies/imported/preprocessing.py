"""From a camera's frames to the pictures that an imported model takes.

`prepared` does it with OpenCV, in whole grey levels, as its owner's program does. `prepared_in_floats` does
the same without rounding, for training and for export, with matrices that it reads off OpenCV.
"""

from functools import cache
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor
from torch.nn import functional

from drivecl.arrays import Floats, Pixels
from drivecl.policies.imported.settings import IMAGENET, scale_ends
from drivecl.store.imported import Crop, Layout, Preprocessing
from drivecl.store.records import Rig

_CONVERSIONS = {
    "bgr": cv2.COLOR_RGB2BGR,
    "yuv": cv2.COLOR_RGB2YUV,
    "ycrcb": cv2.COLOR_RGB2YCrCb,
    "grey": cv2.COLOR_RGB2GRAY,
}
_INTERPOLATIONS = {
    "linear": cv2.INTER_LINEAR,
    "nearest": cv2.INTER_NEAREST,
    "cubic": cv2.INTER_CUBIC,
    "area": cv2.INTER_AREA,
}
_IMAGENET_MEAN, _IMAGENET_SPREAD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


def prepared(frames: Pixels, steps: Preprocessing, layout: Layout, rig: Rig) -> Floats:
    (rows, columns), pictures = _kept(frames.shape[1:3], steps, rig), []
    for frame in frames:
        picture = frame[rows, columns]
        if steps.blackout:
            picture = np.zeros_like(frame)
            picture[rows, columns] = frame[rows, columns]
        picture = _blurred(_coloured(picture, steps.colour), (steps.blur_px, steps.blur_px))
        pictures.append(np.atleast_3d(_resized(picture, (layout.width_px, layout.height_px), steps.resize)))
    gain, offset = _scaling(steps.scale)
    scaled = np.stack(pictures).astype(np.float32) * gain + offset
    return np.ascontiguousarray(scaled.transpose(0, 3, 1, 2) if layout.channels_first else scaled)


def prepared_in_floats(frames: Tensor, steps: Preprocessing, layout: Layout, rig: Rig) -> Tensor:
    def constant(values: NDArray[np.generic]) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=frames.device)

    _, height_px, width_px, _ = frames.shape
    rows, columns = _kept((height_px, width_px), steps, rig)
    pictures = frames[:, rows, columns].float()
    if steps.blackout:
        margins = columns.start, width_px - columns.stop, rows.start, height_px - rows.stop
        pictures = functional.pad(pictures, (0, 0, *margins))
    if steps.colour in _CONVERSIONS:
        matrix, offset = map(constant, _colour_map(steps.colour))
        pictures = (pictures.contiguous() @ matrix + offset).clamp(0, 255)
    for axis, side_px in ((1, layout.height_px), (2, layout.width_px)):
        if steps.blur_px > 1 or pictures.shape[axis] != side_px:
            matrix = constant(_line_map(pictures.shape[axis], side_px, steps.blur_px, steps.resize))
            pictures = (pictures.movedim(axis, -1).contiguous() @ matrix).movedim(-1, axis)
    gain, offset = map(constant, _scaling(steps.scale))
    pictures = pictures * gain + offset
    return pictures.permute(0, 3, 1, 2) if layout.channels_first else pictures


def _kept(size_px: tuple[int, ...], steps: Preprocessing, rig: Rig) -> tuple[slice, slice]:
    """The crop is in the camera's pixels, and a large camera's frames are decoded smaller."""
    height_px, width_px = size_px
    top, bottom, left, right = Crop(*(round(side * height_px / rig.height_px) for side in steps.crop))
    if steps.blackout:  # Donkeycar's mask keeps its own lower and right edges
        bottom, right = max(bottom - 1, 0), max(right - 1, 0)
    return slice(top, height_px - bottom), slice(left, width_px - right)


def _coloured(picture: NDArray[Any], colour: str) -> NDArray[Any]:
    return cv2.cvtColor(picture, _CONVERSIONS[colour]) if colour in _CONVERSIONS else picture


def _blurred(picture: NDArray[Any], size_px: tuple[int, int]) -> NDArray[Any]:
    return cv2.GaussianBlur(picture, size_px, 0)


def _resized(picture: NDArray[Any], size_px: tuple[int, int], kind: str) -> NDArray[Any]:
    if kind in _INTERPOLATIONS:
        return cv2.resize(picture, size_px, interpolation=_INTERPOLATIONS[kind])
    return np.asarray(Image.fromarray(picture).resize(size_px, Image.Resampling.BILINEAR))


@cache
def _colour_map(colour: str) -> tuple[Floats, Floats]:
    """A matrix and an offset: what becomes of pure red, green and blue, and of black."""
    primaries = _coloured(np.eye(4, 3, dtype=np.float32)[None], colour).reshape(4, -1)
    return primaries[:3] - primaries[3], _coloured(np.zeros((1, 1, 3), np.uint8), colour).ravel().astype(
        float
    )


@cache
def _line_map(from_px: int, to_px: int, blur_px: int, kind: str) -> Floats:
    """Row i is what the blur and the resize make of a line that is lit at pixel i alone."""
    return _resized(_blurred(np.eye(from_px, dtype=np.float32), (blur_px, 1)), (to_px, from_px), kind)


def _scaling(scale: str) -> tuple[Floats, Floats]:
    if scale == IMAGENET:
        gain, offset = 1 / 255 / _IMAGENET_SPREAD, -_IMAGENET_MEAN / _IMAGENET_SPREAD
    else:
        black, white = scale_ends(scale)
        gain, offset = np.array([(white - black) / 255]), np.array([black])
    return gain.astype(np.float32), offset.astype(np.float32)
