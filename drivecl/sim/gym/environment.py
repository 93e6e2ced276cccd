"""The environments that `sim.env` names, each a scenario, and a drive in one of them."""

import math
import time
import zlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from drivecl.arrays import Pixels
from drivecl.errors import InputError
from drivecl.metrics.judge import Event
from drivecl.runtime.progress import notice
from drivecl.sim.camera import Camera
from drivecl.sim.environment import Drive, Environment, Request, View
from drivecl.sim.gym.actions import Actions
from drivecl.sim.gym.endings import Endings
from drivecl.sim.gym.pictures import as_frame, picture_key
from drivecl.sim.gym.process import Process
from drivecl.sim.settings import SimSettings
from drivecl.store.records import Rig
from drivecl.world.course import ROAD_STREAMS
from drivecl.world.episode import Episode
from drivecl.world.scenarios import Scenario

USUAL_HZ = 30.0

_UNIT_RANGE = "(-1..1)"
_SEEDS_PER_STREAM = 2**29  # so that every seed fits a signed 32-bit integer
_LEAST_RATE_SHARE = 0.8
_LEAST_TIMED_STEPS = 20


class _Survey(NamedTuple):
    """What a first reset and step have shown of an environment."""

    picture: str
    shape: tuple[int, ...]
    hz: float | None
    has_expert: bool
    code: str


class Gymnasium(Environment):
    """One environment runs at a time, since two might want the same port or window."""

    repeats_exactly = knows_its_hazards = False

    def __init__(self, settings: SimSettings, camera: Camera) -> None:
        super().__init__(settings, camera)
        self.copies, self.runs_in_real_time = settings.copies, settings.real_time
        self._names = {name.rpartition(":")[2]: name for name in settings.env}
        if len(self._names) < len(settings.env):
            raise InputError("sim.env names one id twice. Each is a scenario, and needs an id of its own.")
        self._endings = {title: Endings(settings) for title in self._names}
        self._surveys: dict[str, _Survey] = {}
        self._process: Process | None = None
        self._adopted: Rig | None = None
        self._warned_of_rate = False

    @property
    def rig(self) -> Rig:
        height_px, width_px, _ = self._survey.shape
        unit = f"fractions of full lock {_UNIT_RANGE}"
        return self._adopted or Rig("Gymnasium", width_px, height_px, 0, 0, unit, None)

    @property
    def lock_deg(self) -> float:
        return self.settings.lock_deg

    @property
    def reach_deg(self) -> float:  # type: ignore[override]
        return self.lock_deg

    @cached_property
    def hz(self) -> float:  # type: ignore[override]
        if not self.states_its_rate:
            notice(
                f"  Its rate is taken as {USUAL_HZ:g} steps a second. Give the true one as sim.hz.", "yellow"
            )
        return self.settings.hz or self._survey.hz or USUAL_HZ

    @property
    def states_its_rate(self) -> bool:  # type: ignore[override]
        return bool(self.settings.hz or self._survey.hz)

    @property
    def has_expert(self) -> bool:  # type: ignore[override]
        return self._survey.has_expert

    def identity(self, title: str) -> object:
        return self._surveyed(title).code, replace(
            self.settings, env=self._names[title], copies=1, timeout_s=1
        )

    def adopt(self, rig: Rig) -> None:
        """A model of a real car can drive here too, if its pictures have this size and it steers in -1..1."""
        own = self.rig
        if (rig.width_px, rig.height_px) == (
            own.width_px,
            own.height_px,
        ) and _UNIT_RANGE in rig.steering_unit:
            self._adopted = rig

    def scenarios(self, wanted: Sequence[Scenario]) -> dict[str, Scenario | None]:
        return dict.fromkeys(self._names)

    def episodes(self, request: Request, title: str | None = None) -> list[Episode]:
        """Without a title, so many of each environment."""
        count, roads, seed, *_ = request
        return [
            Episode(f"{roads}/{own}/{seed}/{number}", own, roads, seed, number)
            for own in ([title] if title else self._names)
            for number in range(count)
        ]

    def takeover_episodes(self, request: Request, takeovers: int) -> list[Episode]:
        return list(chain(*zip(*(self.episodes(request, title) for title in self._names), strict=True)))

    def start(self, car: int, episode: Episode) -> "GymDrive":
        survey, first = self._surveyed(episode.scenario), self._survey
        if (survey.shape, self.settings.hz or survey.hz) != (first.shape, self.settings.hz or first.hz):
            raise InputError("The environments in sim.env must share one picture size and one rate.")
        self._drive = GymDrive(
            self, self._running(episode.scenario), episode, survey, self._endings[episode.scenario]
        )
        return self._drive

    def look(self, views: Sequence[View]) -> Pixels:
        return np.stack([self._drive.frame for _ in views])

    def note_rate(self, achieved_hz: float) -> None:
        if achieved_hz < _LEAST_RATE_SHARE * self.hz and not self._warned_of_rate:
            self._warned_of_rate = True
            notice(
                f"A drive made {achieved_hz:.3g} steps a second, not {self.hz:g}, so its p_sm is off. "
                "Lower sim.hz, or free a core.",
                style="yellow",
            )

    def close(self) -> None:
        if self._process:
            self._process.close()

    @property
    def _survey(self) -> _Survey:
        return next(iter(self._surveys.values()), None) or self._surveyed(next(iter(self._names)))

    def _running(self, title: str) -> Process:
        if not self._process or self._process.closed or self._process.name != self._names[title]:
            self.close()
            self._process = Process(self._names[title], self.settings)
        return self._process

    def _surveyed(self, title: str) -> _Survey:
        if title not in self._surveys:
            process, settings, when = self._running(title), self.settings, "on its first try"
            actions, seed = Actions(title, process.facts, settings), _reset_seed("dev", 0, 0)
            key = picture_key(title, process.ask("survey", when, seed=seed)["shapes"], settings.picture)
            answers = (
                process.ask("reset", when, seed=seed, picture=key),
                process.ask("step", when, action=actions.action(0)),
            )
            hz = process.facts["hz"]
            self._surveys[title] = _Survey(
                key,
                as_frame(title, answers[0]["picture"], settings).shape,
                float(hz) if isinstance(hz, int | float) and 0 < hz <= 1000 else None,
                any(settings.expert in answer["info"] for answer in answers),
                process.facts["code"],
            )
        return self._surveys[title]


