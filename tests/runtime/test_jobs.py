import json
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import asdict

import numpy as np
import pytest
import torch

from drivecl.driving import runner
from drivecl.driving.scored import ScoredPolicy
from drivecl.loop.evaluate import evaluate
from drivecl.loop.settings import EvaluateConfig
from drivecl.policies.kinds import load_network
from drivecl.runtime import hardware
from drivecl.runtime.executors import threads
from drivecl.runtime.torch_threads import ahead
from drivecl.sim.kinds import new_environment
from drivecl.sim.settings import SimSettings
from drivecl.store import cache
from drivecl.world.scenarios import ScenarioChoice

SHORT = "scenario=normal", "scenario.length_m=30"


@pytest.fixture
def jobs_run(monkeypatch):
    batches, real = [], runner.drive_job
    monkeypatch.setattr(
        runner, "drive_job", lambda model, own, sim: batches.append(own) or real(model, own, sim)
    )
    return batches


@pytest.fixture
def cores():
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


@pytest.mark.slow
def test_drives_in_threads_and_from_the_cache_are_those_of_one_simulator(
    tiny_loop, jobs_run, cores, monkeypatch
):
    monkeypatch.setattr(runner, "_CPU_DRIVES_PER_JOB", 2)
    config = EvaluateConfig(scenario=ScenarioChoice("stalled_car"), drives=5)
    cores(2)
    with threads() as executor:
        fresh, cached = (evaluate(tiny_loop, "base", config, executor).outcomes for _ in range(2))
    assert torch.get_num_threads() == 2
    assert sum(map(len, jobs_run)) == 5
    assert any(one.failed for one in fresh)
    np.testing.assert_equal(list(map(asdict, cached)), list(map(asdict, fresh)))
    policy = load_network(tiny_loop.model("base"))
    (plain,) = ScoredPolicy(new_environment(SimSettings()), policy).drive_all([fresh[-1].episode])
    assert plain.disengagements == fresh[-1].disengagements
    assert plain.offsets_m == pytest.approx(fresh[-1].offsets_m, abs=0.02)


@pytest.mark.slow
def test_the_cache_never_answers_for_other_weights_roads_or_code(tiny_loop, cli, jobs_run, monkeypatch):
    def driven(*settings):
        jobs_run.clear()
        cli("evaluate", "base", "drives=2", *SHORT, *settings)
        return bool(jobs_run)

    assert [driven(), driven()] == [True, False]
    assert all(map(driven, ["seed=1", "roads=dev", "weather=fog", "lane=right", "scenario.latency_s=0.1"]))
    monkeypatch.setattr(hardware, "code_fingerprint", lambda: "another")
    assert driven()
    cli("remove", "base", "--yes")
    cli("train", "base", "normal", "train.updates=1", "memory=none")
    assert driven()


@pytest.mark.slow
def test_a_damaged_or_deleted_cache_changes_no_score(tiny_loop, cli):
    command = "evaluate", "base", "drives=2", *SHORT, "roads=recording"
    first = cli(*command)
    assert first["scenarios"]["normal"]["seen_drives"] == 2
    assert cli(*command) == first
    (path,) = (tiny_loop.root / "cache").iterdir()
    whole = path.read_bytes()
    for damaged in (b"", whole[:-99], whole[:900] + bytes(99) + whole[999:]):
        path.write_bytes(damaged)
        assert cli(*command) == first
    shutil.rmtree(path.parent)
    path.parent.touch()
    assert cli(*command) == first


def test_the_cache_drops_what_was_used_longest_ago(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 20_000)
    store = cache.Cache(tmp_path)
    for age, key in enumerate("abcd"):
        store.put(key, {"values": np.zeros(1000)})
        os.utime(tmp_path / f"{key}.npz", (age, age))
    store.get("a")
    store.trim()
    assert sorted(path.stem for path in tmp_path.iterdir()) == ["a", "d"]


def test_batches_made_ahead_keep_their_order_and_their_errors(cores):
    def batches():
        yield from range(50)
        raise OSError("unreadable")

    cores(3)
    found = []
    with ahead(batches()) as drawn, pytest.raises(OSError, match="unreadable"):
        found.extend(drawn)
    assert (found, torch.get_num_threads()) == (list(range(50)), 3)


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a POSIX signal")
@pytest.mark.slow
def test_ctrl_c_does_not_wait_for_drives_under_way(tiny_loop, wait_until):
    code = (
        "import pathlib, sys; from drivecl.driving import scored; from drivecl.cli.main import main;"
        "real = scored.roll_out; scored.roll_out = lambda *some: ("
        "pathlib.Path('begun').touch(), real(*some), sys.stderr.write('driven to the end'));"
        "main()"
    )
    arguments = "evaluate", "base", "scenario=normal", "scenario.length_m=2000", "-w", "."
    with subprocess.Popen(
        [sys.executable, "-c", code, *arguments], cwd=tiny_loop.root, stderr=subprocess.PIPE
    ) as command:
        wait_until((tiny_loop.root / "begun").exists)
        command.send_signal(signal.SIGINT)
        said = command.stderr.read()
    assert command.returncode == 130
    assert b"Traceback" not in said
    assert b"driven to the end" not in said


@pytest.mark.slow
def test_a_sweep_trains_a_model_for_each_value(tiny_loop, cli):
    result = cli(
        "retrain", "base", "new", "correction", "memory.budget=40,50", "train.updates=2", "augment=false"
    )
    assert [(run["swept"], run["model"], run["memory_frames"]) for run in result["runs"]] == [
        ({"memory.budget": "40"}, "new-40", 40),
        ({"memory.budget": "50"}, "new-50", 50),
    ]


@pytest.mark.slow
def test_a_sweep_scores_every_combination_as_its_own_command_would(tiny_loop, cli):
    runs = cli("evaluate", "base", *SHORT, "drives=range(1,3)", "seed=4,5,4")["runs"]
    assert [json.dumps(run.pop("swept")) for run in runs] == [
        json.dumps({"drives": drives, "seed": seed}) for drives in "12" for seed in "45"
    ]
    assert runs[-1] == cli("evaluate", "base", *SHORT, "drives=2", "seed=5")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train new normal memory.budget=20,-1", "memory.budget"),
        ("train new normal memory=random,paper,best", "'best'"),
        ("train new normal seed=range(0,1000000000)", "at most 1,000"),
        ("train new normal seed=range(0,40) memory.budget=range(1,40)", "at most 1,000"),
        ("train new normal seed=range(3,1)", "is no sweep"),
        ("train new normal seed=interval(0,9)", "is no sweep"),
        ("train new normal seed=1,", "is no sweep"),
        ("train new normal seed=1,${oc.env:HOME}", "interpolation"),
        ("train base normal seed=0,1 cluster.address=", "must be like"),
        ("evaluate base weather=day,fog", "weather=[day,fog]"),
        ("evaluate base sim=unity cluster.address=tcp://127.0.0.1:1", "no effect"),
        ("evaluate base cluster.address=smoke://127.0.0.1:1", "must be like"),
        ("record new seed=1,2", "does not sweep"),
    ],
)
def test_a_bad_sweep_or_address_is_refused_before_any_work(tiny_loop, cli, command, cause):
    assert cause in cli(*command.split(), status=2)["error"]
    assert tiny_loop.model_names() == ["base"]
