from types import SimpleNamespace

import numpy as np
import pytest

from drivecl.driving.scored import ScoredPolicy
from drivecl.metrics.pairs import paired
from drivecl.metrics.scores import score
from drivecl.metrics.verdict import fixed_drives_verdict
from drivecl.policies.kinds import load_network
from drivecl.sim.camera import Camera
from drivecl.sim.kinds import new_environment
from drivecl.sim.settings import SimSettings
from drivecl.world.course import LANES, plan_drives
from drivecl.world.episode import Episode
from drivecl.world.scenarios import Scenario
from drivecl.world.vehicle import FULL_LOCK_DEG

SCORE_KEYS = {"drives", "failed_drives", "disengagements", "d", "p_sm", "autonomy"}


def drive_all(camera, pilot, plans):
    policy = SimpleNamespace(controls=lambda frames: {"steering": pilot(frames)})
    return ScoredPolicy(new_environment(SimSettings(), camera), policy).drive_all(
        list(map(Episode.of, plans))
    )


def test_p_sm_is_taken_before_the_steering_lag_and_every_drive_reaches_its_end():
    steps = iter(range(10_000))

    def jittery_pilot(frames):
        return np.full(len(frames), 0.02 + (-1) ** next(steps) * 0.15 / 25)

    plans = plan_drives(Scenario(), 4, ["day"], LANES, "dev", 0)
    outcomes = drive_all(Camera(32, 32), jittery_pilot, plans)
    result = score(outcomes)
    assert (result.p_sm, result.failed_drives) == (1, 4)
    assert result.disengagements > 4
    assert all(outcome.stations_m[-1] > 189 for outcome in outcomes)
    for outcome in outcomes:
        resumed = [step + 1 for step, _ in outcome.disengagements if step + 1 < len(outcome.offsets_m)]
        assert np.abs(outcome.offsets_m[resumed]) == pytest.approx(1.8, abs=0.01)


@pytest.mark.slow
def test_default_scenarios_keys_and_seen_roads(tiny_loop, cli):
    scenarios = cli("evaluate", "base", "drives=2", "weather=[day,fog]")["scenarios"]
    assert list(scenarios) == ["normal", "construction"]
    assert set(scenarios["normal"]) & set(scenarios["normal"]["weathers"]["fog"]) >= SCORE_KEYS
    assert scenarios["normal"]["seen_drives"] == 0
    seen = cli("evaluate", "base", "drives=6", "roads=recording", "scenario=normal", "scenario.length_m=30")
    assert seen["scenarios"]["normal"]["seen_drives"] == 4


@pytest.mark.slow
def test_a_model_compared_with_itself_shows_no_change(tiny_loop, cli):
    compared = cli("compare", "base", "base", "drives=2")
    assert (compared["verdict"], compared["regressions"], compared["improvements"]) == ("no change", [], [])


@pytest.mark.slow
def test_too_few_drives_are_inconclusive_and_a_regression_outranks_that_in_a_sweep(stored, cli):
    cli("retrain", "fixed", "alike", "correction", "train.updates=1", "train.learning_rate=1e-8")
    compared = cli("compare", "fixed", "alike", "drives=1", "scenario=normal", status=4)
    assert compared["doubts"] == ["1 drive(s) leave out some of the 14 combinations of weather and lane"]
    assert compared["to_settle"].startswith("Leave out drives=")
    cli("train", "untaught", "dusk", "train.updates=1")
    swept = cli("compare", "fixed", "untaught", "drives=1,12", "scenario=normal", "weather=day", status=1)
    assert [run["verdict"] for run in swept["runs"]] == ["inconclusive", "regression"]


@pytest.mark.slow
def test_max_failed_gates_each_scenario_by_its_share(stored, cli):
    words = "evaluate", "fixed", "drives=2", "weather=day"
    failed = {name: one["failed_drives"] for name, one in cli(*words)["scenarios"].items()}
    assert (failed["normal"], failed["construction"]) == (0, 1)
    assert "construction" in cli(*words, "max_failed=0.49", status=1)["over_max_failed"]
    assert cli(*words, "scenario=construction", "max_failed=0.5")["over_max_failed"] == []
    assert cli(*words, "scenario=normal", "max_failed=0")["over_max_failed"] == []
    assert "needs drives" in cli("evaluate", "fixed", "--on", "dusk", "max_failed=0.1", status=2)["error"]
    assert "no effect" in cli("evaluate", "fixed", "--on", "dusk", "drives=3", status=2)["error"]


@pytest.mark.slow
def test_open_loop_scores_held_out_centre_frames_and_names_training_error(tiny_loop, cli):
    normal = tiny_loop.session("normal")
    held_out = np.flatnonzero(normal.index["held_out"] & normal.index["centre"])
    labels = normal.index["label"][held_out]
    errors = load_network(tiny_loop.model("base")).predict(normal.images(held_out)) - labels
    scored = cli("evaluate", "base", "--on", "normal")
    assert (scored["rmse"], scored["straight_rmse"]) == pytest.approx(
        np.sqrt([np.mean(errors**2), np.mean(labels**2)]), rel=1e-4
    )
    cli("retrain", "base", "fixed", "correction", "train.updates=1", "augment=false")
    sessions = cli("evaluate", "fixed", "--on", "normal", "correction")["sessions"]
    assert [session["measure"] for session in sessions.values()] == ["held-out error", "training error"]


def noisy(predict):
    rng = np.random.default_rng(0)
    return lambda frames: predict(frames) + rng.normal(0, 0.2 / FULL_LOCK_DEG, len(frames))


def blind_at_night(predict):
    return lambda frames: predict(frames * (frames.mean(axis=(1, 2, 3), keepdims=True) > 70))


@pytest.mark.slow
def test_a_noisy_model_and_one_that_is_blind_in_one_weather_are_caught(stored):
    predict, camera = load_network(stored.model("fixed")).predict, Camera(100, 33)
    plans = plan_drives(Scenario(length_m=120), 20, ["day", "night"], LANES, "dev", 0)
    sound, shaky, blind = (
        drive_all(camera, pilot, plans) for pilot in (predict, noisy(predict), blind_at_night(predict))
    )

    def worse(outcomes):
        return {
            (change.measure, change.weather)
            for change in fixed_drives_verdict(paired(sound, outcomes)).regressions
        }

    assert score(sound).failed_drives <= 1
    assert worse(shaky) == {("p_sm", None), ("p_sm", "day"), ("p_sm", "night")}
    assert worse(blind) == {("failed drives", None), ("failed drives", "night")}
