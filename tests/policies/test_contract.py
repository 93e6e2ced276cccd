"""The contract that every kind of policy keeps."""

import numpy as np
import pytest
import torch

import drivecl
from drivecl.policies.kinds import load_network, load_policy
from drivecl.policies.policy import STEERING
from owners_models import small_module


@pytest.fixture(params=["pilotnet", "columns", "small", "module"])
def make(request, stored, toys):
    """Make a trainable model of each kind, under a given name."""
    api = drivecl.Workspace(stored.root)

    def made(name):
        if request.param == "module":
            api.import_(small_module(), name, like="dusk")
        else:
            api.train(name, "dusk", network=request.param, train={"updates": 10})
        return stored.model(name)

    return made


@pytest.fixture
def model(make):
    return make("base")


@pytest.mark.slow
@pytest.mark.parametrize("suffix", [".onnx", ".tflite"])
def test_its_frozen_export_is_a_policy_that_steers_alike(model, stored, cli, tmp_path, suffix):
    cli("import", cli("export", "base", tmp_path / f"m{suffix}")["path"], "frozen", "--like", "dusk")
    frames, frozen = stored.session("dusk").images(range(0, 30, 3)), load_policy(stored.model("frozen"))
    assert frozen.rig == model.info.rig
    assert frozen.controls(frames)[STEERING] == pytest.approx(load_network(model).predict(frames), abs=1e-4)


def test_each_frame_gets_finite_steering_whatever_else_is_in_its_batch(model, stored):
    frames, policy = stored.session("dusk").images(range(0, 30, 3)), load_policy(model)
    steering = policy.controls(frames)[STEERING]
    assert (steering.shape, policy.rig) == ((10,), stored.session("dusk").info.rig)
    assert np.isfinite(steering).all()
    assert np.ptp(steering) > 0
    assert load_policy(model).controls(frames[3:4])[STEERING] == pytest.approx(steering[3], abs=1e-4)


@pytest.mark.slow
def test_a_networks_steering_comes_from_its_features_and_its_training_repeats(model, make, stored, cli):
    network, frames = load_network(model), stored.session("dusk").images(range(4))
    with torch.no_grad():
        features = network.features(network.framing.fit(torch.from_numpy(frames)).to(network.steering_scale))
        steering = network.decide(features)[STEERING].cpu()
    assert features.shape == (4, network.feature_count)
    assert steering.numpy() == pytest.approx(network.predict(frames), abs=1e-4)
    assert make("again").steers_as(model)
    cli("retrain", "base", "next", "correction", "train.updates=2", "augment=false")
    child = stored.model("next")
    assert (child.info.network, child.info.recipe) == (model.info.network, model.info.recipe)
    assert not child.steers_as(model)
