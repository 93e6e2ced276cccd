"""One car's way along its course: the simulator moves it and the judge watches."""

from collections import deque

from drivecl.metrics.judge import Event, Judge
from drivecl.sim.simulator import Simulator
from drivecl.world.course import DrivePlan, build_course
from drivecl.world.expert import car_on_path, expert_steering
from drivecl.world.vehicle import FULL_LOCK_RAD, STEPS_PER_S, Car, Pose


class Drive:
    def __init__(self, simulator: Simulator, number: int, plan: DrivePlan) -> None:
        self._simulator, self._number = simulator, number
        self.load(plan)
        self.jump_to(self.course.start_m)

    @property
    def finished(self) -> bool:
        return self.station_m >= self.course.end_m

    def view(self, right_m: float = 0.0, turn_rad: float = 0.0) -> tuple[int, Pose]:
        """What to ask the simulator for, to see from this car or from beside it.

        A camera with latency shows where the car was.
        """
        return self._number, self._recent_poses[0].moved(right_m=right_m, turn_rad=turn_rad)

    def pose_behind(self, view: Pose) -> Pose:
        """Where a car is by now, if its camera shows `view` and it has since moved as this one did."""
        shown = self._recent_poses[0]
        return view.moved(
            *shown.sees(self.pose.x_m, self.pose.y_m), self.pose.heading_rad - shown.heading_rad
        )

    def expert_steering(self, pose: Pose | None = None) -> float:
        return expert_steering(self.course, pose or self.pose, self.station_m)

    def step(self, steering: float) -> Event | None:
        self._arrive(self._simulator.step(self._number, steering), self.station_m)
        return self.judge.event(self.pose, self.station_m, self.offset_m)

    def jump_to(self, station_m: float) -> None:
        """Put the car on the expert's path."""
        self.place(car_on_path(self.course, station_m), station_m)

    def resume_past_hazard(self) -> None:
        self.jump_to(self.judge.past_hazard_m(self.station_m))

    def place(self, car: Car, near_station_m: float) -> None:
        self._simulator.place(self._number, car)
        self._recent_poses: deque[Pose] = deque(
            maxlen=1 + round(self.course.plan.scenario.latency_s * STEPS_PER_S)
        )
        self.start_steering = car.wheel_rad / FULL_LOCK_RAD
        self._arrive(car.pose, near_station_m)

    def load(self, plan: DrivePlan) -> None:
        self.course = build_course(plan)
        self.judge = Judge(self.course)
        self._simulator.load(self._number, self.course.scene)

    def _arrive(self, pose: Pose, near_station_m: float) -> None:
        self.pose = pose
        self._recent_poses.append(pose)
        self.station_m, self.offset_m = self.course.road.locate(pose, near_station_m)
