import numpy as np
import torch

from drivecl.policies.pilotnet import PilotNet
from drivecl.sim.camera import Camera
from drivecl.sim.courses import simulated_rig


def test_saliency_lies_on_what_the_network_responds_to():
    network = PilotNet(simulated_rig(Camera(400, 132)))
    with torch.no_grad():  # it then responds to brightness above mid-grey, and to nothing else
        for layer in network.convolutions[:-1:2]:
            layer.weight.fill_(0.01)
            layer.bias.zero_()
    frames = np.full((2, 132, 400, 3), 127, np.uint8)
    frames[0, 60:80, 60:80] = frames[1, 40:60, 280:300] = 255
    fitted = network.framing.fit(torch.from_numpy(frames).to(network.steering_scale.device))
    masks = network.saliency(fitted)
    assert (fitted.shape, masks.max(axis=(1, 2)).tolist()) == ((2, 66, 200, 3), [1, 1])
    for mask, expected in zip(masks, [(35, 35), (25, 145)], strict=True):
        centre = [np.average(axis, weights=mask) for axis in np.indices(mask.shape)]
        assert np.abs(np.subtract(centre, expected)).max() < 3
