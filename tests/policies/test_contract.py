"""The contract that every kind of policy keeps."""

import numpy as np
import pytest
import torch

from drivecl.policies.inputs import fit_to_input
from drivecl.policies.kinds import load_network, load_policy
from drivecl.policies.policy import STEERING


@pytest.fixture(params=["pilotnet", "columns", "small"])
def model(request, stored, cli, toys):
    cli("train", "base", "dusk", f"network={request.param}", "train.updates=10")
    return stored.model("base")


def test_each_frame_gets_finite_steering_whatever_else_is_in_its_batch(model, stored):
    frames, policy = stored.session("dusk").images(range(0, 30, 3)), load_policy(model)
    steering = policy.controls(frames)[STEERING]
    assert (steering.shape, policy.rig) == ((10,), stored.session("dusk").info.rig)
    assert np.isfinite(steering).all()
    assert np.ptp(steering) > 0
    assert load_policy(model).controls(frames[3:4])[STEERING] == pytest.approx(steering[3], abs=1e-4)


def test_a_networks_steering_comes_from_its_features_and_its_training_repeats(model, stored, cli):
    network, frames = load_network(model), stored.session("dusk").images(range(4))
    with torch.no_grad():
        features = network.features(
            fit_to_input(torch.from_numpy(frames), network.rig).to(network.steering_scale)
        )
        steering = (network.decide(features) * network.steering_scale).cpu()
    assert features.shape == (4, network.feature_count)
    assert steering.numpy() == pytest.approx(network.predict(frames), abs=1e-4)
    cli("train", "again", "dusk", f"network={model.info.network}", "train.updates=10")
    assert stored.model("again").steers_as(model)
    cli("retrain", "base", "next", "correction", "train.updates=2", "augment=false")
    child = stored.model("next")
    assert (child.info.network, child.info.recipe) == (model.info.network, model.info.recipe)
    assert not child.steers_as(model)
