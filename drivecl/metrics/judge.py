"""The judge of undesirable events. It sees the course and the pose, never the steering or the expert."""

import math
from bisect import bisect
from enum import StrEnum

from drivecl.world.course import Course
from drivecl.world.road import LANE_OFFSETS_M, PAVED_HALF_WIDTH_M
from drivecl.world.vehicle import BODY_LENGTH_M, BODY_WIDTH_M, Pose

LANE_TOLERANCE_M = 1.0
PROP_CLEARANCE_M = 0.2

_RESUME_AHEAD_M = 10.0


class Event(StrEnum):
    PROP = "too close to a prop"
    OFF_ROAD = "left the road"
    OUT_OF_LANE = "left its lane"


class Judge:
    def __init__(self, course: Course) -> None:
        self._course = course
        centre_line = course.road.centre_line
        obstacles = []
        for shape, pose, scale in course.scene.props:
            distances_m2 = (centre_line[:, 0] - pose.x_m) ** 2 + (centre_line[:, 1] - pose.y_m) ** 2
            radius_m = shape.radius_m * scale
            if math.sqrt(distances_m2.min()) - radius_m < PAVED_HALF_WIDTH_M + BODY_WIDTH_M:
                obstacles.append((float(distances_m2.argmin()), pose.x_m, pose.y_m, radius_m))
        self._obstacles = sorted(obstacles)
        self._reach_m = BODY_LENGTH_M + max((obstacle[3] for obstacle in obstacles), default=0.0)

    def event(self, pose: Pose, station_m: float, offset_m: float) -> Event | None:
        if self._clearance_m(pose, station_m) < PROP_CLEARANCE_M:
            return Event.PROP
        if abs(offset_m) + BODY_WIDTH_M / 2 > PAVED_HALF_WIDTH_M:
            return Event.OFF_ROAD
        if self.lane_error_m(station_m, offset_m) > LANE_TOLERANCE_M:
            return Event.OUT_OF_LANE
        return None

    def lane_error_m(self, station_m: float, offset_m: float) -> float:
        """The distance from the lane centre to be kept. Where a merge is due, both and all between count."""
        merge, lanes = self._course.merge, [self._course.plan.lane]
        if merge and station_m > merge.taper_end_m:
            lanes = [merge.open_lane]
        elif merge and station_m >= merge.warning_m:
            lanes.append(merge.open_lane)
        centres_m = [LANE_OFFSETS_M[lane] for lane in lanes]
        return max(min(centres_m) - offset_m, offset_m - max(centres_m), 0.0)

    def past_hazard_m(self, station_m: float) -> float:
        """Where the car resumes after an event, so that one missed merge counts once."""
        merge, ahead_m = self._course.merge, station_m + _RESUME_AHEAD_M
        return max(ahead_m, merge.taper_end_m) if merge and ahead_m >= merge.taper_start_m else ahead_m

    def _clearance_m(self, pose: Pose, station_m: float) -> float:
        first, last = (bisect(self._obstacles, (station_m + side * self._reach_m,)) for side in (-1, 1))
        clearance_m = math.inf
        for _, x_m, y_m, radius_m in self._obstacles[first:last]:
            ahead_m, right_m = pose.sees(x_m, y_m)
            gaps_m = max(abs(ahead_m) - BODY_LENGTH_M / 2, 0), max(abs(right_m) - BODY_WIDTH_M / 2, 0)
            clearance_m = min(clearance_m, math.hypot(*gaps_m) - radius_m)
        return clearance_m
