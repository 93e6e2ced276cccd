"""A program of plain operators as an ONNX file."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from drivecl.deploy.operators import Node, Program
from drivecl.policies.imported.onnx_core import PRODUCER

INPUT = "frames"

_OPSET, _IR_VERSION = 13, 7  # ONNX Runtime 1.6 and later read these


def onnx_bytes(program: Program, notes: Mapping[str, str]) -> bytes:
    names = {node: f"step_{number}" for number, node in enumerate(program.nodes)}
    names |= {program.input: INPUT} | {node: name for name, node in program.outputs.items()}
    constants: list[TensorProto] = []

    def named(value: Any) -> str:
        if isinstance(value, Node):
            return names[value]
        constants.append(numpy_helper.from_array(np.asarray(value), f"constant_{len(constants)}"))
        return constants[-1].name

    nodes = [
        helper.make_node(node.operator, list(map(named, inputs)), [names[node]], **attributes)
        for node in program.nodes
        for inputs, attributes in [_arguments(node)]
    ]
    frames = helper.make_tensor_value_info(INPUT, TensorProto.UINT8, ["batch", *program.input.shape[1:]])
    outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch"]) for name in program.outputs]
    model = helper.make_model(
        helper.make_graph(nodes, "policy", [frames], outputs, constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name=PRODUCER,
    )
    helper.set_model_props(model, dict(notes))
    onnx.checker.check_model(model, full_check=True)
    return bytes(model.SerializeToString())


def _arguments(node: Node) -> tuple[list[Any], dict[str, Any]]:
    """The inputs and attributes. ONNX takes some settings as inputs."""
    first, attributes = node.inputs[0], node.attributes
    match node.operator:
        case "Cast":
            return [first], {"to": TensorProto.FLOAT}
        case "Reshape":
            return [first, np.array([-1, *node.shape[1:]], np.int64)], {}
        case "Slice":
            start, axis = attributes["start"], attributes["axis"]
            return [first, *np.array([[start], [start + node.shape[axis]], [axis]], np.int64)], {}
        case "Pad":
            return [first, attributes["sides"].T.ravel().astype(np.int64), node.inputs[1]], {}
        case "ArgMax":
            return [first], {**attributes, "keepdims": 0}
    return node.inputs, attributes
