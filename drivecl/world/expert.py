"""The scripted expert: pure pursuit of the lane centre, with smooth merges.

Its steering depends on the pose alone, so it can label a view from anywhere on the road.
"""

import math

from drivecl.world.course import Course
from drivecl.world.pursuit import LOOK_AHEAD_S, steering_towards
from drivecl.world.road import LANE_OFFSETS_M
from drivecl.world.vehicle import FULL_LOCK_RAD, WHEELBASE_M, Car, Pose
from drivecl.world.zone import eased

# A merge begins at the first cone or barrier. Any earlier, and its cause is too few pixels to learn from.
_MERGE_SHARE_OF_TAPER = 0.8


def path_offset_m(course: Course, station_m: float) -> float:
    offset_m = LANE_OFFSETS_M[course.plan.lane] + course.shift_m(station_m)
    for _, start_m, end_m, open_lane in course.merges:
        done = eased(station_m, start_m, start_m + _MERGE_SHARE_OF_TAPER * (end_m - start_m))
        offset_m += 2 * LANE_OFFSETS_M[open_lane] * done
    return offset_m


def expert_steering(course: Course, pose: Pose, station_m: float) -> float:
    """Steering, -1..1, for a car at `pose`, which is abreast of `station_m`."""
    look_ahead_m = LOOK_AHEAD_S * course.plan.scenario.speed_mps
    return steering_towards(pose, _path_point(course, station_m + look_ahead_m))


def car_on_path(course: Course, station_m: float) -> Car:
    """A car on the expert's path, already steered as the expert would have it."""
    rear, front = (_path_point(course, station_m + along_m) for along_m in (-WHEELBASE_M, 0.0))
    pose = front._replace(heading_rad=math.atan2(front.y_m - rear.y_m, front.x_m - rear.x_m))
    return Car(pose, course.plan.scenario.speed_mps, expert_steering(course, pose, station_m) * FULL_LOCK_RAD)


def _path_point(course: Course, station_m: float) -> Pose:
    return course.road.pose_at(station_m, path_offset_m(course, station_m))
