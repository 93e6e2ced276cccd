"""Let a model drive many episodes: as cached jobs, or in one environment that stays open."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from drivecl.driving.scored import MAX_CARS, ScoredPolicy
from drivecl.metrics.judge import Event
from drivecl.metrics.scores import Disengagement, Outcome
from drivecl.policies.kinds import load_policy
from drivecl.runtime.executors import stop_if_abandoned
from drivecl.runtime.hardware import device, result_key
from drivecl.runtime.jobs import as_they_end
from drivecl.runtime.progress import progress_bar
from drivecl.sim.environment import Environment
from drivecl.sim.kinds import environment_for
from drivecl.sim.settings import SimSettings
from drivecl.store.cache import Cache
from drivecl.store.model import Model
from drivecl.world.episode import Episode

_CPU_DRIVES_PER_JOB = 25  # with fewer, threads spend their time waiting for the interpreter's lock
_SEARCH_DRIVES_PER_JOB = 7  # a search drives only a few at a time
_TRACES = ("steering_deg", "expert_deg", "stations_m", "offsets_m", "poses")


class Runner:
    """Close it after use."""

    def __init__(self, sim: SimSettings, cache: Cache, executor: Executor) -> None:
        self._sim, self._cache, self._executor = sim, cache, executor
        self._environment: Environment | None = None

    def environment(self, model: Model) -> Environment:
        """Models with one camera share it, so that Unity's Play button is pressed only once."""
        if self._environment is None or self._environment.rig != model.info.rig:
            self.close()
            self._environment = environment_for(model, self._sim)
        return self._environment

    def outcomes(self, model: Model, episodes: Sequence[Episode]) -> list[Outcome]:
        environment = self.environment(model)
        if environment.runs_as_jobs:
            size = MAX_CARS if device().type == "cuda" else _CPU_DRIVES_PER_JOB
            job, hz = partial(drive_job, model, sim=self._sim), environment.hz
            outcomes = cached_outcomes(model, episodes, job, self._sim, size, hz, self._cache, self._executor)
            return marked_as_seen(model, outcomes)
        with progress_bar(f"{model.name} drives", len(episodes)) as advance:
            return marked_as_seen(
                model, ScoredPolicy(environment, load_policy(model), advance).drive_all(episodes)
            )

    def first_failures(self, model: Model, episodes: Sequence[Episode]) -> list[Outcome]:
        """For a search: each drive ends at its first event, and none is cached."""
        environment = self.environment(model)
        if not environment.runs_as_jobs:
            return ScoredPolicy(environment, load_policy(model), until_failure=True).drive_all(episodes)
        job = partial(drive_job, model, sim=self._sim, until_failure=True)
        return list(chain(*self._executor.map(job, _batches(episodes, _SEARCH_DRIVES_PER_JOB))))

    def close(self) -> None:
        if self._environment:
            self._environment.close()


def cached_outcomes(
    model: Model,
    episodes: Sequence[Episode],
    job: Callable[[Sequence[Episode]], list[Outcome]],
    where: object,
    drives_per_job: int,
    hz: float,
    cache: Cache,
    executor: Executor,
) -> list[Outcome]:
    """Run `job` on the batches of episodes that are not cached. `where` tells its environment from others."""
    weights = hashlib.sha256(model.weights().read_bytes()).hexdigest()
    batches = {
        result_key(weights, model.info.architecture, where, batch): batch
        for _, alike in groupby(episodes, lambda episode: episode.scenario)
        for batch in _batches(list(alike), drives_per_job)
    }
    driven = {key: _unpacked(arrays, own, hz) for key, own in batches.items() if (arrays := cache.get(key))}
    jobs = {key: partial(job, own) for key, own in batches.items() if key not in driven}
    title = f"{model.name} drives" if jobs else f"{model.name} has driven these"
    with progress_bar(title, len(jobs)) as advance:
        for key, outcomes in as_they_end(executor, jobs):
            driven[key] = outcomes
            cache.put(key, _packed(outcomes))
            advance(1)
    cache.trim()
    return [outcome for key in batches for outcome in driven[key]]


def drive_job(
    model: Model, episodes: Sequence[Episode], sim: SimSettings, until_failure: bool = False
) -> list[Outcome]:
    with closing(environment_for(model, sim)) as environment:
        environment.threads = torch.get_num_threads()
        return drive_in(environment, model, episodes, until_failure)


def drive_in(
    environment: Environment, model: Model, episodes: Sequence[Episode], until_failure: bool = False
) -> list[Outcome]:
    scored = ScoredPolicy(environment, load_policy(model), lambda _: stop_if_abandoned(), until_failure)
    return scored.drive_all(episodes)


def marked_as_seen(model: Model, outcomes: Sequence[Outcome]) -> list[Outcome]:
    roads = model.info.roads
    return [replace(outcome, seen=outcome.episode.id in roads) for outcome in outcomes]


def _batches(episodes: Sequence[Episode], size: int) -> list[Sequence[Episode]]:
    return [episodes[first : first + size] for first in range(0, len(episodes), size)]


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


def _unpacked(arrays: Mapping[str, NDArray[Any]], episodes: Sequence[Episode], hz: float) -> list[Outcome]:
    traces = {name: np.split(arrays[name], arrays["ends"]) for name in _TRACES}
    return [
        Outcome(
            episode,
            hz=hz,
            seen=False,
            disengagements=tuple(
                Disengagement(step, list(Event)[event])
                for drive, step, event in arrays["events"].tolist()
                if drive == number
            ),
            **{name: parts[number] for name, parts in traces.items()},
        )
        for number, episode in enumerate(episodes)
    ]
