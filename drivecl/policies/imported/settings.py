"""The `model.*` settings of `import`. None always means that the file or its sessions decide."""

import math
from dataclasses import asdict, dataclass, field
from typing import Any

from drivecl.errors import InputError, require_choice, require_range
from drivecl.store.importing.settings import MAX_IMAGE_SIDE_PX

COLOURS = ("rgb", "bgr", "yuv", "ycrcb", "grey")
RESIZES = ("linear", "nearest", "cubic", "area", "pillow")
IMAGENET = "imagenet"
NO_OUTPUT = "none"


def scale_ends(scale: str) -> tuple[float, float]:
    """What a model takes for black and for white, from text such as `-1..1`."""
    try:
        black, white = map(float, scale.split(".."))
    except ValueError:
        black = white = math.nan
    if not -1e6 < black < white < 1e6:
        raise InputError(f"model.scale must be {IMAGENET}, or a range such as 0..1 or -1..1, not {scale!r}.")
    return black, white


@dataclass
class ModelCropSettings:
    top_px: int = 0
    bottom_px: int = 0
    left_px: int = 0
    right_px: int = 0

    def __post_init__(self) -> None:
        for side, pixels in asdict(self).items():
            require_range(f"model.crop.{side}", pixels, 0, MAX_IMAGE_SIDE_PX)


@dataclass
class ModelSettings:
    crop: ModelCropSettings = field(default_factory=ModelCropSettings)
    blackout: bool = False  # the crop is painted black instead of cut off, as by Donkeycar's CROP
    colour: str | None = None
    blur_px: int = 1  # the side of a Gaussian kernel
    width_px: int | None = None
    height_px: int | None = None
    resize: str = "linear"  # OpenCV's kinds, or Pillow's bilinear, which torchvision follows
    scale: str | None = None
    skip_lambda: bool = False  # leave out the Keras Lambda layers that come before the first weights
    steering_output: int | None = None  # among all its output values, from 0
    steering_centre: float | None = None  # the sessions' steering is (output - centre) * scale
    steering_scale: float | None = None
    throttle_output: Any = None  # a number, or none
    throttle_range: float | None = None  # Donkeycar's MODEL_CATEGORICAL_MAX_THROTTLE_RANGE

    def __post_init__(self) -> None:
        require_choice("model.colour", self.colour or "rgb", COLOURS)
        require_choice("model.resize", self.resize, RESIZES)
        require_choice("model.blur_px", str(self.blur_px), [str(side) for side in range(1, 16, 2)])
        for name in ("width_px", "height_px"):
            if (pixels := getattr(self, name)) is not None:
                require_range(f"model.{name}", pixels, 8, MAX_IMAGE_SIDE_PX)
        if self.scale not in (None, IMAGENET):
            scale_ends(str(self.scale))
        require_range("model.steering_centre", self.steering_centre or 0, -(10**7), 10**7)
        if self.steering_scale is not None and not 1e-7 <= abs(self.steering_scale) <= 1e7:
            raise InputError(
                f"model.steering_scale must be a factor other than 0, not {self.steering_scale}."
            )
        if self.throttle_output not in (None, NO_OUTPUT) and type(self.throttle_output) is not int:
            raise InputError(f"model.throttle_output must be a number or none, not {self.throttle_output!r}.")
        for name in ("steering_output", "throttle_output"):
            if isinstance(number := getattr(self, name), int):
                require_range(f"model.{name}", number, 0, 100_000)
        if self.throttle_range is not None:
            require_range("model.throttle_range", self.throttle_range, 0.01, 1)
