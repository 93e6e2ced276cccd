from concurrent.futures import ThreadPoolExecutor

import torch

from drivecl.learning.halves import Halves
from drivecl.policies.pilotnet import PilotNet
from drivecl.sim.camera import Camera
from drivecl.sim.courses import simulated_rig


def test_two_halves_give_the_gradients_of_the_whole_batch(monkeypatch):
    monkeypatch.setattr(
        "drivecl.learning.halves.mixed_precision", lambda: torch.autocast("cpu", enabled=False)
    )
    network = PilotNet(simulated_rig(Camera())).cpu()
    inputs, targets = 255 * torch.rand(5, 66, 200, 3), {"steering": torch.randn(5)}
    weights = list(network.parameters())
    expected = torch.autograd.grad(network.loss(network.features(inputs), targets, 0.5), weights)
    with ThreadPoolExecutor(2) as executor:
        halves = Halves(executor, 2)
        halves.backward(network.loss(halves.features(network, inputs), targets, 0.5), weights)
    for weight, gradient in zip(weights, expected, strict=True):
        assert torch.allclose(weight.grad, gradient, atol=1e-4 * gradient.abs().max())
