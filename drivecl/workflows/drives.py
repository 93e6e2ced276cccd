"""A model's closed-loop drives: side by side in one simulator, or as jobs, which the cache may spare."""

import hashlib
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from drivecl.jobs import as_they_end
from drivecl.learning.hardware import device, result_key
from drivecl.learning.pilotnet import PilotNet
from drivecl.metrics.judge import Event
from drivecl.metrics.scores import Disengagement, Outcome
from drivecl.progress import progress_bar
from drivecl.sim.builtin import BuiltinSimulator
from drivecl.sim.drive import Drive
from drivecl.sim.simulator import Pilot, Simulator
from drivecl.store.cache import Cache
from drivecl.store.model import Model
from drivecl.workflows.drive_log import DriveLog
from drivecl.workflows.executors import stop_if_abandoned
from drivecl.workflows.rigs import camera_of
from drivecl.world.course import DrivePlan

_GPU_DRIVES_PER_JOB = 112
_CPU_DRIVES_PER_JOB = 25  # with fewer, threads spend their time handing each other the interpreter
_PIXELS_PER_BATCH = _GPU_DRIVES_PER_JOB * 66 * 200
_TRACES = ("steering_deg", "expert_deg", "stations_m", "offsets_m", "poses")


def cached_drives(
    model: Model, plans: Sequence[DrivePlan], cache: Cache, executor: Executor
) -> list[Outcome]:
    """In the built-in simulator, where the same weights, roads and code give the same drives."""
    size, batches = _GPU_DRIVES_PER_JOB if device().type == "cuda" else _CPU_DRIVES_PER_JOB, {}
    weights = hashlib.sha256(model.weights().read_bytes()).hexdigest()
    for _, alike in groupby(plans, lambda plan: plan.scenario):
        own = list(alike)
        for batch in (own[start : start + size] for start in range(0, len(own), size)):
            batches[result_key(weights, model.info.rig, batch)] = batch

    driven = {key: _unpacked(arrays, batch) for key, batch in batches.items() if (arrays := cache.get(key))}
    jobs = {key: partial(drive_job, model, batch) for key, batch in batches.items() if key not in driven}
    with progress_bar(
        f"{model.name} drives" if jobs else f"{model.name} has driven these", len(jobs)
    ) as advance:
        for key, outcomes in as_they_end(executor, jobs):
            driven[key] = outcomes
            cache.put(key, _packed(outcomes))
            advance(1)
    cache.trim()
    seen_roads = model.info.roads
    return [replace(one, seen=one.plan.road_id in seen_roads) for key in batches for one in driven[key]]


def drive_job(model: Model, plans: Sequence[DrivePlan], *, until_failure: bool = False) -> list[Outcome]:
    with closing(BuiltinSimulator(camera_of(model), torch.get_num_threads())) as simulator:
        pilot = PilotNet.load(model).predict
        return drive_all(
            simulator, pilot, plans, (), lambda _: stop_if_abandoned(), until_failure=until_failure
        )


def _packed(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    events = [
        (number, step, list(Event).index(event))
        for number, one in enumerate(outcomes)
        for step, event in one.disengagements
    ]
    return {
        "ends": np.cumsum([len(one.poses) for one in outcomes]),
        "events": np.array(events, int),
        **{name: np.concatenate([getattr(one, name) for one in outcomes]) for name in _TRACES},
    }


def _unpacked(arrays: Mapping[str, NDArray[Any]], plans: Sequence[DrivePlan]) -> list[Outcome]:
    traces = {name: np.split(arrays[name], arrays["ends"]) for name in _TRACES}
    return [
        Outcome(
            plan,
            seen=False,
            disengagements=tuple(
                Disengagement(step, list(Event)[event])
                for drive, step, event in arrays["events"].tolist()
                if drive == number
            ),
            **{name: parts[number] for name, parts in traces.items()},
        )
        for number, plan in enumerate(plans)
    ]


def drive_all(
    simulator: Simulator,
    pilot: Pilot,
    plans: Sequence[DrivePlan],
    seen_roads: Collection[str] = (),
    advance: Callable[[float], None] = lambda drives: None,
    *,
    until_failure: bool = False,
) -> list[Outcome]:
    """With `until_failure` a drive ends at its first event, which is all that its passing depends on."""
    frames_per_batch = _PIXELS_PER_BATCH // (simulator.camera.width_px * simulator.camera.height_px)
    cars, outcomes = min(max(1, frames_per_batch), simulator.max_cars), []
    for start in range(0, len(plans), cars):
        logs = [
            DriveLog(Drive(simulator, number, plan))
            for number, plan in enumerate(plans[start : start + cars])
        ]
        while running := [log for log in logs if not log.drive.finished]:
            steering = pilot(simulator.look([log.drive.view() for log in running]))
            for log, value in zip(running, steering.tolist(), strict=True):
                advance(_share_gained(log, value, until_failure))
        outcomes += [log.outcome(seen_roads) for log in logs]
    return outcomes


def _share_gained(log: DriveLog, steering: float, until_failure: bool) -> float:
    drive, course, before_m = log.drive, log.drive.course, log.drive.station_m
    if log.step(steering):
        if until_failure:
            drive.jump_to(course.end_m + 1)
        else:
            drive.resume_past_hazard()
    return (min(drive.station_m, course.end_m) - before_m) / (course.end_m - course.start_m)
