"""Closed-loop evaluation of the demo's `fixed`, against only rendering and steering on the same frames."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from drivecl.driving.runner import Runner, drive_job
from drivecl.policies.kinds import load_network
from drivecl.runtime.allocator import keep_freed_memory
from drivecl.runtime.executors import threads
from drivecl.sim.builtin import BuiltinSimulator
from drivecl.sim.camera import Camera
from drivecl.sim.settings import SimSettings
from drivecl.store.cache import Cache
from drivecl.store.workspace import Store
from drivecl.world.course import LANES, build_course, plan_drives
from drivecl.world.episode import Episode
from drivecl.world.scenarios import Scenario
from drivecl.world.vehicle import Pose
from drivecl.world.weather import WEATHERS
from timing import best_s

DRIVES = 50  # per scenario
BATCH = 25

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    keep_freed_memory()
    model = Store(parser.parse_args().workspace).model("fixed")
    episodes = [
        Episode.of(plan)
        for name in ("normal", "construction")
        for plan in plan_drives(Scenario(name), DRIVES, list(WEATHERS), LANES, "dev", 0)
    ]
    drive_job(model, episodes[:1], SimSettings())
    with TemporaryDirectory() as folder, threads() as executor:
        runner = Runner(SimSettings(), Cache(Path(folder)), executor)
        closed_s = best_s(lambda: runner.outcomes(model, episodes), 1)
        outcomes = runner.outcomes(model, episodes)

        simulator, network, views = BuiltinSimulator(Camera(), 1), load_network(model), []
        for number, outcome in enumerate(outcomes):
            simulator.load(number, build_course(outcome.plan).scene)
            views += [(number, Pose(*pose)) for pose in outcome.poses.tolist()]
        # On every core too, and with nothing to wait for.
        batches = [views[start : start + BATCH] for start in range(0, len(views), BATCH)]
        bare_s = best_s(
            lambda: list(executor.map(lambda batch: network.predict(simulator.look(batch)), batches)), 1
        )
    print(
        f"{len(views):,} frames on {torch.get_num_threads()} cores: "
        f"closed loop {closed_s:.1f} s, bare {bare_s:.1f} s: {closed_s / bare_s:.2f}x"
    )
