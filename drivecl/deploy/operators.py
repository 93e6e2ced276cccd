"""A torch function as a few plain operators, which even a car's old runtime has.

They have ONNX's names and meanings. Whatever does not depend on the picture is worked out here, as constants.
"""

import math
from collections import ChainMap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from drivecl.errors import InputError
from drivecl.policies.graph import trace

_LOWEST = -3e38
_UNARY = {"relu": "Relu", "sigmoid": "Sigmoid", "tanh": "Tanh", "exp": "Exp", "sqrt": "Sqrt", "neg": "Neg"}
_BINARY = {"add": "Add", "sub": "Sub", "mul": "Mul", "div": "Div", "maximum": "Max", "minimum": "Min"}


@dataclass(eq=False)
class Node:
    """An operator and its result. The shape is for one frame, and the first axis grows with the batch."""

    operator: str
    inputs: list[Node | NDArray[np.float32]]
    shape: tuple[int, ...]
    attributes: dict[str, Any] = field(default_factory=dict)


class Program(NamedTuple):
    input: Node
    nodes: list[Node]  # each after its inputs
    outputs: dict[str, Node]


def program_of(function: Callable[[Tensor], dict[str, Tensor]], example: Tensor) -> Program:
    graph, weights = trace(lambda frame: list(function(frame).values()), example)
    values: dict[str, Any] = {graph.input: example, **weights}
    nodes = {graph.input: Node("Input", [], tuple(example.shape))}
    varying = {step.name for step in graph.varying()}
    for step in graph.steps:
        with torch.no_grad():
            values[step.name] = result = step.run(values, example.device)
        if step.name in varying:
            name, shape = (
                step.operator.partition(".")[0],
                (result if isinstance(result, Tensor) else result[0]).shape,
            )
            arguments, keywords = step.resolved(ChainMap(nodes, values), example.device)
            # Of the keywords, only a change to float32 is known.
            is_plain = (
                keywords.keys() <= {"dtype", "device"}
                and keywords.get("dtype", torch.float32) == torch.float32
            )
            found = (kind(name, tuple(shape), arguments) for kind in (_arithmetic, _rearrangement, _layer))
            if not (is_plain and (node := next(filter(None, found), None))):
                raise InputError(f"export cannot write the model's {name} in this format.")
            nodes[step.name] = node
    outputs = dict(zip(function(example), (nodes[name] for name in graph.outputs), strict=True))
    return Program(nodes[graph.input], _in_order(list(outputs.values()))[1:], outputs)


# Each of the next three takes one of torch's operators, its result's shape and its arguments, in the order of
# torch's own schema. It gives None for an operator, or a form of one, that it does not know.


def _arithmetic(name: str, shape: tuple[int, ...], arguments: list[Any]) -> Node | None:
    match name, arguments:
        case _, [x] if name in _UNARY:
            return _node(_UNARY[name], shape, x)
        case _, [x, y] if name in _BINARY:
            return _node(_BINARY[name], shape, x, y)
        case "elu", [x] | [x, 1] | [x, 1, 1, 1]:
            return _node("Elu", shape, x)
        case "leaky_relu", [x, *slope]:
            return _node("Max", shape, x, _node("Mul", shape, x, slope[0] if slope else 0.01))
        case "clamp", [x, *limits]:
            return _clamped(x, limits)
        case "hardtanh", [x, *limits]:
            return _clamped(x, _with_defaults(limits, -1, 1))
        case "_softmax", [x, axis, _] if axis % len(shape) == len(shape) - 1:
            return _node("Softmax", shape, x)
        case "argmax", [x, axis]:
            return _node("Cast", shape, _node("ArgMax", shape, x, axis=axis % len(x.shape)))
        case "_to_copy", [Node() as x]:
            return _node("Cast", shape, x) if x.operator == "Input" else x
        case "mean", [x, axes, *_] if axes:
            axes = [axis % len(x.shape) for axis in axes]
            kept = tuple(1 if axis in axes else side for axis, side in enumerate(x.shape))
            return _reshaped(_node("ReduceMean", kept, x, axes=axes), shape)
    return None


