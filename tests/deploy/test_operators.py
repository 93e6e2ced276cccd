"""Both writers against torch, for each kind of layer that they know."""

import numpy as np
import pytest
import torch
import torchvision
from torch import nn

from drivecl.deploy.onnx_file import onnx_bytes
from drivecl.deploy.operators import program_of
from drivecl.deploy.tflite_file import tflite_bytes
from drivecl.errors import InputError
from drivecl.policies.imported.core import Wanted
from drivecl.policies.imported.onnx_core import OnnxCore
from drivecl.policies.imported.tflite_core import TfliteCore
from drivecl.store.imported import Layout

LAYOUT = Layout(37, 50)
FRAMES = np.random.default_rng(0).integers(256, size=LAYOUT.shape(3)).astype(np.float32)
LAYERS = {
    "padded and dilated": lambda: nn.Conv2d(3, 4, (3, 5), (2, 1), (1, 3), (2, 1), bias=False),
    "depthwise": lambda: nn.Conv2d(3, 6, 3, groups=3),
    "max pool": lambda: nn.MaxPool2d(3, 2, 1, ceil_mode=True),
    "average pool": lambda: nn.AvgPool2d((2, 3)),
    "adaptive pool": lambda: nn.AdaptiveAvgPool2d((4, 7)),
    "nearest": lambda: nn.Upsample(scale_factor=2),
    "bilinear": lambda: nn.Upsample((20, 61), mode="bilinear", align_corners=True),
    "padding": lambda: nn.ConstantPad2d((1, 2, 3, 0), 0.5),
    "edge padding": lambda: nn.ReplicationPad2d((1, 2, 0, 1)),
    "softmax": lambda: nn.Softmax(-1),
    **{
        kind.__name__: kind
        for kind in (nn.ReLU6, nn.ELU, nn.LeakyReLU, nn.SiLU, nn.Hardswish, nn.Hardtanh, nn.Tanh)
    },
    **{
        name: lambda name=name: torchvision.models.get_model(name, num_classes=4)
        for name in ("resnet18", "mobilenet_v3_small", "shufflenet_v2_x0_5", "squeezenet1_1")
    },
}


def steering_through(layer):
    def run(frames):
        return layer((frames.float() / 32 - 4).permute(0, 3, 1, 2)).flatten(1)

    with torch.no_grad():
        run(torch.from_numpy(FRAMES))  # gives the batch norms statistics of their own
        layer.eval()
        mix = torch.randn(run(torch.from_numpy(FRAMES)).shape[1], 1)
    return lambda frames: {"steering": (run(frames) @ mix)[:, 0]}


@pytest.mark.slow
@pytest.mark.parametrize("name", LAYERS)
def test_each_file_gives_what_torch_does(name):
    torch.manual_seed(0)
    layer = LAYERS[name]()
    for part in layer.modules():
        part.momentum = 1.0
    steer = steering_through(layer)
    expected = steer(torch.from_numpy(FRAMES))["steering"].detach().numpy()
    assert np.ptp(expected) > 1e-3
    as_onnx = onnx_bytes(program_of(steer, torch.zeros(LAYOUT.shape(1), dtype=torch.uint8)), {})
    as_tflite = tflite_bytes(program_of(steer, torch.zeros(LAYOUT.shape(1))), "")
    for core in OnnxCore(as_onnx, Wanted(LAYOUT)), TfliteCore(as_tflite, Wanted(LAYOUT)):
        assert core.outputs(FRAMES)[0][:, 0] == pytest.approx(
            expected, abs=1e-3 * float(np.abs(expected).max())
        )


def test_an_unknown_operator_is_named():
    with pytest.raises(InputError, match="cannot write the model's gelu"):
        program_of(steering_through(nn.GELU()), torch.zeros(LAYOUT.shape(1)))
