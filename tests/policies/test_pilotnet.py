import numpy as np
import pytest
import torch

from drivecl.errors import DriveclError
from drivecl.policies.inputs import Framing
from drivecl.policies.pilotnet import PilotNet
from drivecl.store.records import Rig

RIG = Rig("test", 320, 160, 60, 25, "turns", None)
FRAMES = np.random.default_rng(0).integers(0, 256, (3, 160, 320, 3), np.uint8)


def test_it_has_the_papers_parameter_count():
    assert sum(parameter.numel() for parameter in PilotNet(RIG).parameters()) == 252_219


def test_it_takes_raw_frames_and_sees_only_the_crop():
    network = PilotNet(RIG)
    outside, inside = FRAMES.copy(), FRAMES.copy()
    outside[:, :60] = outside[:, 135:] = inside[:, 60:70] = 0
    assert np.array_equal(network.predict(FRAMES), network.predict(outside))
    assert not np.array_equal(network.predict(FRAMES), network.predict(inside))


def test_the_first_layer_sees_yuv():
    network, fitted = PilotNet(RIG).cpu(), torch.from_numpy(FRAMES[:, :66, :200])
    red, green, blue = (fitted / 255 - 0.5).unbind(dim=3)
    luma = 0.299 * red + 0.587 * green + 0.114 * blue
    yuv = torch.stack([luma / 0.25, 0.492 * (blue - luma) / 0.1, 0.877 * (red - luma) / 0.1], dim=1)
    assert torch.allclose(network.features(fitted), network.convolutions(yuv), atol=1e-4)


def test_steering_is_float32_under_mixed_precision():
    network = PilotNet(RIG).cpu()
    with torch.autocast("cpu", torch.bfloat16):
        steering = network(torch.from_numpy(FRAMES))["steering"]
    assert not torch.equal(steering, steering.bfloat16().float())


def test_nan_steering_is_an_error():
    with pytest.raises(DriveclError, match="not a number"):
        PilotNet(RIG, steering_scale=float("nan")).predict(FRAMES)


def test_a_shrunk_frame_is_cropped_in_proportion():
    frames = np.zeros((1, 80, 160, 3), np.uint8)
    frames[:, 30:68] = 200  # the rig keeps its rows 60 to 135
    assert Framing(RIG).fit(torch.from_numpy(frames)).numpy() == pytest.approx(200, abs=0.01)
    frames[:, 30] = 0
    assert Framing(RIG).fit(torch.from_numpy(frames)).min() < 100
