from collections import Counter
from itertools import cycle

import numpy as np
import pytest
import torch

from drivecl.learning import training
from drivecl.learning.weather.cyclegan import CycleGan
from drivecl.loop import retrain as retrain_workflow
from drivecl.policies.kinds import load_network
from drivecl.policies.pilotnet import PilotNet

QUICK = ("train.updates=3", "cyclegan.updates=3")


def changed_copy(workspace, name, new_name, change):
    session = workspace.session(name)
    with workspace.new_session(new_name, session.info) as writer:
        for drive in session.drives:
            writer.add_drive(drive)
        for frame, image in session.read(range(len(session.index))):
            writer.add_frame(change(frame), image)


@pytest.fixture
def trained_on(monkeypatch):
    """The names of the sessions that each training drew from."""
    calls, fit = [], retrain_workflow.fit

    def watched(network, frames, *arguments):
        calls.append([session.name for session in frames.sessions])
        return fit(network, frames, *arguments)

    monkeypatch.setattr(retrain_workflow, "fit", watched)
    return calls


@pytest.mark.slow
def test_retraining_needs_only_the_model_and_the_correction(tiny_loop, cli):
    first_origin = tiny_loop.session("normal").info.uid
    cli("remove", "normal", "--yes")
    assert cli("retrain", "base", "fixed", "correction", *QUICK)["memory_frames"] == 60
    memory = tiny_loop.model("fixed").memory()
    drives = [memory.drives[number] for number in memory.index["drive"]]
    assert Counter(drive.origin == first_origin for drive in drives) == {True: 30, False: 30}
    assert not any(drive.generated for drive in drives)
    assert memory.index["train"].all()
    assert tiny_loop.session_names() == ["correction"]
    assert (
        "normal has been removed"
        in cli("retrain", "base", "all", "correction", "memory=all", status=2)["error"]
    )


@pytest.mark.slow
def test_remembered_corrections_are_copied_again_at_the_next_retraining(tiny_loop, cli, monkeypatch):
    cli("retrain", "base", "fixed", "correction", *QUICK)
    cli("capture", "base", "second", "scenario=tunnel", "passes=0", "side_views_every=0")
    monkeypatch.setattr(retrain_workflow, "_MAX_COPIES_PER_SESSION", 40)
    calls = []
    monkeypatch.setattr(retrain_workflow, "fit", lambda *arguments: calls.append(arguments) or set())
    cli("retrain", "fixed", "again", "second", *QUICK, "memory.budget=64")
    ((_, frames, *_, replay, _calibrations),) = calls
    names = {tiny_loop.session(name).info.uid: name for name in ("normal", "correction", "second")}
    counts, chances = Counter(), Counter()
    for origin, weather, chance in zip(frames.origins, frames.weathers, replay.chances, strict=True):
        key = "normal" if names[origin] == "normal" else f"{names[origin]} {weather}"
        counts[key] += 1
        chances[key] += chance
    assert (counts["normal"], counts["correction day"], counts["correction evening"]) == (30, 30, 30)
    assert counts["second evening"] == pytest.approx(40, abs=1) != counts["second day"]
    assert chances == pytest.approx(
        {
            "normal": 0.18,
            "correction day": 0.21,
            "correction evening": 0.21,
            "second day": 0.2,
            "second evening": 0.2,
        }
    )
    assert replay.chances[replay.replayed].sum() == pytest.approx(0.6)


@pytest.mark.slow
def test_a_stored_cyclegan_is_reused_even_after_its_sessions_are_gone(tiny_loop, cli, trained_on):
    copies = cli("augment", "correction", "copies", "--like", "normal", QUICK[1])
    assert (copies["frames"], copies["weathers"]) == (
        tiny_loop.session("correction").frame_count,
        ["evening"],
    )
    assert copies["steering"] == cli("show", "correction")["steering"]
    stored = {path: path.stat().st_mtime_ns for path in tiny_loop.generators.iterdir()}
    cli("remove", "normal", "--yes")
    cli("retrain", "base", "auto", "correction", "seed=7", *QUICK)
    cli("retrain", "base", "given", "correction", "copies", *QUICK)
    assert {path: path.stat().st_mtime_ns for path in tiny_loop.generators.iterdir()} == stored
    assert [names[1:] for names in trained_on] == [
        ["correction", "copies of correction"],
        ["correction", "copies"],
    ]


