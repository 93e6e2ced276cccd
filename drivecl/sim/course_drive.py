"""One car's way along its course: the simulator moves it and the judge watches."""

from collections import deque

import numpy as np

from drivecl.metrics.judge import Event, Judge
from drivecl.sim.environment import Drive, View
from drivecl.sim.simulator import Simulator
from drivecl.world.course import DrivePlan, build_course
from drivecl.world.episode import Episode
from drivecl.world.expert import car_on_path, expert_steering
from drivecl.world.vehicle import FULL_LOCK_RAD, STEPS_PER_S, Car, Pose

_RUN_UP_M = 10.0  # before the first warning sign
_OPEN_ROAD_TAKEOVER_S = 5.0  # where there is no hazard to drive to the end of
_SIDE_SHIFT_M = (0.2, 0.9)
_SIDE_TURN_RAD = 0.04
_LATE_S = (0.2, 0.9)
_MIN_LATE_SHIFT_M = 0.3


class CourseDrive(Drive):
    def __init__(self, simulator: Simulator, car: int, plan: DrivePlan, title: str | None = None) -> None:
        super().__init__(car, Episode.of(plan, title))
        self._simulator = simulator
        self.load(plan)
        self._end_m = self.course.end_m
        self.jump_to(self.course.start_m)

    @property
    def finished(self) -> bool:
        return self.station_m >= self._end_m

    @property
    def share_done(self) -> float:
        return min(1.0, (self.station_m - self.course.start_m) / (self._end_m - self.course.start_m))

    def view(self, right_m: float = 0.0, turn_rad: float = 0.0) -> View:
        """What to ask the simulator for, to see from this car or from beside it.

        A camera with latency shows where the car was.
        """
        return self.car, self._recent_poses[0].moved(right_m=right_m, turn_rad=turn_rad)

    def side_views(self, rng: np.random.Generator, of_a_correction: bool) -> dict[str, View]:
        views = {
            name: self.view(side * rng.uniform(*_SIDE_SHIFT_M), rng.normal(0, _SIDE_TURN_RAD))
            for name, side in (("left", -1), ("right", 1))
        }
        if of_a_correction or self.course.zone:
            # From a car that makes the same move, but later. A model that hesitates learns to catch up.
            steps = min(round(rng.uniform(*_LATE_S) * STEPS_PER_S), len(self._recent_places))
            right_m, turn_rad = np.subtract(self._on_road(-steps), self._on_road(-1)).tolist()
            if abs(right_m) > _MIN_LATE_SHIFT_M:
                views["late"] = self.view(right_m, turn_rad)
        return views

    def _on_road(self, step: int) -> tuple[float, float]:
        """The car's offset [m] and its turn from the road's heading [rad], at one of the last steps."""
        station_m, offset_m, heading_rad = self._recent_places[step]
        return offset_m, heading_rad - self.course.road.pose_at(station_m).heading_rad

    def pose_behind(self, view: Pose) -> Pose:
        """Where a car is by now, if its camera shows `view` and it has since moved as this one did."""
        shown = self._recent_poses[0]
        return view.moved(
            *shown.sees(self.pose.x_m, self.pose.y_m), self.pose.heading_rad - shown.heading_rad
        )

    def expert_steering(self, pose: Pose | None = None) -> float:
        return expert_steering(self.course, pose or self.pose, self.station_m)

    def step(self, steering: float) -> Event | None:
        self._arrive(self._simulator.step(self.car, steering), self.station_m)
        return self.judge.event(self.pose, self.station_m, self.offset_m)

    def jump_to(self, station_m: float) -> None:
        """Put the car on the expert's path."""
        self.place(car_on_path(self.course, station_m), station_m)

    def resume_past_hazard(self) -> bool:
        self.jump_to(self.judge.past_hazard_m(self.station_m))
        return True

    def keep_to_hazard(self) -> None:
        if zone := self.course.zone:
            self.jump_to(zone.warning_m - _RUN_UP_M)
            self._end_m = zone.end_m

    def note_takeover(self) -> None:
        if not self.course.zone:
            self._end_m = self.station_m + _OPEN_ROAD_TAKEOVER_S * self.episode.speed_mps

    def place(self, car: Car, near_station_m: float) -> None:
        self._simulator.place(self.car, car)
        self._recent_poses: deque[Pose] = deque(
            maxlen=1 + round(self.course.plan.scenario.latency_s * STEPS_PER_S)
        )
        self._recent_places: deque[tuple[float, float, float]] = deque(maxlen=STEPS_PER_S)
        self.start_steering = car.wheel_rad / FULL_LOCK_RAD
        self._arrive(car.pose, near_station_m)

    def load(self, plan: DrivePlan) -> None:
        self.course, self.episode = build_course(plan), Episode.of(plan, self.episode.scenario)
        self.judge = Judge(self.course)
        self._simulator.load(self.car, self.course.scene)

    def _arrive(self, pose: Pose, near_station_m: float) -> None:
        self.pose = pose
        self._recent_poses.append(pose)
        self.station_m, self.offset_m = self.course.road.locate(pose, near_station_m)
        self._recent_places.append((self.station_m, self.offset_m, pose.heading_rad))
