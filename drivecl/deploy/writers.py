"""A writer for each format. Each also opens its file again, in that format's own runtime."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import load, save
from torch import Tensor

from drivecl.arrays import Floats, Pixels
from drivecl.deploy.operators import program_of
from drivecl.deploy.settings import ExportConfig
from drivecl.errors import require_extra
from drivecl.policies.imported.core import FILE, Wanted, as_bytes
from drivecl.policies.imported.formats import FORMATS
from drivecl.policies.imported.traced_core import TracedCore
from drivecl.policies.kinds import load_imported, load_network
from drivecl.policies.network import in_batches
from drivecl.policies.policy import STEERING, THROTTLE
from drivecl.runtime.hardware import device
from drivecl.store.imported import TORCH_SUFFIX, Layout
from drivecl.store.model import Model

Controls = Callable[[Pixels], Mapping[str, Floats]]


class Written(NamedTuple):
    content: bytes
    controls: Controls  # of the file, in the sessions' units
    unrounded: Controls | None = None  # what it should give, where that may differ from the model's own
    runtime: str = "torch"


def _onnx(model: Model, config: ExportConfig) -> Written:
    require_extra(*FORMATS[".onnx"].extra)
    from drivecl.deploy.onnx_file import onnx_bytes

    rig, decide = model.info.rig, _deciding(model, config.throttle)
    notes = {
        "model": model.name,
        **{key: str(value) for key, value in asdict(rig).items() if value is not None},
    }
    program = program_of(lambda frames: decide(frames.float()), _blank(model, torch.uint8))
    content = onnx_bytes(program, notes)
    core = FORMATS[".onnx"].read(content, Wanted(_layout(model)))

    def controls(frames: Pixels) -> dict[str, Floats]:
        outputs = core.outputs(frames.astype(np.float32))
        return {name: values[:, 0] for name, values in zip(program.outputs, outputs, strict=True)}

    return Written(content, controls, _on_frames(decide), "ONNX Runtime")


def _tflite(model: Model, config: ExportConfig) -> Written:
    """As Donkeycar's linear model: from a picture of 0..1 to the steering as logged, and a throttle."""
    require_extra(*FORMATS[".tflite"].extra)
    from drivecl.deploy.tflite_file import tflite_bytes

    has_throttle = THROTTLE in model.info.controls
    decide = _deciding(model, 0.0 if config.throttle is None and not has_throttle else config.throttle)
    logged = model.info.logged_as

    def as_donkeycars(picture: Tensor) -> dict[str, Tensor]:
        controls = decide(picture * 255)
        steering = controls[STEERING] * logged.sign + logged.centre
        return {STEERING: steering[:, None], THROTTLE: controls[THROTTLE][:, None]}

    description = json.dumps({"producer": "drivecl", "model": model.name, **asdict(model.info.rig)})
    content = tflite_bytes(program_of(as_donkeycars, _blank(model, torch.float32)), description)
    core = FORMATS[".tflite"].read(content, Wanted(_layout(model)))

    def controls(frames: Pixels) -> dict[str, Floats]:
        steering, throttle = core.outputs(frames.astype(np.float32) / 255)
        return {STEERING: (steering[:, 0] - logged.centre) * logged.sign, THROTTLE: throttle[:, 0]}

    return Written(content, controls, _on_frames(decide), "LiteRT")


def _keras(suffix: str, model: Model, config: ExportConfig) -> Written:
    require_extra(*FORMATS[suffix].extra)
    from drivecl.policies.imported.keras_file import written_by_keras

    policy = load_imported(model)
    assert isinstance(policy.core, TracedCore)
    content, core = written_by_keras(policy.core, suffix)
    return Written(content, replace(policy, core=core).controls, runtime="Keras")


def _state_dict(model: Model, config: ExportConfig) -> Written:
    policy = load_imported(model)
    core = policy.core
    assert isinstance(core, TracedCore)
    content = save({name: one.contiguous() for name, one in core.own_weights().items()})
    again = TracedCore(core.stored() | {core.own_names[name]: one for name, one in load(content).items()})
    return Written(content, replace(policy, core=again).controls)


def _as_it_came(model: Model, config: ExportConfig) -> Written:
    policy = load_imported(model)
    content = as_bytes(policy.stored()[FILE])
    again = FORMATS[policy.imported.suffix].read(content, Wanted(policy.imported.layout))
    return Written(content, replace(policy, core=again).controls, runtime="its own runtime")


Writer = Callable[[Model, ExportConfig], Written]
WHOLE_WRITERS: dict[str, Writer] = {".onnx": _onnx, ".tflite": _tflite}  # with the preprocessing inside
_KERAS_WRITERS: dict[str, Writer] = {suffix: partial(_keras, suffix) for suffix in (".keras", ".h5")}
# By the suffix that a model came with. These files take and give what that one did.
OWN_WRITERS: dict[str, dict[str, Writer]] = {
    **dict.fromkeys([*_KERAS_WRITERS, ".hdf5"], _KERAS_WRITERS),
    TORCH_SUFFIX: {TORCH_SUFFIX: _state_dict},
    **{suffix: {suffix: _as_it_came} for suffix in WHOLE_WRITERS},
}


def _deciding(model: Model, throttle: float | None) -> Callable[[Tensor], dict[str, Tensor]]:
    network = load_network(model)

    def decide(frames: Tensor) -> dict[str, Tensor]:
        controls: dict[str, Tensor] = network(frames)
        return controls if throttle is None else controls | {THROTTLE: controls[STEERING] * 0 + throttle}

    return decide


def _on_frames(decide: Callable[[Tensor], dict[str, Tensor]]) -> Controls:
    return partial(in_batches, lambda frames: decide(torch.from_numpy(frames).to(device())))


def _layout(model: Model) -> Layout:
    return Layout(model.info.rig.height_px, model.info.rig.width_px)


def _blank(model: Model, dtype: torch.dtype) -> Tensor:
    return torch.zeros(_layout(model).shape(1), dtype=dtype, device=device())