@pytest.mark.slow
def test_frames_that_lose_structure_are_dropped_and_counted(tiny_loop, cli, monkeypatch):
    def blank_every_other(gan, frames):
        return np.stack([frame * next(turns) for frame in frames])

    turns = cycle((0, 1))
    monkeypatch.setattr(CycleGan, "relit", blank_every_other)
    copies = cli("augment", "correction", "copies", "--like", "normal", QUICK[1])
    dropped, kept = (
        copies["skipped"]["generated frame lost structure"],
        copies["frames"] + copies["side_views"],
    )
    assert dropped + kept == tiny_loop.session("correction").usable.sum()
    assert dropped == pytest.approx(kept, abs=2)
    assert tiny_loop.session("copies").images(range(kept)).any(axis=(1, 2, 3)).all()


@pytest.mark.slow
def test_memory_settings_choose_what_is_replayed_and_are_inherited(tiny_loop, cli, trained_on):
    def retrain(parent, name, *settings):
        model = cli("retrain", parent, name, "correction", QUICK[0], "augment=false", *settings)
        return model["memory"], model["memory_frames"], trained_on[-1][:-1]

    assert retrain("base", "a", "memory=paper", "memory.budget=40") == ("paper", 40, ["memory of base"])
    assert retrain("a", "b") == ("paper", 40, ["memory of a"])
    assert retrain("b", "c", "memory=none") == ("none", 0, [])
    assert retrain("base", "d", "memory=all")[::2] == ("all", ["normal"])
    assert [step["model"] for step in cli("show", "c")["lineage"]] == ["base", "a", "b", "c"]


@pytest.mark.slow
def test_distilling_holds_the_model_to_its_parent_on_the_memory(tiny_loop, cli):
    memory = tiny_loop.model("base").memory()
    frames = memory.images(range(len(memory.index)))
    for name in ("true", "false"):
        cli(
            "retrain", "base", name, "correction", "train.updates=60", "augment=false", f"train.distil={name}"
        )
    with torch.inference_mode():
        base, distilled, plain = (
            load_network(tiny_loop.model(name)).cpu().features(torch.from_numpy(frames))
            for name in ("base", "true", "false")
        )
    assert (distilled - base).abs().mean() < (plain - base).abs().mean() / 2


@pytest.mark.slow
def test_retraining_runs_in_bfloat16(tiny_loop, cli, monkeypatch):
    """As it does on a GPU, and for a user's network."""
    monkeypatch.setattr(PilotNet, "features", PilotNet._features_by_torch)
    settings = ("correction", "train.updates=2", "train.batch_size=4", "augment=false", "memory=random")
    for name, has_bfloat16 in (("half", True), ("full", False)):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
        monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda answer=has_bfloat16: answer)
        cli("retrain", "base", name, *settings)
    frames = tiny_loop.session("normal").images(range(20))
    half, full = (load_network(tiny_loop.model(name)).predict(frames) for name in ("half", "full"))
    assert 0 < np.abs(half - full).max() < 0.01


@pytest.mark.slow
def test_training_repeats_by_seed_whether_or_not_frames_stay_decoded(tiny_loop, cli, monkeypatch):
    monkeypatch.setattr("drivecl.learning.memory_budget.MIN_DEFAULT_BUDGET", 1)
    assert (
        cli("train", "a", "normal", QUICK[0])["memory_frames"]
        == tiny_loop.session("normal").frame_count // 100
    )
    monkeypatch.setattr("drivecl.learning.frames._MAX_DECODED_PX", 0)
    cli("train", "b", "normal", QUICK[0])
    cli("train", "c", "normal", QUICK[0], "seed=1")
    a, b, c = ((tiny_loop.model(name).folder / "weights.safetensors").read_bytes() for name in "abc")
    assert a == b != c


