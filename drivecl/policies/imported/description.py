"""Settle how to feed and read a model, from its settings, its own shapes and its sessions."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import accumulate

import numpy as np

from drivecl.arrays import Floats
from drivecl.errors import InputError, require_range
from drivecl.policies.imported.core import Core, Wanted
from drivecl.policies.imported.settings import IMAGENET, NO_OUTPUT, ModelSettings
from drivecl.policies.policy import STEERING, THROTTLE
from drivecl.store.imported import Crop, Layout, Preprocessing, Readout
from drivecl.store.records import LoggedSteering, Rig

_LEAST_SIDE_PX = 8
# Donkeycar's categorical model. Its throttle's top bin lies one step below the range.
_STEERING_BINS, _THROTTLE_BINS = 15, 20
_THROTTLE_RANGES = (0.5, 0.8)  # its older default, and its present one


def wanted_of(settings: ModelSettings, rig: Rig) -> Wanted:
    """A model that names no size gets the cropped frame as it is."""
    crop = settings.crop
    height_px = rig.height_px - crop.top_px - crop.bottom_px
    width_px = rig.width_px - crop.left_px - crop.right_px
    if min(height_px, width_px) < _LEAST_SIDE_PX:
        raise InputError(
            f"model.crop leaves too little of the camera's {rig.width_px}x{rig.height_px} pixels."
        )
    if settings.blackout:
        height_px, width_px = rig.height_px, rig.width_px
    channels = 1 if settings.colour == "grey" else 3
    layout = Layout(settings.height_px or height_px, settings.width_px or width_px, channels)
    return Wanted(layout, settings.skip_lambda)


def preprocessing_of(settings: ModelSettings, core: Core) -> Preprocessing:
    layout = core.layout
    for name in ("height_px", "width_px"):
        if (given := getattr(settings, name)) not in (None, own := getattr(layout, name)):
            raise InputError(f"model.{name} is {given}, but the file says {own}. Leave the setting out.")
    colour = settings.colour or ("grey" if layout.channels == 1 else "rgb")
    if (colour == "grey") != (layout.channels == 1):
        raise InputError(
            f"model.colour={colour} does not give the {layout.channels} channel(s) that it takes."
        )
    if settings.scale == IMAGENET and colour == "grey":
        raise InputError(f"model.scale={IMAGENET} is for three channels.")
    if core.takes_bytes and settings.scale not in (None, "0..255"):
        raise InputError("The model takes whole numbers from 0 to 255. Leave model.scale out.")
    scale = settings.scale or ("0..255" if core.takes_bytes else "0..1")
    crop = Crop(**asdict(settings.crop))
    return Preprocessing(crop, settings.blackout, colour, settings.blur_px, settings.resize, scale)


def readouts_of(
    settings: ModelSettings, outputs: Sequence[Floats], throttles: Floats, logged: LoggedSteering
) -> dict[str, Readout]:
    """`outputs` are the model's for a few frames, and `throttles` the recorded ones.

    Unless the settings differ, it steers as the log did.
    """
    sizes = [one.shape[1] for one in outputs]
    firsts, total = [0, *accumulate(sizes)], sum(sizes)
    bins = {
        size: first
        for size, first, one in zip(sizes, firsts, outputs, strict=False)
        if size > 2 and one.min() >= 0 and np.allclose(one.sum(axis=1), 1, atol=0.05)
    }
    centre = logged.centre if settings.steering_centre is None else settings.steering_centre
    scale = settings.steering_scale or logged.sign
    throttle: Readout | None = None
    if settings.steering_output is None and _STEERING_BINS in bins:
        step = 2 / (_STEERING_BINS - 1)
        steering = Readout(bins[_STEERING_BINS], _STEERING_BINS, step * scale, (-1 - centre) * scale)
        if _THROTTLE_BINS in bins:
            most = settings.throttle_range or _throttle_range(outputs[sizes.index(_THROTTLE_BINS)], throttles)
            throttle = Readout(bins[_THROTTLE_BINS], _THROTTLE_BINS, most / _THROTTLE_BINS, 0)
        elif sizes == [_STEERING_BINS, 1]:
            throttle = Readout(_STEERING_BINS, None, 1, 0)
    elif settings.steering_output is None and total > 2:
        raise InputError(
            f"The model gives {total} values, in outputs of {sizes}. Say which one steers, counting from 0, "
            "with model.steering_output=, and which is the throttle with model.throttle_output=."
        )
    else:
        first = settings.steering_output or 0
        require_range("model.steering_output", first, 0, total - 1)
        steering = Readout(first, None, scale, -centre * scale)
        throttle = Readout(1 - first, None, 1, 0) if total == 2 else None
    if settings.throttle_output == NO_OUTPUT:
        throttle = None
    elif settings.throttle_output is not None:
        require_range("model.throttle_output", settings.throttle_output, 0, total - 1)
        if 0 <= settings.throttle_output - steering.first < (steering.bins or 1):
            raise InputError(f"model.throttle_output={settings.throttle_output} is the steering's output.")
        throttle = Readout(settings.throttle_output, None, 1, 0)
    return {STEERING: steering, THROTTLE: throttle} if throttle else {STEERING: steering}


def _throttle_range(chances: Floats, recorded: Floats) -> float:
    """The file does not hold it. Frames in the end bins cannot tell, and in doubt the car goes slower."""
    bins = chances.argmax(axis=1)
    telling = (bins > 0) & (bins < _THROTTLE_BINS - 1) & ~np.isnan(recorded)
    if telling.mean() < 0.5:
        return min(_THROTTLE_RANGES)
    measured = float(np.median(recorded[telling] / bins[telling])) * _THROTTLE_BINS
    return min(_THROTTLE_RANGES, key=lambda one: abs(one - measured))
