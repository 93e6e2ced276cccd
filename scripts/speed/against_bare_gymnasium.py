"""`evaluate` in a Gymnasium environment, against a bare loop of the same environment and model."""

import argparse
import runpy
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gymnasium
import numpy as np
import torch

import drivecl
from drivecl.policies.kinds import load_network
from drivecl.sim.gym.drive import reset_seed
from drivecl.store.workspace import Store
from timing import best_s

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
# The drives that each is timed on.
ENVIRONMENTS = {"car_racing.py:Racing-v0": 4, "winding_road.py:WindingRoad": 200}


def bare(name: str, network: torch.nn.Module, drives: int) -> int:
    """Returns the steps driven. It judges, stores and reports nothing."""
    file, _, env_id = name.partition(":")
    sys.path.append(str(EXAMPLES))
    env: Any = runpy.run_path(str(EXAMPLES / file)).get(env_id, lambda: gymnasium.make(env_id))()
    steps = 0
    with torch.inference_mode():
        for number in range(drives):
            (picture, _), over = env.reset(seed=reset_seed("dev", 0, number)), False
            while not over:
                steering = network(torch.from_numpy(np.ascontiguousarray(picture))[None])["steering"]
                picture, _, terminated, truncated, _ = env.step(steering.clamp(-1, 1).numpy())
                steps, over = steps + 1, terminated or truncated
    return steps


def measure(name: str, drives: int, root: str) -> None:
    workspace, sim = drivecl.Workspace(root), ("sim=gymnasium", f"sim.env={EXAMPLES / name}")
    workspace.record("laps", *sim, "sim.drive_s=10", drives=5, noise_deg=3)
    workspace.train("base", "laps", train={"updates": 250})
    network, steps = load_network(Store(Path(root)).model("base")), list[int]()
    scoring: dict[str, Any] = {"drives": drives, "roads": "dev", "report": False}
    torch.set_num_threads(1)  # on one frame, more threads only slow the bare loop down
    bare_s = best_s(lambda: steps.append(bare(name, network, drives)), options.repeats)
    print(f"{name}: {steps[0]:,} steps; bare {bare_s:.1f} s")
    for copies in (1, 2):
        words = *sim, f"sim.copies={copies}"
        own_s = best_s(lambda: workspace.evaluate("base", *words, **scoring), options.repeats)  # noqa: B023
        print(f"  sim.copies={copies}: {own_s:.1f} s, {own_s / bare_s:.2f}x")
    torch.set_num_threads(2)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=2)
    options = parser.parse_args()
    for name, drives in ENVIRONMENTS.items():
        with TemporaryDirectory() as folder:
            measure(name, drives, folder)
