"""PilotNet as an ONNX graph, from the raw frame to the steering.

It is written out, not traced, so that it needs only operators that a car's old runtime has: the
antialiased resize, which came with opset 18, is two matrix products here.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from drivecl.policies.inputs import INPUT_SIZE_PX, MID_GREY, resized
from drivecl.store.records import Rig

INPUT, OUTPUT = "frames", "steering"

_OPSET, _IR_VERSION = 13, 7
_PLAIN_OPERATORS = {nn.ReLU: "Relu", nn.ELU: "Elu", nn.Flatten: "Flatten"}


class _Chain:
    """Each operator takes the previous one's output, which `None` stands for, and constants."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: Tensor | None, **attributes: Any) -> None:
        previous = self.nodes[-1].output[0] if self.nodes else INPUT
        names = [previous if value is None else self._constant(value) for value in inputs or (None,)]
        self.nodes.append(helper.make_node(operator, names, [f"step_{len(self.nodes)}"], **attributes))

    def _constant(self, value: Tensor) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(value.detach().cpu().numpy(), name))
        return name


def onnx_bytes(
    rig: Rig,
    layers: Sequence[nn.Module],
    first_weights: Tensor,
    steering_scale: Tensor,
    notes: Mapping[str, str],
) -> bytes:
    """`first_weights` replace those of the first layer."""
    chain = _Chain()
    kept_px = rig.height_px - rig.crop_top_px - rig.crop_bottom_px
    chain.add("Slice", None, *torch.tensor([[rig.crop_top_px], [rig.crop_top_px + kept_px], [1]]))
    chain.add("Cast", to=TensorProto.FLOAT)
    chain.add("Transpose", perm=[0, 3, 1, 2])
    chain.add("Sub", None, torch.tensor(MID_GREY))
    if (kept_px, rig.width_px) != INPUT_SIZE_PX:
        chain.add("MatMul", None, _resizing(rig.width_px, INPUT_SIZE_PX[1]))
        chain.add("MatMul", _resizing(kept_px, INPUT_SIZE_PX[0]).T, None)
    for layer in layers:
        if isinstance(layer, nn.Conv2d):
            weights = first_weights if layer is layers[0] else layer.weight
            chain.add("Conv", None, weights, layer.bias, strides=layer.stride)
        elif isinstance(layer, nn.Linear):
            chain.add("Gemm", None, layer.weight, layer.bias, transB=1)
        else:
            chain.add(_PLAIN_OPERATORS[type(layer)])
    chain.add("Squeeze", None, torch.tensor([1]))
    chain.add("Mul", None, steering_scale)
    chain.nodes[-1].output[0] = OUTPUT

    frames = helper.make_tensor_value_info(
        INPUT, TensorProto.UINT8, ["batch", rig.height_px, rig.width_px, 3]
    )
    steering = helper.make_tensor_value_info(OUTPUT, TensorProto.FLOAT, ["batch"])
    model = helper.make_model(
        helper.make_graph(chain.nodes, "PilotNet", [frames], [steering], chain.constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="drivecl",
    )
    helper.set_model_props(model, dict(notes))
    onnx.checker.check_model(model, full_check=True)
    return bytes(model.SerializeToString())


def _resizing(from_px: int, to_px: int) -> Tensor:
    """Row i is what the resize makes of a line that is lit at pixel i alone."""
    return resized(torch.eye(from_px)[None, None], (from_px, to_px))[0, 0]