@pytest.mark.slow
def test_mixed_cameras_and_constant_labels_are_refused(tiny_loop, cli):
    cli("record", "wide", "drives=1", "scenario.length_m=30", "camera.width_px=240")
    for command in (
        ["train", "new", "normal", "wide"],
        ["retrain", "base", "new", "wide"],
        ["evaluate", "base", "--on", "wide"],
    ):
        assert "240x66" in cli(*command, status=2)["error"]
    changed_copy(
        tiny_loop, "correction", "stuck", lambda frame: frame._replace(label=0.3 + frame.time_s * 1e-8)
    )
    for words in (("train", "new", "stuck"), ("retrain", "base", "new", "correction", "stuck")):
        assert "never changes in stuck" in cli(*words, status=2)["error"]
    assert "the same" in cli("evaluate", "base", "--on", "stuck", status=2)["error"]
    assert tiny_loop.model_names() == ["base"]


@pytest.mark.slow
def test_on_real_recordings_the_memory_keeps_the_lake(cli, recordings):
    for name in ("lake", "jungle"):
        cli("import", recordings / f"udacity_{name}_large.zip", name)
    cli("train", "base", "lake", "memory.budget=50", "train.updates=700")
    cli("retrain", "base", "kept", "jungle", "train.updates=250")
    cli("retrain", "base", "forgot", "jungle", "train.updates=250", "memory=none")
    base, kept, forgot = (cli("evaluate", name, "--on", "lake") for name in ("base", "kept", "forgot"))
    assert base["rmse"] < 0.6 * base["straight_rmse"]
    assert kept["rmse"] < 1.5 * base["rmse"] < forgot["rmse"]
    compared = cli("compare", "base", "forgot", "--on", "lake", "jungle", status=1)
    assert compared["regressions"][0].startswith("lake (seen in training): failed drives")
    assert "--on" in cli("evaluate", "base", status=2)["error"]


@pytest.mark.slow
def test_a_correction_in_a_new_weather_is_copied_from_the_memory_by_the_same_cyclegans(
    tiny_loop, cli, trained_on
):
    cli("capture", "base", "foggy", "weather=fog", "side_views_every=0")
    cli("retrain", "base", "fixed", "foggy", *QUICK)
    stored = set(tiny_loop.generators.iterdir())
    cli("remove", "foggy", "--yes")
    cli("record", "more", "drives=3", "weather=[day,evening,fog]", "scenario.length_m=30")
    cli("retrain", "fixed", "again", "more", *QUICK, "memory.budget=64")
    assert trained_on[-1] == ["memory of fixed", "copies of memory of fixed", "more"]
    assert set(tiny_loop.generators.iterdir()) == stored


@pytest.mark.slow
def test_an_erased_drive_does_not_stand_for_its_weather(tiny_loop, cli, trained_on):
    cli("record", "whole", "drives=2", "weather=[day,evening]", "scenario.length_m=30", "seed=1")
    changed_copy(tiny_loop, "whole", "mixed", lambda frame: frame._replace(erased=frame.drive == 1))
    cli("retrain", "base", "fixed", "mixed", *QUICK)
    assert trained_on[-1][-1] == "copies of mixed"


@pytest.mark.slow
def test_dropout_cannot_tell_a_retraining_which_frames_are_new(cli, make_tub, monkeypatch):
    dropped, loss = [], training._loss
    monkeypatch.setattr(
        training, "_loss", lambda *given: dropped.append(given[-1].keep is not None) or loss(*given)
    )
    cli("import", make_tub(30), "laps")
    cli("import", make_tub(40, name="corner"), "corner", "correction=true")
    cli("train", "base", "laps", "train.updates=2")
    cli("retrain", "base", "fixed", "corner", "train.updates=2")
    assert dropped == [True, True, False, False]