class GymDrive(Drive):
    """It has no road to measure along, so its stations are seconds."""

    def __init__(
        self, environment: Gymnasium, process: Process, episode: Episode, survey: _Survey, endings: Endings
    ) -> None:
        super().__init__(0, episode)
        self._environment, self._process, self._survey, self._endings = environment, process, survey, endings
        settings, self._steps, self._over = environment.settings, 0, False
        self._actions = Actions(episode.scenario, process.facts, settings)
        self._step_limit = min(
            math.ceil(settings.drive_s * environment.hz), process.facts["step_limit"] or math.inf
        )
        seed = _reset_seed(episode.roads, episode.seed, episode.number)
        self._where = f"of {episode.id} (seed {seed})"
        self._take(process.ask("reset", f"at the reset {self._where}", seed=seed, picture=survey.picture))
        if survey.has_expert and math.isnan(self._expert):  # many environments reset with an empty info
            self._take(process.ask("step", f"at the start {self._where}", action=self._actions.action(0)))
        self._began_s = self._due_s = time.perf_counter()

    @property
    def finished(self) -> bool:
        return self._over

    @property
    def share_done(self) -> float:
        return 1.0 if self._over else self._steps / self._step_limit

    def expert_steering(self, pose: object = None) -> float:
        return self._expert

    def step(self, steering: float) -> Event | None:
        environment, when = self._environment, f"at step {self._steps + 1} {self._where}"
        if math.isnan(steering):
            source = f'info["{environment.settings.expert}"]' if math.isnan(self._expert) else "The steering"
            raise InputError(f"{source} is not a number {when}.")
        answer = self._process.ask("step", when, action=self._actions.action(steering))
        self._take(answer)
        self._steps += 1
        self.station_m = self._steps / environment.hz
        terminated, info = answer["terminated"], answer["info"]
        failed = self._endings.has_failed(terminated, info)
        ended = failed or terminated or answer["truncated"] or self._endings.has_succeeded(info)
        self._over = ended or self._steps >= self._step_limit
        if self._over:
            self._endings.require_known_keys(self.episode.scenario, terminated)
        if environment.runs_in_real_time:
            self._keep_time()
        return Event.FAILED if failed else None

    def _take(self, answer: dict[str, Any]) -> None:
        title, settings = self.episode.scenario, self._environment.settings
        self.frame = as_frame(title, answer["picture"], settings)
        if self.frame.shape != self._survey.shape:
            raise InputError(
                f"The pictures of {title} changed from {self._survey.shape} to {self.frame.shape}."
            )
        self._expert = self._actions.steering(answer["info"].get(settings.expert))

    def _keep_time(self) -> None:
        """An environment that answers at once is stepped at its rate. A late step is not made up for."""
        now_s = time.perf_counter()
        self._due_s = max(self._due_s + 1 / self._environment.hz, now_s)
        time.sleep(self._due_s - now_s)
        if self._over and self._steps >= _LEAST_TIMED_STEPS:
            self._environment.note_rate(self._steps / (self._due_s - self._began_s))


def _reset_seed(roads: str, seed: int, number: int) -> int:
    """Each stream of roads has a range of its own, so no recording is made on a `test` road's seed."""
    first = zlib.crc32(str(seed).encode())
    return ROAD_STREAMS.index(roads) * _SEEDS_PER_STREAM + (first + number) % _SEEDS_PER_STREAM
