"""`export`: write a model's file, once that file has been seen to drive as the model does."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from drivecl.arrays import Floats, Pixels
from drivecl.deploy.settings import ExportConfig
from drivecl.deploy.writers import OWN_WRITERS, WHOLE_WRITERS, Written
from drivecl.errors import DriveclError, InputError
from drivecl.policies.kinds import load_policy
from drivecl.policies.policy import STEERING, Policy
from drivecl.runtime.progress import progress_bar
from drivecl.store.model import Model
from drivecl.store.staging import write_whole
from drivecl.store.workspace import Store

TOLERANCE = 1e-4  # in a control's units, or as a share of the control where that is over 1

_FRAMES_PER_SESSION = 32
_BATCH = 4  # more than one, since a file must also be right for a batch
_MOST_ROUNDING_SHARE = 0.1  # of the mean size of the steering


class Export(NamedTuple):
    model: Model
    path: Path
    is_whole: bool  # it takes the camera's frame; otherwise it is in the format that the model came in
    constant_throttle: float | None
    runtime: str
    recorded_frames: int
    max_difference: float
    mean_rounding: (
        float  # what OpenCV's rounding to whole grey levels, which the file lacks, does to the steering
    )


def export(workspace: Store, name: str, path: Path, config: ExportConfig) -> Export:
    model, suffix = workspace.model(name), path.suffix.lower()
    own = OWN_WRITERS[model.info.imported.suffix] if model.info.imported else {}
    if suffix not in (writers := WHOLE_WRITERS | own):
        raise InputError(
            f"{path} must end in {' or '.join(writers)}, the formats that {name} can be written in."
        )
    if path.exists():
        raise InputError(f"{path} already exists. Give the name of a new file, such as {name}{suffix}.")
    if suffix in own and config.throttle is not None:
        raise InputError(f"throttle= would have no effect: {path} is to be as the file that {name} came in.")
    with progress_bar(f"writing and checking {path.name}", None):
        written, policy, rig = writers[suffix](model, config), load_policy(model), model.info.rig
        noise = np.random.default_rng(0).integers(
            256, size=(1, rig.height_px, rig.width_px, 3), dtype=np.uint8
        )
        recorded = [_compared(written, policy, frames) for frames in _recorded_frames(workspace, model)]
        rows = np.concatenate([_compared(written, policy, noise) * (1, 0, 0), *recorded])
    difference, (rounding, size) = rows[:, 0].max(), rows[:, 1:].sum(axis=0) / max(len(rows) - 1, 1)
    if rounding > TOLERANCE + _MOST_ROUNDING_SHARE * size:
        raise DriveclError(
            f"With its preprocessing inside, {name} steers {rounding:.3f} differently on average. "
            "Nothing was written. Export it in the format that it came in."
        )
    write_whole(path, written.content)
    figures = len(rows) - 1, float(difference), float(rounding)
    return Export(model, path.resolve(), suffix not in own, config.throttle, written.runtime, *figures)


def _compared(written: Written, policy: Policy, frames: Pixels) -> Floats:
    """For each frame: the file's largest error, its distance from the model's steering, and that steering."""
    found, own = written.controls(frames), policy.controls(frames)
    errors = []
    for name, expected in (written.unrounded(frames) if written.unrounded else own).items():
        errors.append(np.abs(found[name] - expected))
        for row in np.flatnonzero(~(errors[-1] <= TOLERANCE * np.maximum(1, np.abs(expected)))):
            raise DriveclError(
                f"In {written.runtime} the {name} is {found[name][row]}, and in the model {expected[row]}. "
                "Nothing was written."
            )
    return np.column_stack(
        [np.max(errors, axis=0), np.abs(found[STEERING] - own[STEERING]), np.abs(own[STEERING])]
    )


def _recorded_frames(workspace: Store, model: Model) -> Iterator[Pixels]:
    """Yield some stored frames at the camera's own size, which is what the exported model takes."""
    size_px = model.info.rig.width_px, model.info.rig.height_px
    for session in filter(None, [model.memory(), *map(workspace.find, model.info.sessions)]):
        positions = np.unique(np.linspace(0, len(session.index) - 1, _FRAMES_PER_SESSION, dtype=int))
        for start in range(0, len(positions), _BATCH):
            frames = session.images(positions[start : start + _BATCH])
            yield np.array([cv2.resize(frame, size_px) for frame in frames], np.uint8)
