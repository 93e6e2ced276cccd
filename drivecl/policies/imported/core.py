"""The seam between formats: a model itself, without what is done to its picture or its outputs."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from drivecl.arrays import Floats
from drivecl.errors import InputError
from drivecl.store.imported import Layout
from drivecl.store.importing.settings import MAX_IMAGE_SIDE_PX

MAX_FILE_BYTES = 500_000_000
MAX_VALUES = 100_000_000  # in all its weights, and in any one result for a frame
FILE = "file"  # the name of the stored tensor that holds the file's bytes


class Wanted(NamedTuple):
    """What the import asks of a format's reader."""

    layout: Layout  # for the sides that the model leaves open
    skip_lambda: bool = False


class Core(ABC):
    layout: Layout
    takes_bytes = False  # its pictures are whole numbers up to 255, and not floats
    steers_as_logged = True  # and not as a session does, about zero with right positive

    @abstractmethod
    def outputs(self, pictures: Floats) -> list[Floats]:
        """From float32 pictures in its layout, each of its outputs as (n, values)."""

    @abstractmethod
    def stored(self) -> dict[str, Tensor]:
        """All that is needed to open it again."""


def layout_of(shapes: Sequence[Sequence[int | None]], wanted: Layout) -> Layout:
    """From the shape of each of a model's inputs, with None for a side that is left open."""
    if len(shapes) != 1 or len(shapes[0]) != 4:
        found = " and ".join(f"({', '.join(str(side or 'n') for side in shape)})" for shape in shapes)
        raise InputError(
            f"The model takes {found or 'no input'}. drivecl gives a model one picture and nothing else, so "
            "it cannot drive one with a memory or with other sensors, such as Donkeycar's rnn, 3d, memory, "
            "imu and behavior models."
        )
    _, *sides = shapes[0]
    channels_first = sides[2] not in (1, 3)
    channels = sides.pop(0 if channels_first else 2)
    if channels not in (1, 3):
        raise InputError(f"The model takes {tuple(shapes[0])}, which is no picture of 1 or 3 channels.")
    layout = Layout(sides[0] or wanted.height_px, sides[1] or wanted.width_px, channels, channels_first)
    if max(layout.height_px, layout.width_px) > MAX_IMAGE_SIDE_PX:
        raise InputError(
            f"The model takes {tuple(shapes[0])}. The limit is {MAX_IMAGE_SIDE_PX} pixels a side."
        )
    return layout


def require_sizes(shapes: Iterable[Iterable[int | None]]) -> None:
    """A small file can declare huge arrays. A side that is left open counts as 1."""
    for shape in shapes:
        if (count := math.prod(max(int(side or 1), 1) for side in shape)) > MAX_VALUES:
            raise InputError(f"The model has {count:,} values in one place. The limit is {MAX_VALUES:,}.")


def as_tensor(content: bytes) -> Tensor:
    return torch.from_numpy(np.frombuffer(content, np.uint8).copy())


def as_bytes(tensor: Tensor) -> bytes:
    return tensor.cpu().numpy().tobytes()
