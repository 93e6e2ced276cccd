"""A TensorFlow Lite file, run by LiteRT."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray
from torch import Tensor

from drivecl.arrays import Floats
from drivecl.errors import InputError
from drivecl.policies.imported.core import FILE, Core, Wanted, as_tensor, layout_of, require_sizes

_LOOPS = schema.BuiltinOperator.WHILE, schema.BuiltinOperator.STABLEHLO_WHILE
_MOST_AXES = 16  # a damaged file can claim millions


class TfliteCore(Core):
    """Its outputs are in Donkeycar's order: that of its signature, where it has one."""

    def __init__(self, content: bytes, wanted: Wanted) -> None:
        if not schema.Model.ModelBufferHasIdentifier(content, 0):
            raise ValueError("it does not begin as a TFLite file does")
        _require_harmless(schema.Model.GetRootAs(content))
        self._content, self._runtime = content, Interpreter(model_content=content)
        inputs, self._outputs = self._runtime.get_input_details(), self._runtime.get_output_details()
        for key, signature in list(self._runtime.get_signature_list().items())[:1]:
            named = self._runtime.get_signature_runner(key).get_output_details()
            self._outputs = [named[name] for name in signature["outputs"]]
        shapes = [[side if side > 0 else None for side in one["shape_signature"].tolist()] for one in inputs]
        self.layout, self._input = layout_of(shapes, wanted.layout), inputs[0]
        self.takes_bytes = self._input["dtype"] == np.uint8 and not self._input["quantization"][0]
        self._runtime.resize_tensor_input(self._input["index"], self.layout.shape(1))
        self._runtime.allocate_tensors()

    def outputs(self, pictures: Floats) -> list[Floats]:
        rows = []
        for picture in _quantised(pictures, self._input):
            self._runtime.set_tensor(self._input["index"], picture[None])
            self._runtime.invoke()
            rows.append([_real(self._runtime.get_tensor(one["index"]).ravel(), one) for one in self._outputs])
        return [np.stack(own) for own in zip(*rows, strict=True)]

    def stored(self) -> dict[str, Tensor]:
        return {FILE: as_tensor(self._content)}


def _quantised(values: Floats, tensor: Mapping[str, Any]) -> NDArray[Any]:
    step, zero = tensor["quantization"]
    if step:
        limits = np.iinfo(tensor["dtype"])
        values = np.rint(values / step + zero).clip(limits.min, limits.max)
    return values.astype(tensor["dtype"])


def _real(values: NDArray[Any], tensor: Mapping[str, Any]) -> Floats:
    step, zero = tensor["quantization"]
    real: Floats = (values.astype(np.float32) - zero) * (step or 1)
    return real


def _require_harmless(model: Any) -> None:
    for code in map(model.OperatorCodes, range(model.OperatorCodesLength())):
        if (number := max(code.BuiltinCode(), code.DeprecatedBuiltinCode())) in _LOOPS:
            raise InputError(
                "The model has a WHILE loop, which may never end. Convert it with loops unrolled."
            )
        if number == schema.BuiltinOperator.CUSTOM:
            raise InputError(
                f"The model has the custom operator {(code.CustomCode() or b'').decode()}, which needs "
                "code of its own. Convert it with TFLITE_BUILTINS only."
            )
    if model.ExternalBuffersLength():
        raise InputError(
            "The model keeps weights as external data, and drivecl reads nothing outside a model's file. "
            "Convert it again as one file."
        )
    for graph in map(model.Subgraphs, range(model.SubgraphsLength())):
        tensors = map(graph.Tensors, range(graph.TensorsLength()))
        require_sizes(map(one.Shape, range(min(one.ShapeLength(), _MOST_AXES))) for one in tensors)
