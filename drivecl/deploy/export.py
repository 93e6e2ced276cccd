"""`export`: write a model as ONNX, once ONNX Runtime has been seen to steer as torch does."""

import os
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from drivecl.arrays import Pixels
from drivecl.errors import DriveclError, InputError
from drivecl.policies.kinds import load_network
from drivecl.policies.onnx_graph import INPUT
from drivecl.store.model import Model
from drivecl.store.staging import write_whole
from drivecl.store.workspace import Store

# ONNX Runtime reports to Microsoft unless this is set before it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

TOLERANCE = 1e-4  # in steering units, or as a share of the steering where that is over 1

_FRAMES_PER_SESSION = 32


class Export(NamedTuple):
    model: Model
    path: Path
    recorded_frames: int
    max_difference: float


def export(workspace: Store, name: str, path: Path) -> Export:
    model = workspace.model(name)
    if path.suffix.lower() != ".onnx":
        raise InputError(f"export writes only ONNX, so {path} must end in .onnx, as {name}.onnx does.")
    if path.exists():
        raise InputError(f"{path} already exists. Give the name of a new file, such as {name}.onnx.")
    network, rig = load_network(model), model.info.rig
    notes = {"model": name, **{key: str(value) for key, value in asdict(rig).items() if value is not None}}
    encoded = network.as_onnx(notes)
    runtime = onnxruntime.InferenceSession(encoded, providers=["CPUExecutionProvider"])

    def difference(frame: Pixels) -> float:
        (expected,), (found,) = network.predict(frame), runtime.run(None, {INPUT: frame})[0]
        if not abs(found - expected) <= TOLERANCE * max(1, abs(expected)):
            raise DriveclError(
                f"ONNX Runtime steers {found} where torch steers {expected}. Nothing was written."
            )
        return float(abs(found - expected))

    noise = np.random.default_rng(0).integers(256, size=(1, rig.height_px, rig.width_px, 3), dtype=np.uint8)
    differences = [difference(frame) for frame in _recorded_frames(workspace, model)]
    exported = Export(model, path.resolve(), len(differences), max([difference(noise), *differences]))
    write_whole(path, encoded)
    return exported


def _recorded_frames(workspace: Store, model: Model) -> Iterator[Pixels]:
    """Yield some stored frames at the camera's own size, which is what the exported model takes."""
    for session in filter(None, [model.memory(), *map(workspace.find, model.info.sessions)]):
        for position in np.unique(np.linspace(0, len(session.index) - 1, _FRAMES_PER_SESSION, dtype=int)):
            frame, rig = session.images([position])[0], model.info.rig
            yield np.asarray(cv2.resize(frame, (rig.width_px, rig.height_px)), np.uint8)[None]
