import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from torch import nn

import drivecl
from drivecl.policies.kinds import load_network, load_policy
from owners_models import StripeFollower, small_module


@pytest.fixture
def api(workspace):
    return drivecl.Workspace(workspace.root)


def run(module, frames):
    with torch.no_grad():
        return module(torch.from_numpy(frames).permute(0, 3, 1, 2) / 255).numpy()


@pytest.mark.slow
def test_a_module_is_stored_without_its_code_and_is_left_as_it_was(api, workspace, frames):
    module = small_module(2).train()
    assert api.import_(module, "mine", like="laps").controls == ["steering", "throttle"]
    assert module.training
    controls = load_policy(workspace.model("mine")).controls(frames)
    assert np.column_stack(list(controls.values())) == pytest.approx(run(module.eval(), frames), abs=1e-5)
    assert load_network(workspace.model("mine")).feature_count == 128
    assert workspace.model("mine").memory().frame_count == 54


@pytest.mark.slow
def test_it_is_repaired_and_goes_back_out_as_its_own_state_dict(api, workspace, laps, frames, tmp_path):
    module = small_module()
    module[0].requires_grad_(False)
    api.import_(module, "mine", like="laps")
    api.retrain("mine", "fixed", "laps", "memory=none", train={"updates": 150, "learning_rate": 0.01})
    api.export("fixed", tmp_path / "fixed.safetensors")
    fixed = small_module()
    fixed.load_state_dict(load_file(tmp_path / "fixed.safetensors"))
    steering, labels = run(fixed, frames)[:, 0], laps.index["label"][:9]
    assert steering == pytest.approx(load_network(workspace.model("fixed")).predict(frames), abs=1e-5)
    assert np.std(steering - labels) < np.std(run(module, frames)[:, 0] - labels) / 2
    for name in "0.weight", "1.running_mean", "8.weight":
        assert torch.equal(fixed.state_dict()[name], module.state_dict()[name])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("module", "settings", "advice"),
    [
        (StripeFollower(), {}, None),
        (StripeFollower(-1.0), {}, "model.steering_scale=-1"),
        (StripeFollower(-25.0), {"steering_scale": 0.04}, "model.steering_scale=-0.04"),
        (StripeFollower(25.0), {}, "25 times as much"),
        (StripeFollower(25.0), {"steering_scale": 0.04}, None),
        (StripeFollower(channel=2), {"crop": {"top_px": 40}, "scale": "-1..1"}, "model.colour=bgr"),
        (StripeFollower(0.0), {}, "Check the model.* settings"),
    ],
)
def test_the_import_says_when_the_steering_does_not_follow(api, laps, module, settings, advice):
    result = api.import_(module, "mine", like="laps", model=settings)
    assert result.trial["follows"] == (advice is None)
    assert [advice in warning for warning in result.warnings] == [True] * bool(advice)


def test_a_model_steers_as_its_log_did(api, cli, workspace, make_tub):
    cli("import", make_tub(18), "reversed", "steering.positive=left", "steering.centre=0.25")
    assert api.import_(StripeFollower(), "mine", like="reversed").trial["rmse"] < 0.01


class Moody(nn.Module):
    def __init__(self, work):
        super().__init__()
        self.work = work

    def forward(self, pictures):
        return self.work(pictures.mean(dim=(2, 3)))


@pytest.mark.parametrize(
    ("module", "settings", "cause"),
    [
        (Moody(lambda x: x[:, 0] if x.sum() > 1 else x[:, 1]), {}, "must not depend on the pixels"),
        (Moody(lambda x: x[:, 0] + torch.rand(1)), {}, "random numbers"),
        (Moody(lambda x: x[:, 0] / 0), {}, "not a number"),
        (Moody(lambda x: x), {}, "gives 3 values"),
        (Moody(lambda x: x), {"steering_output": 3}, "between 0 and 2"),
        (Moody(lambda x: x), {"steering_output": 1, "throttle_output": 1}, "is the steering's"),
        (nn.Sequential(nn.Flatten(), nn.Linear(10, 1)), {}, "model.width_px"),
        (small_module(), {"crop": {"top_px": 120}}, "leaves too little"),
        (small_module(), {"scale": "255"}, "a range such as"),
        (small_module().state_dict(), {}, "not OrderedDict"),
    ],
)
def test_what_cannot_be_followed_is_refused(api, workspace, laps, module, settings, cause):
    with pytest.raises(drivecl.InputError, match=cause):
        api.import_(module, "mine", like="laps", model=settings)
    assert not workspace.model_names()


@pytest.mark.slow
def test_its_sessions_count_as_seen_whole_unless_it_is_compared_with_its_child(api, cli, make_tub):
    cli("import", make_tub(140), "laps")
    cli("import", make_tub(9, size_px=(160, 120), name="more"), "corner", "correction=true")
    api.import_(small_module(), "mine", like="laps")
    api.retrain("mine", "fixed", "corner", train={"updates": 2})
    cli("train", "other", "laps", "train.updates=2")

    def measure(*command):
        result = cli(*command, "--on", "laps", status=(0, 1, 4))
        return result.get("after", result)["sessions"]["laps"]["measure"]

    assert measure("evaluate", "fixed") == measure("compare", "other", "mine") == "training error"
    assert measure("compare", "mine", "fixed") == "held-out error"


@pytest.mark.slow
def test_it_works_in_every_command_of_the_simulator(api, stored, cli):
    api.import_(small_module(), "mine", like="dusk")
    few = "drives=1", "weather=day", "scenario=normal", "scenario.length_m=40"
    assert cli("evaluate", "mine", *few, report=True)["scenarios"]["normal"]["drives"] == 1
    assert cli("hunt", "mine", "drives=2", "scenario=construction")["failed_drives"] == 2
    cli("capture", "mine", "takeover", "side_views_every=0")
    cli("retrain", "mine", "next", "takeover", "train.updates=2", "augment=false")
    assert cli("compare", "mine", "next", *few, status=(0, 1, 4))["after"]["model"] == "next"
    assert cli("show", "next")["imported"]["source"] == "Sequential"
