"""A kinematic bicycle at constant speed, behind a first-order steering lag.

Rajamani, Vehicle Dynamics and Control, section 2.2, with the reference point midway between the axles:

    slip = atan(tan(wheel) / 2)
    dx/dt = v cos(heading + slip),  dy/dt = v sin(heading + slip)
    d heading/dt = v cos(slip) tan(wheel) / wheelbase
    d wheel/dt = (steering * 25 degrees - wheel) / lag
"""

import math
from typing import NamedTuple

STEPS_PER_S = 30
STEP_S = 1 / STEPS_PER_S
FULL_LOCK_DEG = 25.0
FULL_LOCK_RAD = math.radians(FULL_LOCK_DEG)
STEERING_LAG_S = 0.1
WHEELBASE_M = 2.7
BODY_LENGTH_M = 4.4
BODY_WIDTH_M = 1.8

_LAG_SHARE_PER_STEP = 1 - math.exp(-STEP_S / STEERING_LAG_S)


class Pose(NamedTuple):
    x_m: float
    y_m: float
    heading_rad: float

    def moved(self, ahead_m: float = 0.0, right_m: float = 0.0, turn_rad: float = 0.0) -> Pose:
        cos, sin = math.cos(self.heading_rad), math.sin(self.heading_rad)
        return Pose(
            self.x_m + ahead_m * cos - right_m * sin,
            self.y_m + ahead_m * sin + right_m * cos,
            self.heading_rad + turn_rad,
        )

    def sees(self, x_m: float, y_m: float) -> tuple[float, float]:
        """How far ahead of this pose a world point lies, and how far to its right."""
        cos, sin = math.cos(self.heading_rad), math.sin(self.heading_rad)
        dx, dy = x_m - self.x_m, y_m - self.y_m
        return dx * cos + dy * sin, dy * cos - dx * sin


class Car(NamedTuple):
    pose: Pose
    speed_mps: float
    wheel_rad: float = 0.0

    def step(self, steering: float) -> Car:
        """The car one time step later. Steering beyond -1..1 is held at the lock."""
        wanted_rad = max(-1.0, min(1.0, steering)) * FULL_LOCK_RAD
        wheel_rad = self.wheel_rad + _LAG_SHARE_PER_STEP * (wanted_rad - self.wheel_rad)
        slip_rad = math.atan(math.tan(wheel_rad) / 2)
        travel_m = self.speed_mps * STEP_S
        turn_rad = travel_m * math.cos(slip_rad) * math.tan(wheel_rad) / WHEELBASE_M
        course_rad = slip_rad + turn_rad / 2
        pose = self.pose.moved(travel_m * math.cos(course_rad), travel_m * math.sin(course_rad), turn_rad)
        return Car(pose, self.speed_mps, wheel_rad)
