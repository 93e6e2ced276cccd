"""The environment seam: all that the loop asks of a place to drive in.

A new kind writes the abstract methods. The others have defaults that mean "this kind has none".
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from drivecl.arrays import Pixels
from drivecl.metrics.judge import Event
from drivecl.sim.camera import Camera
from drivecl.sim.settings import SimSettings
from drivecl.sim.simulator import Held
from drivecl.store.records import Rig
from drivecl.world.episode import Episode
from drivecl.world.scenarios import Scenario
from drivecl.world.vehicle import Pose

View = tuple[int, Pose]  # a car's number, and where its camera is


class Request(NamedTuple):
    """The episodes that a command wants. An environment goes by what it has of the last three."""

    episodes: int
    roads: str
    seed: int
    scenario: Scenario | None = None
    weathers: Sequence[str] = ()
    lanes: Sequence[str] = ()


class Drive(ABC):
    """One car in one episode."""

    station_m = 0.0  # how far it has come; it never falls
    offset_m = math.nan  # to the right of the road's middle
    pose = Pose(math.nan, math.nan, math.nan)
    start_steering = 0.0  # where the wheel stood when the car was last placed

    def __init__(self, car: int, episode: Episode) -> None:
        self.car, self.episode = car, episode

    @property
    @abstractmethod
    def finished(self) -> bool: ...

    @abstractmethod
    def step(self, steering: float) -> Event | None:
        """Move on by one frame. Steering is in the rig's unit, with right positive."""

    @property
    def share_done(self) -> float:
        return float(self.finished)

    def view(self) -> View:
        return self.car, self.pose

    def expert_steering(self, pose: Pose | None = None) -> float:
        """What the expert would steer here, or at a side view's pose. NaN without an expert."""
        return math.nan

    def side_views(self, rng: np.random.Generator, of_a_correction: bool) -> dict[str, View]:
        """Views from beside the car, by name, which teach a model to steer back."""
        return {}

    def pose_behind(self, view: Pose) -> Pose:
        """Where a car is by now, if its camera shows `view`."""
        return view

    def resume_past_hazard(self) -> bool:
        """After an event, put the car back on the road. False if the drive cannot go on."""
        return False

    def keep_to_hazard(self) -> None:  # noqa: B027
        """For `capture`: begin just before the episode's hazard, and finish just after it."""

    def note_takeover(self) -> None:  # noqa: B027
        """For `capture`: a driver has taken over, so the drive may finish once they have shown enough."""


class Environment(ABC):
    """Making one is cheap. What takes time, such as starting a program, waits for the first `start`."""

    hz = 30.0
    max_cars = 1  # that drive side by side
    has_expert = False
    has_settings_to_search = False  # its episodes are courses, whose settings `hunt` can vary
    # Equal steering gives an equal drive in any thread or process, so drives can be jobs, and be cached.
    runs_as_jobs = False
    threads: int | None = None  # that it may use; None: every core
    copies = 1  # that may score a model side by side, where its drives are no jobs
    repeats_exactly = True  # equal steering gives equal frames; otherwise a probe tells if it nearly does
    runs_in_real_time = False  # it moves on by the clock, so it cannot be paused
    states_its_rate = True  # otherwise `hz` is a guess
    knows_its_hazards = True  # `Drive.keep_to_hazard` works; otherwise only a failure shows where one is
    can_be_redrawn = False  # the report can draw its drives again; otherwise failures are filmed
    reach_deg = 6.0  # the road wheel's angle at a person's full input

    def __init__(self, settings: SimSettings, camera: Camera) -> None:
        """`camera` is the size that the user or the model asks for. `rig` says what they get."""
        self.name, self.settings, self.camera = settings.name, settings, camera

    @property
    @abstractmethod
    def rig(self) -> Rig:
        """The camera and the steering's unit."""

    @property
    def lock_deg(self) -> float:
        """The road wheel's angle at a steering of 1. Smoothness is scored in degrees."""
        assert self.rig.degrees_per_unit
        return self.rig.degrees_per_unit

    @abstractmethod
    def start(self, car: int, episode: Episode) -> Drive:
        """Cars are numbered from 0 to below `max_cars`. An episode's id always gives the same road."""

    @abstractmethod
    def look(self, views: Sequence[View]) -> Pixels:
        """A new RGB frame for each view."""

    def scenarios(self, wanted: Sequence[Scenario]) -> dict[str, Scenario | None]:
        """What to drive, by title, for a model that has to pass these scenarios."""
        return {self.name: None}

    def episodes(self, request: Request, title: str | None = None) -> list[Episode]:
        """A larger request begins with the episodes of a smaller one."""
        (count, roads, seed, *_), title = request, title or self.name
        return [
            Episode(f"{roads}/{title}/{seed}/{number}", title, roads, seed, number) for number in range(count)
        ]

    def takeover_episodes(self, request: Request, takeovers: int) -> list[Episode]:
        """For `capture`: those to try, in an order that makes the takeovers differ."""
        return self.episodes(request)

    def counterpart(self, corrected: Episode, number: int) -> Episode | None:
        """For `capture`: a like episode in which the correction does not apply."""
        return None

    def adopt(self, rig: Rig) -> None:  # noqa: B027
        """Take a model's rig as its own, if that model can drive here although it learned elsewhere."""

    def identity(self, title: str) -> object:
        """All that is known to decide a scenario's drives. A rerun uses no drive that had another."""
        return self.settings

    def reference(self) -> Environment | None:
        """For `check`: another environment whose frames and poses this one must match."""
        return None

    def attend(self, caption: str) -> Held:
        """Keep the environment's own window alive and captioned, and say what a person holds there."""
        return Held()

    def close(self) -> None:  # noqa: B027
        """Free what `start` has opened."""
