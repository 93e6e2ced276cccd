import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn import functional

from drivecl.policies.pilotnet import PilotNet
from drivecl.policies.small_products import ADD, RECTIFY, SET, VECTOR_LENGTH, multiply
from drivecl.runtime.hardware import on_device
from drivecl.store.records import Rig


@pytest.fixture
def network():
    torch.manual_seed(0)
    with on_device("cpu"):
        yield PilotNet(Rig("test", 200, 66, 0, 0, "turns", None))


def frames(count):
    return torch.from_numpy(np.random.default_rng(0).integers(0, 256, (count, 66, 200, 3), np.uint8))


@settings(max_examples=300)
@given(
    st.integers(1, 14),
    st.integers(1, 9),
    st.integers(VECTOR_LENGTH, 9 * VECTOR_LENGTH),
    st.sampled_from([SET, ADD, RECTIFY]),
)
def test_a_product_is_numpys_and_touches_nothing_beside_it(rows, terms, columns, ending):
    rng = np.random.default_rng(0)
    left, right, whole = (
        rng.standard_normal(shape, np.float32)
        for shape in ((terms, rows), (terms, columns), (rows + 2, columns + 2))
    )
    expected, product = whole.copy(), left.T @ right
    expected[1:-1, 1:-1] = {SET: product, ADD: whole[1:-1, 1:-1] + product, RECTIFY: product.clip(0)}[ending]
    multiply(whole[1:-1, 1:-1], left.T, right, ending)
    np.testing.assert_allclose(whole, expected, atol=1e-5)


@pytest.mark.parametrize("frozen", [0, 1, 3])
@pytest.mark.parametrize("count", [1, 3])
def test_features_and_gradients_are_those_of_torch_in_float64(network, count, frozen):
    network.convolutions[: 2 * frozen].requires_grad_(False)
    learning = [one for one in network.convolutions.parameters() if one.requires_grad]
    pull = torch.randn(count, 1152)
    found = network.features(frames(count))

    planes = (frames(count).double() - 127.5).permute(0, 3, 1, 2)
    for number, layer in enumerate(network.convolutions[:-1:2]):
        weight = layer.weight if number else network.first_weights_on_rgb()
        planes = functional.conv2d(planes, weight.double(), layer.bias.double(), layer.stride).relu()
    expected = planes.flatten(1).float()

    assert (found - expected).abs().max() < 2e-5 * expected.max()
    gradients = (torch.autograd.grad(one, learning, pull) for one in (found, expected))
    for ours, theirs in zip(*gradients, strict=True):
        assert (ours - theirs).norm() < 1e-4 * theirs.norm()


@torch.no_grad()
def test_a_frames_features_do_not_depend_on_its_batch(network):
    assert torch.equal(network.features(frames(5))[3:4], network.features(frames(5)[3:4]))


@torch.no_grad()
def test_a_weight_that_is_not_a_number_is_not_hidden_by_the_relu(network):
    network.convolutions[2].weight[0, 0, 0, 0] = torch.nan
    assert network.features(frames(1)).isnan().any()


def test_frames_too_small_for_the_kernels_are_refused(network):
    with pytest.raises(ValueError, match="does not fit"):
        network.features(frames(1)[:, :30])


def test_the_frames_own_gradient_can_be_had(network):
    pixels = frames(1).float().requires_grad_()
    network.features(pixels).sum().backward()
    assert pixels.grad.any()


def test_a_traced_network_steers_by_its_own_frames(network):
    traced = torch.export.export(network, (frames(2)[:1],)).module()
    assert torch.allclose(traced(frames(2)[1:])["steering"], network(frames(2)[1:])["steering"], atol=1e-6)
