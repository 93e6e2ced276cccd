"""One episode of a Gymnasium environment, from its reset to its end."""

import math
import time
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

from drivecl.errors import InputError
from drivecl.metrics.judge import Event
from drivecl.sim.environment import Drive, Environment
from drivecl.sim.gym.actions import Actions
from drivecl.sim.gym.endings import Endings
from drivecl.sim.gym.pictures import as_frame
from drivecl.sim.gym.process import Process
from drivecl.world.course import ROAD_STREAMS
from drivecl.world.episode import Episode

_SEEDS_PER_STREAM = 2**29  # so that every seed fits a signed 32-bit integer
_LEAST_TIMED_STEPS = 20


class Survey(NamedTuple):
    """What a first reset and step have shown of an environment."""

    picture: str  # its key
    signed: bool  # its values are on a scale of -1..1
    shape: tuple[int, ...]
    hz: float | None
    has_expert: bool
    code: str  # a digest of its source


class GymDrive(Drive):
    """It has no road to measure along, so its stations are seconds."""

    def __init__(
        self,
        environment: Environment,
        process: Process,
        episode: Episode,
        survey: Survey,
        endings: Endings,
        note_rate: Callable[[float], None],
    ) -> None:
        """`note_rate` is told the steps a second that a drive in real time has made."""
        super().__init__(0, episode)
        self._note_rate = note_rate
        self._environment, self._process, self._survey, self._endings = environment, process, survey, endings
        settings, self._steps, self._over = environment.settings, 0, False
        self._actions = Actions(episode.scenario, process.facts, settings)
        self._step_limit = min(
            math.ceil(settings.drive_s * environment.hz), process.facts["step_limit"] or math.inf
        )
        seed = reset_seed(episode.roads, episode.seed, episode.number)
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
        self.frame = as_frame(title, answer["picture"], settings, self._survey.signed)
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
            self._note_rate(self._steps / (self._due_s - self._began_s))


def reset_seed(roads: str, seed: int, number: int) -> int:
    """Each stream of roads has a range of its own, so no recording is made on a `test` road's seed."""
    first = zlib.crc32(str(seed).encode())
    return ROAD_STREAMS.index(roads) * _SEEDS_PER_STREAM + (first + number) % _SEEDS_PER_STREAM