def _rearrangement(name: str, shape: tuple[int, ...], arguments: list[Any]) -> Node | None:
    match name, arguments:
        case "split_with_sizes", [x, sizes, *axis]:
            # Each part that is picked becomes a slice, so this node is never written.
            return _node("Split", shape, x, sizes=sizes, axis=axis[0] if axis else 0)
        case "getitem", [x, place] if x.operator == "Split":
            sizes = x.attributes["sizes"]
            return _sliced(x.inputs[0], x.attributes["axis"], sum(sizes[:place]), sizes[place])
        case "getitem", [Node() as x, 0]:
            return x
        case "reshape" | "unsqueeze" | "squeeze" | "expand", [x, *_]:
            return _reshaped(x, shape) if math.prod(x.shape) == math.prod(shape) else None
        case "permute", [x, order]:
            return _transposed(x, [axis % len(shape) for axis in order])
        case "slice", [x, axis, start, _] | [x, axis, start, _, 1]:
            return _sliced(x, axis, slice(start, None).indices(x.shape[axis])[0], shape[axis])
        case "select", [x, axis, place]:
            return _reshaped(_sliced(x, axis, place % x.shape[axis], 1), shape)
        case "index", [Node() as x, indices] if [len(one.shape) for one in indices if one is not None] == [1]:
            # Padding by copies of the edge comes as this. Each unbroken run of places is a slice.
            ((axis, places),) = (
                (axis, one.cpu().numpy()) for axis, one in enumerate(indices) if one is not None
            )
            runs = np.split(places % x.shape[axis], np.flatnonzero(np.diff(places) != 1) + 1)
            return _node(
                "Concat", shape, *(_sliced(x, axis, int(run[0]), len(run)) for run in runs), axis=axis
            )
        case "cat", [parts, *axis]:
            return _node("Concat", shape, *parts, axis=(axis[0] if axis else 0) % len(shape))
        case "constant_pad_nd", [x, sides, *value] if min(sides) >= 0:
            return _padded(x, list(zip(sides[::2], sides[1::2], strict=True))[::-1], value[0] if value else 0)
    return None


def _layer(name: str, shape: tuple[int, ...], arguments: list[Any]) -> Node | None:
    match name, arguments:
        case "mm", [Node() as x, Tensor() as matrix]:
            return _node("MatMul", shape, x, matrix)
        case "addmm", [bias, Node() as x, Tensor() as matrix]:
            return _node("Add", shape, _node("MatMul", shape, x, matrix), bias)
        case "convolution", [x, Tensor(ndim=4) as kernel, bias, strides, padding, dilations, False, _, group]:
            padded = _padded(x, [(px, px) for px in _pair(padding)])
            window = {"strides": _pair(strides), "dilations": _pair(dilations), "group": group}
            return _node(
                "Conv", shape, padded, kernel, np.zeros(len(kernel)) if bias is None else bias, **window
            )
        case "native_batch_norm", [x, gain, bias, Tensor() as mean, variance, False, _, epsilon]:
            gain = (variance + epsilon).rsqrt() * (1 if gain is None else gain)
            bias, along = (0 if bias is None else bias) - mean * gain, (-1, *[1] * (len(shape) - 2))
            return _node("Add", shape, _node("Mul", shape, x, gain.view(along)), bias.view(along))
        case "max_pool2d_with_indices", [x, size, *rest]:
            strides, padding, dilations, _ = _with_defaults(rest, (), 0, 1, False)
            return (
                _pooled("MaxPool", x, shape, size, strides, padding) if _pair(dilations) == [1, 1] else None
            )
        case "avg_pool2d", [x, size, *rest]:
            strides, padding, ceil_mode, _, divisor = _with_defaults(rest, (), 0, False, True, None)
            is_plain = not (any(_pair(padding)) or ceil_mode or divisor)
            return _pooled("AveragePool", x, shape, size, strides, 0) if is_plain else None
        case "upsample_bilinear2d" | "_upsample_bilinear2d_aa", [x, _, corners, *_]:
            return _resampled(x, shape, partial(getattr(torch.ops.aten, name), align_corners=corners))
        case "upsample_nearest2d" | "_adaptive_avg_pool2d", [x, *_]:
            return _resampled(x, shape, getattr(torch.ops.aten, name))
    return None


