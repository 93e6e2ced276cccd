"""A program of plain operators as a TensorFlow Lite file, written with LiteRT's schema and no TensorFlow.

TFLite's convolutions keep the channels last, and the program's keep them second. So a transpose is only
noted, and is carried out where an operator needs another order than the one that a tensor is in.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from drivecl.deploy.operators import Node, Program
from drivecl.errors import InputError

# Donkeycar looks for these names.
SIGNATURE, INPUT = "serving_default", "img_in"

_SCHEMA_VERSION = 3
_CHANNELS_LAST = (0, 2, 3, 1)
_ELEMENTWISE = {
    "Add": "ADD",
    "Sub": "SUB",
    "Mul": "MUL",
    "Div": "DIV",
    "Max": "MAXIMUM",
    "Min": "MINIMUM",
    "Relu": "RELU",
    "Elu": "ELU",
    "Sigmoid": "LOGISTIC",
    "Tanh": "TANH",
    "Exp": "EXP",
    "Sqrt": "SQRT",
    "Neg": "NEG",
    "Cast": "CAST",
}
_POOLS = {"MaxPool": "MAX_POOL_2D", "AveragePool": "AVERAGE_POOL_2D"}
_OPTIONS = {
    "ADD": "AddOptions",
    "SUB": "SubOptions",
    "MUL": "MulOptions",
    "DIV": "DivOptions",
    "CONV_2D": "Conv2DOptions",
    "DEPTHWISE_CONV_2D": "DepthwiseConv2DOptions",
    "MAX_POOL_2D": "Pool2DOptions",
    "AVERAGE_POOL_2D": "Pool2DOptions",
    "FULLY_CONNECTED": "FullyConnectedOptions",
    "SOFTMAX": "SoftmaxOptions",
    "CONCATENATION": "ConcatenationOptions",
    "MEAN": "ReducerOptions",
    "ARG_MAX": "ArgMaxOptions",
}


class _Held(NamedTuple):
    """A node's result in the file. The tensor's axis i is the node's axis `order[i]`."""

    tensor: int
    order: tuple[int, ...]


def tflite_bytes(program: Program, description: str) -> bytes:
    file = _File(program.input)
    for node in program.nodes:
        file.add(node)
    return file.finished(program.outputs, description)


