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
    OFF_PATH = "left the recorded path"  # on footage, which has no lanes to go by
    FAILED = "failed the drive"  # in a simulator that judges for itself

    @property
    def plain(self) -> str:
        """For a sentence that begins with who drove. The values themselves are stored, and are JSON keys."""
        return "hit an obstacle" if self is Event.PROP else self.value


class Judge:
    def __init__(self, course: Course) -> None:
        self._course = course
        obstacles = []
        for shape, pose, scale in course.scene.props:
            radius_m = shape.radius_m * scale
            for ahead_m, right_m in shape.feet_m:
                foot = pose.moved(ahead_m * scale, right_m * scale)
                station_m, distance_m = course.road.nearest(foot)
                if distance_m - radius_m < PAVED_HALF_WIDTH_M + abs(course.shift_m(station_m)) + BODY_WIDTH_M:
                    obstacles.append((station_m, foot.x_m, foot.y_m, radius_m))
        self.obstacles = sorted(obstacles)  # near the road: station, x, y and radius [m]
        self._reach_m = BODY_LENGTH_M + max((obstacle[3] for obstacle in obstacles), default=0.0)

    def event(self, pose: Pose, station_m: float, offset_m: float) -> Event | None:
        if self._clearance_m(pose, station_m) < PROP_CLEARANCE_M:
            return Event.PROP
        if abs(offset_m - self._course.shift_m(station_m)) + BODY_WIDTH_M / 2 > PAVED_HALF_WIDTH_M:
            return Event.OFF_ROAD
        if self.lane_error_m(station_m, offset_m) > LANE_TOLERANCE_M:
            return Event.OUT_OF_LANE
        return None

    def lane_error_m(self, station_m: float, offset_m: float) -> float:
        """The distance from the lane centre to be kept. Where a merge is due, both and all between count."""
        lanes = [self._course.plan.lane]
        for merge in self._course.merges:
            if station_m > merge.taper_end_m:
                lanes = [merge.open_lane]
            elif station_m >= merge.warning_m:
                lanes.append(merge.open_lane)
        centres_m = [LANE_OFFSETS_M[lane] + self._course.shift_m(station_m) for lane in lanes]
        return max(min(centres_m) - offset_m, offset_m - max(centres_m), 0.0)

    def past_hazard_m(self, station_m: float) -> float:
        """Where the car resumes after an event, so that one missed merge counts once."""
        ahead_m = station_m + _RESUME_AHEAD_M
        begun = (merge.taper_end_m for merge in self._course.merges if ahead_m >= merge.taper_start_m)
        return max([ahead_m, *begun])

    def _clearance_m(self, pose: Pose, station_m: float) -> float:
        first, last = (bisect(self.obstacles, (station_m + side * self._reach_m,)) for side in (-1, 1))
        clearance_m = math.inf
        for _, x_m, y_m, radius_m in self.obstacles[first:last]:
            ahead_m, right_m = pose.sees(x_m, y_m)
            gaps_m = max(abs(ahead_m) - BODY_LENGTH_M / 2, 0), max(abs(right_m) - BODY_WIDTH_M / 2, 0)
            clearance_m = min(clearance_m, math.hypot(*gaps_m) - radius_m)
        return clearance_m