def _with_defaults(given: list[Any], *defaults: Any) -> list[Any]:
    return [*given, *defaults[len(given) :]]


def _node(operator: str, shape: Sequence[int], *inputs: Any, **attributes: Any) -> Node:
    def constant(value: Any) -> NDArray[np.float32]:
        return np.array(value.detach().cpu().numpy() if isinstance(value, Tensor) else value, np.float32)

    return Node(
        operator,
        [one if isinstance(one, Node) else constant(one) for one in inputs],
        tuple(shape),
        attributes,
    )


def _pair(sides: int | Sequence[int]) -> list[int]:
    return [int(side) for side in np.broadcast_to(sides, 2)]


def _clamped(x: Node, limits: Sequence[float | None]) -> Node:
    for operator, limit in zip(("Max", "Min"), limits, strict=False):
        x = x if limit is None else _node(operator, x.shape, x, limit)
    return x


def _reshaped(x: Node, shape: Sequence[int]) -> Node:
    if x.operator == "Reshape" and isinstance(x.inputs[0], Node):
        x = x.inputs[0]
    return x if x.shape == tuple(shape) else _node("Reshape", shape, x)


def _transposed(x: Node, order: Sequence[int]) -> Node:
    return _node("Transpose", [x.shape[axis] for axis in order], x, perm=list(order))


def _sliced(x: Node, axis: int, start: int, length: int) -> Node:
    shape = list(x.shape)
    shape[axis] = length
    return x if length == x.shape[axis] else _node("Slice", shape, x, axis=axis % len(shape), start=start)


def _padded(x: Node, last_sides: Sequence[Sequence[int]], value: float = 0) -> Node:
    """`last_sides` is the padding before and after, for each of the last axes."""
    sides = np.array([*[(0, 0)] * (len(x.shape) - len(last_sides)), *last_sides])
    return _node("Pad", (x.shape + sides.sum(axis=1)).tolist(), x, value, sides=sides) if sides.any() else x


def _pooled(operator: str, x: Node, shape: Sequence[int], size: Any, strides: Any, padding: Any) -> Node:
    size, strides, before = _pair(size), _pair(strides or size), _pair(padding)
    # With ceil_mode the last window may reach past the usual padding.
    after = ((np.array(shape[2:]) - 1) * strides + size - before - x.shape[2:]).clip(0)
    x = _padded(x, list(zip(before, after.tolist(), strict=True)), _LOWEST)
    return _node(operator, shape, x, kernel_shape=size, strides=strides)


def _resampled(x: Node, shape: Sequence[int], resample: Callable[[Tensor, list[int]], Tensor]) -> Node:
    """Two matrix products. A matrix's row i is what becomes of a line that is lit at pixel i alone."""
    for to_px in shape[3], shape[2]:
        *others, from_px = x.shape
        matrix = resample(torch.eye(from_px)[None, None], [from_px, to_px])[0, 0]
        lines = _node(
            "MatMul", (math.prod(others), to_px), _reshaped(x, (math.prod(others), from_px)), matrix
        )
        x = _transposed(_reshaped(lines, (*others, to_px)), [0, 1, 3, 2])
    return x


def _in_order(outputs: list[Node]) -> list[Node]:
    """The nodes that the outputs need, from the input on. A deep network rules out recursion."""
    done: dict[Node, None] = {}
    while outputs:
        waiting = [one for one in outputs[-1].inputs if isinstance(one, Node) and one not in done]
        if waiting:
            outputs.append(waiting[0])
        else:
            done[outputs.pop()] = None
    return list(done)
