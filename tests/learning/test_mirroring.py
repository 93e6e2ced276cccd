import numpy as np
import pytest
import torch

from drivecl.learning.features import Features
from drivecl.learning.frames import FrameSet
from drivecl.learning.mirroring import Mirror
from drivecl.loop.capture import capture
from drivecl.loop.evaluate import evaluate
from drivecl.loop.record import record
from drivecl.loop.retrain import retrain
from drivecl.loop.settings import (
    CaptureConfig,
    EvaluateConfig,
    RecordConfig,
    RetrainConfig,
    RetrainSettings,
    TrainConfig,
    TrainSettings,
)
from drivecl.loop.train import train
from drivecl.policies.kinds import load_network
from drivecl.world.corner_cases import CORNER_CASES, CornerCase, Setting
from drivecl.world.scenarios import Scenario, ScenarioChoice
from drivecl.world.shapes import TRAFFIC_CONE
from drivecl.world.zone import Merge, Zone


@pytest.mark.slow
def test_a_mirrored_frame_counts_only_where_the_network_agrees_or_it_is_on_trial(tiny_loop):
    network = load_network(tiny_loop.model("base"))
    frames = FrameSet([tiny_loop.session("correction")], network.framing)
    mirror = Mirror(
        Features(network, frames), on_trial=np.arange(len(frames)) >= 3, proven=np.zeros(len(frames), bool)
    )
    batch = np.arange(4), torch.tensor([False, True, True, True]), torch.tensor([2, 0.1, 2, 2])
    assert mirror.doubted(*batch).tolist() == [False, False, True, False]
    mirror.end_trial()  # nothing has got worse
    assert mirror.doubted(*batch).tolist() == [False, False, True, False]

    pixels = frames.pixels(np.arange(3))
    before = network.predict(pixels)
    network.head[-1].bias.data += 5
    mirror.end_trial()
    assert mirror.doubted(*batch).tolist() == [False, False, True, True]
    assert network.predict(pixels).tolist() == before.tolist()


@pytest.mark.slow
def test_a_session_that_held_in_a_mirror_is_trusted_again_without_a_trial(tiny_loop, monkeypatch):
    def mirrored(parent, name):
        config = RetrainConfig(train=RetrainSettings(updates=3), augment=False)
        return retrain(tiny_loop, parent, name, ["correction"], config).info.lineage[-1].mirrored

    monkeypatch.setattr("drivecl.learning.training._STAGE_UPDATES", 1)
    monkeypatch.setattr("drivecl.learning.mirroring._TOLERANCE", np.inf)
    monkeypatch.setattr("drivecl.learning.mirroring._MOST_HARM", np.inf)
    assert mirrored("base", "held") == [tiny_loop.session("correction").info.uid]
    monkeypatch.setattr("drivecl.learning.mirroring._MOST_HARM", -np.inf)  # now any trial fails
    assert mirrored("base", "failed") == []
    assert mirrored("held", "again") == [tiny_loop.session("correction").info.uid]


def keep_right(suburb, rng, start_m):
    """A traffic rule between two rows of cones. Its scene looks the same in a mirror."""
    for station_m in np.arange(start_m + 20, start_m + 70, 3.5):
        for offset_m in (-4.1, 4.1):
            suburb.place(TRAFFIC_CONE, station_m, offset_m)
    return Zone(start_m, start_m + 20, start_m + 75, (Merge(start_m, start_m + 20, start_m + 65, "right"),))


@pytest.mark.slow
def test_a_one_sided_correction_is_learned_which_trusting_the_mirror_would_undo(workspace, monkeypatch):
    def failed(name):
        retrain(workspace, "base", name, ["rule"], RetrainConfig(augment=False))
        driving = EvaluateConfig(scenario=ScenarioChoice(rule.name), weather="day", drives=20, roads="dev")
        return sum(outcome.failed for outcome in evaluate(workspace, name, driving).outcomes)

    case = CornerCase(keep_right, {"lead_m": Setting((22, 32), (20, 60))}, closed_lane="left")
    monkeypatch.setitem(CORNER_CASES, "keep_right", case)
    rule = Scenario("keep_right")
    record(workspace, "normal", RecordConfig(weather="day", drives=12))
    train(workspace, "base", ["normal"], TrainConfig(train=TrainSettings(updates=600)))
    capture(workspace, "base", "rule", CaptureConfig(scenario=rule))
    assert failed("careful") <= 1
    monkeypatch.setattr("drivecl.learning.mirroring._MOST_HARM", np.inf)
    assert failed("trusting") >= 4