class _File:
    def __init__(self, picture: Node) -> None:
        self._graph = schema.SubGraphT(tensors=[], operators=[], name="main")
        self._buffers, self._codes = [schema.BufferT()], list[str]()
        self._graph.inputs = [self._tensor(picture.shape, name=f"{SIGNATURE}_{INPUT}:0")]
        # Donkeycar resizes the input to a grey camera's frame. Its one channel then stands for all three.
        open_sided = self._operator("RESHAPE", picture.shape, [0, self._whole([*picture.shape[:3], -1])])
        coloured = self._operator("MUL", picture.shape, [open_sided, self._constant(np.ones(3, np.float32))])
        self._held = {picture: _Held(coloured, (0, 1, 2, 3))}

    def add(self, node: Node) -> None:
        first = next(one for one in node.inputs if isinstance(one, Node))
        order = self._held[first].order
        if node.operator == "Transpose":
            order = tuple(node.attributes["perm"].index(axis) for axis in order)
            self._held[node] = _Held(self._held[first].tensor, order)
            return
        if node.operator in ("Conv", *_POOLS):
            order = _CHANNELS_LAST
        elif node.operator not in (*_ELEMENTWISE, "Concat", "Pad", "ReduceMean", "Slice") or len(
            order
        ) != len(node.shape):
            order = tuple(range(len(node.shape)))
        name, inputs, options = self._arguments(node, first, order)
        kind = schema.TensorType.INT32 if name == "ARG_MAX" else schema.TensorType.FLOAT32
        shape = [node.shape[axis] for axis in order]
        self._held[node] = _Held(self._operator(name, shape, inputs, kind, **options), order)

    def finished(self, outputs: dict[str, Node], description: str) -> bytes:
        self._graph.outputs = list(map(self._in_order, outputs.values()))
        signature = schema.SignatureDefT(
            inputs=[schema.TensorMapT(INPUT, self._graph.inputs[0])],
            outputs=[schema.TensorMapT(*pair) for pair in zip(outputs, self._graph.outputs, strict=True)],
            signatureKey=SIGNATURE,
        )
        numbers = [getattr(schema.BuiltinOperator, name) for name in self._codes]
        model = schema.ModelT(
            version=_SCHEMA_VERSION,
            operatorCodes=[
                schema.OperatorCodeT(deprecatedBuiltinCode=one, builtinCode=one) for one in numbers
            ],
            subgraphs=[self._graph],
            description=description,
            buffers=self._buffers,
            signatureDefs=[signature],
        )
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())

    def _arguments(
        self, node: Node, first: Node, order: tuple[int, ...]
    ) -> tuple[str, list[int], dict[str, Any]]:
        """TFLite's operator, inputs and options, for a result whose axes are in `order`."""
        given: Any = node.inputs
        attributes = node.attributes
        match node.operator:
            case kind if kind in _ELEMENTWISE:
                return _ELEMENTWISE[kind], [self._in_order(one, order) for one in given], {}
            case "Concat":
                inputs = [self._in_order(one, order) for one in given]
                return "CONCATENATION", inputs, {"axis": order.index(attributes["axis"])}
            case "Reshape":
                return "RESHAPE", [self._in_order(first), self._whole(node.shape)], {}
            case "ArgMax":
                inputs = [self._in_order(first), self._whole([attributes["axis"]])]
                return "ARG_MAX", inputs, {"outputType": schema.TensorType.INT32}
        x = self._in_order(first, order)
        match node.operator:
            case "MatMul":
                bias = self._constant(np.zeros(node.shape[1], np.float32))
                return "FULLY_CONNECTED", [x, self._constant(given[1].T), bias], {}
            case "Softmax":
                return "SOFTMAX", [x], {"beta": 1.0}
            case "Slice":
                starts = [attributes["start"] * (axis == attributes["axis"]) for axis in order]
                return (
                    "SLICE",
                    [x, self._whole(starts), self._whole([node.shape[axis] for axis in order])],
                    {},
                )
            case "Pad":
                inputs = [x, self._whole(attributes["sides"][list(order)])]
                return ("PADV2", [*inputs, self._constant(given[1])], {}) if given[1] else ("PAD", inputs, {})
            case "ReduceMean":
                return (
                    "MEAN",
                    [x, self._whole(sorted(map(order.index, attributes["axes"])))],
                    {"keepDims": True},
                )
        window = {"padding": schema.Padding.VALID, **_sides(attributes["strides"], "strideH", "strideW")}
        if node.operator in _POOLS:
            return (
                _POOLS[node.operator],
                [x],
                window | _sides(attributes["kernel_shape"], "filterHeight", "filterWidth"),
            )
        _, kernel, bias = given
        window |= _sides(attributes["dilations"], "dilationHFactor", "dilationWFactor")
        if attributes["group"] == 1:
            return (
                "CONV_2D",
                [x, self._constant(kernel.transpose(_CHANNELS_LAST)), self._constant(bias)],
                window,
            )
        if kernel.shape[1] != 1:
            raise InputError("export cannot write the model's grouped convolution as .tflite. Try .onnx.")
        inputs = [x, self._constant(kernel.transpose(1, 2, 3, 0)), self._constant(bias)]
        return "DEPTHWISE_CONV_2D", inputs, window | {"depthMultiplier": len(kernel) // attributes["group"]}

    def _in_order(self, value: Any, order: tuple[int, ...] | None = None) -> int:
        """A tensor of a node or a constant, with its axes in this order, or else in their own."""
        order = order or tuple(range(len(value.shape)))
        shape = (1,) * (len(order) - len(value.shape)) + tuple(value.shape)
        if not isinstance(value, Node):
            return self._constant(value.reshape(shape).transpose(order))
        tensor, held = self._held[value]
        if len(held) < len(order):
            tensor = self._operator("RESHAPE", shape, [self._in_order(value), self._whole(shape)])
            held = tuple(range(len(order)))
        if held == order:
            return tensor
        moves = self._whole(list(map(held.index, order)))
        return self._operator("TRANSPOSE", [shape[axis] for axis in order], [tensor, moves])

    def _operator(
        self,
        name: str,
        shape: Sequence[int],
        inputs: list[int],
        kind: int = schema.TensorType.FLOAT32,
        **options: Any,
    ) -> int:
        self._codes += [name] * (name not in self._codes)
        operator = schema.OperatorT(self._codes.index(name), inputs, [self._tensor(shape, kind)])
        if name in _OPTIONS:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, _OPTIONS[name])
            operator.builtinOptions = getattr(schema, f"{_OPTIONS[name]}T")(**options)
        self._graph.operators.append(operator)
        return len(self._graph.tensors) - 1

    def _whole(self, numbers: Any) -> int:
        return self._constant(np.array(numbers, np.int32), schema.TensorType.INT32)

    def _constant(self, values: Any, kind: int = schema.TensorType.FLOAT32) -> int:
        self._buffers.append(schema.BufferT(np.frombuffer(values.tobytes(), np.uint8)))
        return self._tensor(values.shape, kind, len(self._buffers) - 1)

    def _tensor(
        self, shape: Sequence[int], kind: int = schema.TensorType.FLOAT32, buffer: int = 0, name: str = ""
    ) -> int:
        """Buffer 0 is empty, for a tensor that is no constant."""
        number = len(self._graph.tensors)
        self._graph.tensors.append(schema.TensorT(list(shape), kind, buffer, name or f"tensor_{number}"))
        return number


def _sides(values: Sequence[int], *names: str) -> dict[str, int]:
    return dict(zip(names, values, strict=True))
