import numpy as np
import pytest
import torch

from drivecl.metrics.evidence import OpenLoopErrors
from drivecl.metrics.recordings_verdict import Recording, recordings_verdict
from drivecl.metrics.throttle import Throttle
from drivecl.policies.kinds import load_network


@pytest.fixture
def tub(make_tub):
    """Its throttle is `gain` times 0.5 on the straight, and 0.3 at full lock."""

    def make(name, gain=1.0, count=54):
        throttles = {
            index: {"user/throttle": gain * (0.5 - abs(index % 9 - 4) / 20)} for index in range(count)
        }
        return make_tub(count, throttles, name=name)

    return make


@pytest.mark.slow
def test_it_is_learned_kept_and_scored_and_leaves_the_steering_as_it_was(cli, workspace, tub):
    cli("import", tub("tub"), "laps", "hz=1", "correction=true")
    assert cli("train", "both", "laps", "train.updates=200")["controls"] == ["steering", "throttle"]
    assert cli("train", "alone", "laps", "train.updates=200", "throttle=false")["controls"] == ["steering"]
    both, alone = (load_network(workspace.model(name)) for name in ("both", "alone"))
    assert all(torch.equal(weights, both.state_dict()[name]) for name, weights in alone.state_dict().items())

    memory = workspace.model("both").memory().index
    assert memory["throttle"] == pytest.approx(0.5 - abs(memory["label"]) / 4)
    scores = cli("evaluate", "both", "--on", "laps")["sessions"]["laps"]["throttle"]
    assert scores["rmse"] < scores["constant_rmse"] / 2
    assert cli("evaluate", "alone", "--on", "laps")["sessions"]["laps"]["throttle"] is None
    noise = np.random.default_rng(0).integers(2, size=(20, 120, 160, 3), dtype=np.uint8) * 255
    assert np.abs(both.controls(noise)["throttle"] - 0.4).max() < 0.1 + 1e-6


@pytest.mark.slow
@pytest.mark.parametrize("gain", [None, 0.0])
def test_a_log_without_a_working_throttle_teaches_none(cli, make_tub, tub, gain):
    cli("import", make_tub(9) if gain is None else tub("tub", gain), "laps", "leave_out=none")
    assert cli("train", "base", "laps", "train.updates=2")["controls"] == ["steering"]


@pytest.mark.slow
def test_a_retraining_that_changes_it_says_so_and_fails_the_gate(cli, make_tub, tub):
    cli("import", tub("tub", count=200), "laps")
    cli("import", tub("fast", gain=1.8), "fast", "correction=true")
    cli("import", make_tub(54, name="bare"), "bare", "correction=true")
    cli("train", "base", "laps", "train.updates=80")
    assert not cli("retrain", "base", "kept", "bare", "train.updates=60")["warnings"]
    (warning,) = cli("retrain", "base", "faster", "fast", "train.updates=60")["warnings"]
    assert "The throttle has changed" in warning
    result = cli("compare", "base", "faster", "--on", "laps", status=(1, 4))
    assert any("mean throttle" in one for one in result["regressions"] + result["doubts"])


RNG = np.random.default_rng(0)
RECORDED, BLOCKS = 0.4 + 0.1 * np.sin(np.arange(400) / 9), np.arange(400) // 40
OLD = RECORDED + RNG.normal(0, 0.02, 400)


@pytest.mark.parametrize(
    ("old", "new", "recorded", "word"),
    [
        (OLD, RECORDED + RNG.normal(0, 0.021, 400), RECORDED, "no change"),
        (OLD, OLD * 1.02, RECORDED, "no change"),
        (OLD, OLD * 1.1, RECORDED, "regression"),
        (OLD, OLD * 0.9, RECORDED, "regression"),
        (OLD * 1.3, OLD, RECORDED, "no change"),
        (OLD, np.full(400, 0.4), RECORDED, "regression"),
        (OLD, OLD + 0.3 * (BLOCKS == 3), RECORDED, "inconclusive"),
        (OLD, OLD * 1.1, np.full(400, np.nan), "regression"),
        (np.full(400, 0.4001), np.full(400, 0.402), np.full(400, 0.4), "no change"),
    ],
)
def test_the_verdict_on_a_throttle(old, new, recorded, word):
    errors = OpenLoopErrors(np.full(400, 0.1), BLOCKS)
    throttles = Throttle(old, recorded, BLOCKS), Throttle(new, recorded, BLOCKS)
    assert recordings_verdict({"laps": Recording((errors, errors), throttles=throttles)}).word == word
