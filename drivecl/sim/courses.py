"""drivecl's own courses as an environment, moved and drawn by the built-in simulator or by Unity."""

import sys
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from drivecl.arrays import Pixels
from drivecl.sim.camera import Camera
from drivecl.sim.course_drive import CourseDrive
from drivecl.sim.environment import Environment, Request, View
from drivecl.sim.settings import SimSettings
from drivecl.sim.simulator import Held, Simulator
from drivecl.store.records import Rig
from drivecl.world.course import LANES, DrivePlan, plan_drives
from drivecl.world.episode import Episode
from drivecl.world.scenarios import Scenario, titled
from drivecl.world.vehicle import FULL_LOCK_DEG, STEPS_PER_S
from drivecl.world.weather import WEATHERS


def simulated_rig(camera: Camera) -> Rig:
    """Both simulators have the same camera and car."""
    return Rig("drivecl", *camera, 0, 0, "fractions of full lock", FULL_LOCK_DEG, known_geometry=True)


class Courses(Environment):
    hz: float = STEPS_PER_S
    has_expert = has_settings_to_search = can_be_redrawn = True

    @cached_property
    @abstractmethod
    def simulator(self) -> Simulator: ...

    @property
    def rig(self) -> Rig:
        return simulated_rig(self.camera)

    def start(self, car: int, episode: Episode) -> CourseDrive:
        assert episode.plan
        return CourseDrive(self.simulator, car, episode.plan, episode.scenario)

    def look(self, views: Sequence[View]) -> Pixels:
        return self.simulator.look(views)

    def scenarios(self, wanted: Sequence[Scenario]) -> dict[str, Scenario | None]:
        return dict(titled(wanted))

    def episodes(self, request: Request, title: str | None = None) -> list[Episode]:
        return [Episode.of(plan, title) for plan in _plans(request)]

    def takeover_episodes(self, request: Request, takeovers: int) -> list[Episode]:
        """Give each episode a part of the ranges, so that three takeovers are not three left bends."""
        return [
            Episode.of(replace(plan, scenario=plan.scenario.part(plan.number % takeovers, takeovers)))
            for plan in _plans(request)
        ]

    def counterpart(self, corrected: Episode, number: int) -> Episode:
        """The other lane of another such road."""
        assert corrected.plan
        return Episode.of(replace(corrected.plan, lane=LANES[1 - LANES.index(corrected.lane)], number=number))

    def attend(self, caption: str) -> Held:
        return self.simulator.attend(caption)

    def close(self) -> None:
        if simulator := vars(self).pop("simulator", None):
            simulator.close()


class BuiltinCourses(Courses):
    max_cars = sys.maxsize
    runs_as_jobs = True

    @cached_property
    def simulator(self) -> Simulator:
        from drivecl.sim.builtin import BuiltinSimulator  # it loads numba

        return BuiltinSimulator(self.camera, self.threads)


class UnityCourses(Courses):
    @cached_property
    def simulator(self) -> Simulator:
        from drivecl.sim.unity.simulator import UnitySimulator  # ML-Agents is an extra

        return UnitySimulator(self.camera, self.settings)

    @property
    def max_cars(self) -> int:  # type: ignore[override]
        return self.simulator.max_cars

    def reference(self) -> Environment:
        return BuiltinCourses(SimSettings(), self.camera)


def _plans(request: Request) -> list[DrivePlan]:
    count, roads, seed, scenario, weathers, lanes = request
    return plan_drives(scenario or Scenario(), count, weathers or list(WEATHERS), lanes or LANES, roads, seed)
