"""An ONNX file, run by ONNX Runtime."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np
import onnx
import torch
from google.protobuf.message import Message
from torch import Tensor

from drivecl.arrays import Floats
from drivecl.errors import InputError
from drivecl.policies.imported.core import FILE, Core, Wanted, as_tensor, layout_of, require_sizes

# ONNX Runtime reports to Microsoft unless this is set before it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

PRODUCER = "drivecl"

_STANDARD_DOMAINS = ("", "ai.onnx")
_ERRORS_ONLY = 3


class OnnxCore(Core):
    def __init__(self, content: bytes, wanted: Wanted) -> None:
        self._content, model = content, onnx.load_model_from_string(content)
        _require_harmless(model)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = torch.get_num_threads(), _ERRORS_ONLY
        # Its fallback would print to stdout, and then try the same processor again.
        self._runtime = onnxruntime.InferenceSession(
            content, options, ["CPUExecutionProvider"], enable_fallback=0
        )
        inputs = self._runtime.get_inputs()
        shapes = [[side if isinstance(side, int) else None for side in one.shape] for one in inputs]
        self.layout, self._name = layout_of(shapes, wanted.layout), inputs[0].name
        (picture,) = (one for one in model.graph.input if one.name == self._name)
        self._dtype = onnx.helper.tensor_dtype_to_np_dtype(picture.type.tensor_type.elem_type)
        self._batch, self.takes_bytes = shapes[0][0], self._dtype == np.uint8
        self.steers_as_logged = model.producer_name != PRODUCER
        require_sizes([self.layout.shape(self._batch or 1)])

    def outputs(self, pictures: Floats) -> list[Floats]:
        # A file may fix the size of its batch. The last one is then filled up.
        size, parts = self._batch or len(pictures), []
        for start in range(0, len(pictures), size):
            batch = pictures.take(range(start, start + size), axis=0, mode="clip").astype(self._dtype)
            parts.append([one.reshape(size, -1) for one in self._runtime.run(None, {self._name: batch})])
        return [np.concatenate(own)[: len(pictures)] for own in zip(*parts, strict=True)]

    def stored(self) -> dict[str, Tensor]:
        return {FILE: as_tensor(self._content)}


def _require_harmless(model: onnx.ModelProto) -> None:
    functions = {(one.domain, one.name) for one in model.functions}
    for part in _parts(model):
        if isinstance(part, onnx.TensorProto):
            _require_inside(part)
        elif isinstance(part, onnx.NodeProto):
            is_standard = part.domain in _STANDARD_DOMAINS or (part.domain, part.op_type) in functions
            if not is_standard:
                raise InputError(
                    f"The model has the custom operator {part.domain}::{part.op_type}, which needs code of "
                    "its own. Export it again with standard ONNX operators only."
                )
            if part.op_type == "Loop":
                raise InputError(
                    "The model has a Loop, which may never end. Export it with its loops unrolled."
                )
    inferred = onnx.shape_inference.infer_shapes(model, data_prop=True)
    shapes = (part for part in _parts(inferred) if isinstance(part, onnx.TensorShapeProto))
    require_sizes([side.dim_value for side in shape.dim] for shape in shapes)


def _require_inside(tensor: onnx.TensorProto) -> None:
    if tensor.data_location == onnx.TensorProto.EXTERNAL or tensor.external_data:
        where = next((one.value for one in tensor.external_data if one.key == "location"), "another file")
        raise InputError(
            f"The model keeps {tensor.name!r} as external data, in {where!r}, and drivecl reads nothing "
            'outside a model\'s file. If you trust it, make one file: onnx.save(onnx.load("old.onnx"), '
            '"new.onnx"). From torch, export with external_data=False.'
        )


def _parts(message: Any) -> Iterator[Any]:
    """The message and all those inside it, such as the nodes of a branch's own graph."""
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for inner in [value] if isinstance(value, Message) else value:
                yield from _parts(inner)
