"""What a model that was trained elsewhere needs done to a frame, and what its outputs mean."""

from dataclasses import dataclass
from typing import NamedTuple

TORCH_SUFFIX = ".safetensors"  # a torch module comes from no file, and goes back out as its weights


class Layout(NamedTuple):
    """The picture that a model takes."""

    height_px: int
    width_px: int
    channels: int = 3
    channels_first: bool = False

    def shape(self, batch: int) -> tuple[int, ...]:
        size = self.height_px, self.width_px
        return (batch, self.channels, *size) if self.channels_first else (batch, *size, self.channels)


class Crop(NamedTuple):
    top_px: int = 0
    bottom_px: int = 0
    left_px: int = 0
    right_px: int = 0


@dataclass(frozen=True)
class Preprocessing:
    """The steps, in their order. The `model.*` settings of the same names say what each one means."""

    crop: Crop
    blackout: bool
    colour: str
    blur_px: int
    resize: str
    scale: str


@dataclass(frozen=True)
class Readout:
    """A control is `offset + gain * value`. The value is one output, or the number of the likeliest bin."""

    first: int  # among all the model's output values, laid end to end
    bins: int | None
    gain: float
    offset: float
    typical_size: float = 1.0  # of the control, which a retraining measures its errors in


@dataclass(frozen=True)
class Imported:
    source: str  # the file's name, or the module's class
    suffix: str  # of its format
    layout: Layout
    preprocessing: Preprocessing
    readouts: dict[str, Readout]  # by control
