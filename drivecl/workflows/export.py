"""`export`: write a model as ONNX, once ONNX Runtime has been seen to steer as torch does."""

import os
import tempfile
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from drivecl.arrays import Pixels
from drivecl.errors import DriveclError, InputError
from drivecl.learning.onnx_graph import INPUT, onnx_model
from drivecl.learning.pilotnet import PilotNet
from drivecl.store.model import Model
from drivecl.store.staging import sync
from drivecl.store.workspace import Workspace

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


def export(workspace: Workspace, name: str, path: Path) -> Export:
    model = workspace.model(name)
    if path.suffix.lower() != ".onnx":
        raise InputError(f"export writes only ONNX, so {path} must end in .onnx, as {name}.onnx does.")
    if path.exists():
        raise InputError(f"{path} already exists. Give the name of a new file, such as {name}.onnx.")
    network, rig = PilotNet.load(model), model.info.rig
    notes = {"model": name, **{key: str(value) for key, value in asdict(rig).items() if value is not None}}
    encoded = onnx_model(network, notes).SerializeToString()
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
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".drivecl-") as folder:
        staged = Path(folder) / "model"
        staged.write_bytes(encoded)
        sync(staged)
        staged.rename(path)
    return exported


def _recorded_frames(workspace: Workspace, model: Model) -> Iterator[Pixels]:
    """At the camera's own size, which is what the exported model takes."""
    for session in filter(None, [model.memory(), *map(workspace.find, model.info.sessions)]):
        for position in np.unique(np.linspace(0, len(session.index) - 1, _FRAMES_PER_SESSION, dtype=int)):
            frame, rig = session.images([position])[0], model.info.rig
            yield np.asarray(cv2.resize(frame, (rig.width_px, rig.height_px)), np.uint8)[None]
