"""Spoil a model's steering in many ways, and print what `compare` says of each. None should exit with 0.

The faults are scripted: each stands between the network and the wheel of a model that is otherwise a copy.
"""

import argparse
import io
import json
import math
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch
from uuid import uuid4

import numpy as np

from drivecl.arrays import Floats, Pixels
from drivecl.cli.dispatch import run
from drivecl.driving.runner import cached_outcomes
from drivecl.driving.scored import ScoredPolicy
from drivecl.policies.kinds import load_network
from drivecl.policies.network import Network
from drivecl.sim.environment import Drive
from drivecl.store.model import Model
from drivecl.store.workspace import Store
from drivecl.world.course import DrivePlan
from drivecl.world.vehicle import STEPS_PER_S

BAD = "spoiled"


class Moment(NamedTuple):
    """What a fault knows."""

    steering: Sequence[float]  # the sound model's, so far; the last is for now
    hz: float
    size: float  # the spread of the steering that the model learned from
    plan: DrivePlan | None = None  # None on a recording

    @property
    def now(self) -> float:
        return self.steering[-1]

    def ago(self, seconds: float) -> float:
        return self.steering[max(0, len(self.steering) - 1 - round(seconds * self.hz))]

    @property
    def time_s(self) -> float:
        return len(self.steering) / self.hz


Fault = Callable[[Moment], float]


def straight_where(condition: Callable[[DrivePlan], bool]) -> Fault:
    return lambda moment: 0.0 if moment.plan and condition(moment.plan) else moment.now


def _noise(moment: Moment) -> float:
    return float(np.random.default_rng(len(moment.steering)).normal())


ANYWHERE: dict[str, Fault] = {
    "reversed": lambda moment: -moment.now,
    "always straight": lambda moment: 0.0,
    "biased by its usual steering": lambda moment: moment.now + moment.size,
    "scaled by 0.3": lambda moment: 0.3 * moment.now,
    "scaled by 3": lambda moment: 3 * moment.now,
    "0.7 s late": lambda moment: moment.ago(0.7),
    "new steering once a second": lambda moment: moment.ago(moment.time_s % 1),
    "jittery": lambda moment: moment.now + 0.5 * moment.size * _noise(moment),
    "weaving": lambda moment: moment.now + 1.5 * moment.size * math.sin(2 * math.pi * moment.time_s / 1.5),
    "never turns right": lambda moment: min(moment.now, 0.0),
    "never turns left": lambda moment: max(moment.now, 0.0),
    "cannot turn sharply": lambda moment: float(np.clip(moment.now, -0.3 * moment.size, 0.3 * moment.size)),
    "jerks every 3 s": lambda moment: moment.now + 4 * moment.size * (moment.time_s % 3 > 2.7),
}
# These need a lineage that has learned a corner case, and `normal` at 25 m/s as well as at 15.
WHEN_DRIVING: dict[str, Fault] = {
    "blind at night": straight_where(lambda plan: plan.weather == "night"),
    "blind by day in the right lane": straight_where(
        lambda plan: (plan.weather, plan.lane) == ("day", "right")
    ),
    "jittery at night": lambda moment: (
        ANYWHERE["jittery"](moment) if moment.plan and moment.plan.weather == "night" else moment.now
    ),
    "its corner cases forgotten": straight_where(lambda plan: plan.scenario.name != "normal"),
    "one speed forgotten": straight_where(
        lambda plan: (plan.scenario.name, plan.scenario.speed_mps) == ("normal", 15)
    ),
}


def verdict(workspace: Store, name: str, fault: Fault, *words: str) -> tuple[int, dict[str, Any]]:
    """The exit status and the JSON of `compare`, from a model to its spoiled copy."""
    with (
        _spoiled(workspace, name, fault),
        redirect_stdout(io.StringIO()) as printed,
    ):
        status = run(["compare", name, BAD, *words, "report=false", "--json", "-w", str(workspace.root)])
    return status, json.loads(printed.getvalue())


@contextmanager
def _spoiled(workspace: Store, name: str, fault: Fault) -> Iterator[None]:
    model = workspace.model(name)
    size, memory = float(load_network(model).steering_scale), model.memory()
    hz = (memory and memory.info.hz) or STEPS_PER_S

    class Spoiled(ScoredPolicy):
        def choose(self, drives: Sequence[Drive]) -> list[float]:
            spoiled = []
            for drive, steering in zip(drives, super().choose(drives), strict=True):
                sound = vars(drive).setdefault("sound", [])
                sound.append(steering)
                spoiled.append(fault(Moment(sound, hz, size, drive.episode.plan)))
            return spoiled

    def spoiled_drives(model: Model, *arguments: Any) -> object:
        with ExitStack() as stack:
            if model.name == BAD:
                stack.enter_context(patch("drivecl.driving.runner.ScoredPolicy", Spoiled))
                # The cache knows a model by its weights, which the copy shares.
                stack.enter_context(patch("drivecl.driving.runner.result_key", lambda *_: uuid4().hex))
            return cached_outcomes(model, *arguments)

    def spoiled_network(model: Model) -> Network:
        network, sound = load_network(model), list[float]()
        controls = network.controls

        def spoiled(frames: Pixels) -> dict[str, Floats]:
            first, own = len(sound), controls(frames)
            sound.extend(own["steering"].tolist())
            steering = [fault(Moment(sound[: end + 1], hz, size)) for end in range(first, len(sound))]
            return {**own, "steering": np.array(steering)}

        if model.name == BAD:
            vars(network)["controls"] = spoiled
        return network

    shutil.copytree(model.folder, model.folder.with_name(BAD))
    try:
        with (
            patch.object(Model, "steers_as", return_value=False),
            patch("drivecl.driving.runner.cached_outcomes", spoiled_drives),
            patch("drivecl.driving.footage.cached_outcomes", spoiled_drives),
            patch("drivecl.loop.open_loop.load_policy", spoiled_network),
        ):
            yield
    finally:
        workspace.remove(BAD)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("model")
    parser.add_argument("--on", nargs="+", help="recordings to drive on, instead of the simulator")
    options = parser.parse_args()
    on = ["--on", *options.on] if options.on else []
    for title, one in (ANYWHERE if on else ANYWHERE | WHEN_DRIVING).items():
        exit_status, result = verdict(Store(options.workspace), options.model, one, *on)
        driven = [own["drives"] for own in result["after"].get("scenarios", {}).values()]
        print(f"{title}: status {exit_status}", driven or "", result["summary"], flush=True)
