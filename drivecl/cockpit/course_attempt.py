"""An attempt on drivecl's own courses, where the car can be put back and labels can follow its path."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from drivecl.cockpit.attempt import RELABEL_BACK_STEPS, Attempt, Moment
from drivecl.driving.recorder import Recorder
from drivecl.sim.course_drive import CourseDrive
from drivecl.world.intent import intended_offsets_m
from drivecl.world.pursuit import LOOK_AHEAD_S, along_arc, steering_towards
from drivecl.world.vehicle import FULL_LOCK_RAD, Car, Pose
from drivecl.world.weather import WEATHERS


class CourseAttempt(Attempt):
    drive: CourseDrive
    goes_back = True

    def __init__(self, recorder: Recorder, drive: CourseDrive, human: bool, lead_s: float | None) -> None:
        """Labels follow the driven path, moved earlier by `lead_s`. With None they follow the steering."""
        super().__init__(recorder, drive, human)
        self._lead_s, self._labels_later = lead_s, lead_s is not None

    def change_weather(self) -> None:
        plan, weathers = self.drive.course.plan, list(WEATHERS)
        following = weathers[(weathers.index(plan.weather) + 1) % len(weathers)]
        self._go_to(self.now._replace(plan=replace(plan, weather=following)))

    @property
    def _look_ahead_m(self) -> float:
        return LOOK_AHEAD_S * self.drive.course.plan.scenario.speed_mps

    def _label(self, steering: float) -> Callable[[Pose], float]:
        """A side view steers for the point that the car is heading to."""
        return partial(steering_towards, target=along_arc(self.drive.pose, steering, self._look_ahead_m))

    def _go_to(self, moment: Moment) -> None:
        assert moment.plan
        if moment.plan != self.drive.course.plan:
            self.drive.load(moment.plan)
        car = Car(moment.pose, moment.plan.scenario.speed_mps, moment.steering * FULL_LOCK_RAD)
        self.drive.place(car, moment.station_m)
        self.now, self._new_drive = moment, True

    def _relabel(self, count: int = RELABEL_BACK_STEPS) -> None:
        if self._lead_s is None or not self._steps:
            return
        # Labels depend on earlier steps, so twice as many steps are read as are labelled again.
        steps = self._steps[-2 * count :]
        aims_m = intended_offsets_m(
            np.array([step.after.offset_m for step in steps]),
            np.array([step.after.human for step in steps]),
            np.array([step.before.resumed for step in steps]),
            self._lead_s,
        )
        labels: dict[int, float | None] = {}
        for step, aim_m in zip(steps[-count:], aims_m[-count:].tolist(), strict=True):
            step.labelled = not np.isnan(aim_m)
            aim = self.drive.course.road.pose_at(step.before.station_m + self._look_ahead_m, aim_m)
            labels |= {
                position: steering_towards(pose, aim) if step.labelled else None
                for position, pose in step.views.items()
            }
        self._recorder.writer.set_labels(labels)
