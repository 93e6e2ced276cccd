"""The environments that `sim.env` names, each a scenario."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain

import numpy as np

from drivecl.arrays import Pixels
from drivecl.errors import InputError
from drivecl.runtime.progress import notice
from drivecl.sim.camera import Camera
from drivecl.sim.environment import Environment, Request, View
from drivecl.sim.gym.actions import Actions
from drivecl.sim.gym.drive import GymDrive, Survey, reset_seed
from drivecl.sim.gym.endings import Endings
from drivecl.sim.gym.pictures import as_frame, is_signed, picture_key
from drivecl.sim.gym.process import Process
from drivecl.sim.settings import SimSettings
from drivecl.store.records import Rig
from drivecl.world.episode import Episode
from drivecl.world.scenarios import Scenario

USUAL_HZ = 30.0

_UNIT_RANGE = "(-1..1)"
_LEAST_RATE_SHARE = 0.8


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
        self._surveys: dict[str, Survey] = {}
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
        of_one = super().episodes
        return [episode for own in ([title] if title else self._names) for episode in of_one(request, own)]

    def takeover_episodes(self, request: Request, takeovers: int) -> list[Episode]:
        return list(chain(*zip(*(self.episodes(request, title) for title in self._names), strict=True)))

    def start(self, car: int, episode: Episode) -> GymDrive:
        survey, first = self._surveyed(episode.scenario), self._survey
        if (survey.shape, self.settings.hz or survey.hz) != (first.shape, self.settings.hz or first.hz):
            raise InputError("The environments in sim.env must share one picture size and one rate.")
        self._drive = GymDrive(
            self,
            self._running(episode.scenario),
            episode,
            survey,
            self._endings[episode.scenario],
            self._note_rate,
        )
        return self._drive

    def look(self, views: Sequence[View]) -> Pixels:
        return np.stack([self._drive.frame for _ in views])

    def _note_rate(self, achieved_hz: float) -> None:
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
    def _survey(self) -> Survey:
        return next(iter(self._surveys.values()), None) or self._surveyed(next(iter(self._names)))

    def _running(self, title: str) -> Process:
        if not self._process or self._process.closed or self._process.name != self._names[title]:
            self.close()
            self._process = Process(self._names[title], self.settings)
        return self._process

    def _surveyed(self, title: str) -> Survey:
        if title not in self._surveys:
            process, settings, when = self._running(title), self.settings, "on its first try"
            actions, seed = Actions(title, process.facts, settings), reset_seed("dev", 0, 0)
            key = picture_key(title, process.ask("survey", when, seed=seed)["shapes"], settings.picture)
            answers = (
                process.ask("reset", when, seed=seed, picture=key),
                process.ask("step", when, action=actions.action(0)),
            )
            hz, signed = process.facts["hz"], any(is_signed(answer["picture"]) for answer in answers)
            self._surveys[title] = Survey(
                key,
                signed,
                as_frame(title, answers[0]["picture"], settings, signed).shape,
                float(hz) if isinstance(hz, int | float) and 0 < hz <= 1000 else None,
                any(settings.expert in answer["info"] for answer in answers),
                process.facts["code"],
            )
        return self._surveys[title]
