from dataclasses import replace

import pytest

from drivecl.metrics.judge import Event, Judge
from drivecl.world.scene import Prop
from drivecl.world.shapes import TRAFFIC_CONE


def event(course, station_m, offset_m):
    return Judge(course).event(course.road.pose_at(station_m, offset_m), station_m, offset_m)


@pytest.mark.parametrize(
    ("offset_m", "expected"),
    [
        (-0.81, None),
        (-2.79, None),
        (-0.79, Event.OUT_OF_LANE),
        (1.8, Event.OUT_OF_LANE),
        (-3.7, Event.OFF_ROAD),
    ],
)
def test_one_metre_from_the_lane_centre_is_the_limit(course, offset_m, expected):
    assert event(course("normal"), 60, offset_m) == expected


def test_a_merge_is_allowed_from_the_first_sign_and_due_by_the_tapers_end(course):
    left = course()
    zone = left.zone
    assert event(left, zone.warning_m - 1, 0) == Event.OUT_OF_LANE
    assert [event(left, zone.warning_m + 1, offset_m) for offset_m in (-1.8, 0, 1.8)] == [None] * 3
    assert event(left, (zone.taper_start_m + zone.taper_end_m) / 2, -1.8) == Event.PROP
    assert event(left, zone.end_m + 10, -1.8) == Event.OUT_OF_LANE
    assert event(course(lane="right"), zone.warning_m + 1, 0) == Event.OUT_OF_LANE


@pytest.mark.parametrize(("gap_m", "expected"), [(0.19, Event.PROP), (0.21, None)])
@pytest.mark.parametrize("direction", [{"ahead_m": 2.2}, {"right_m": 0.9}])
def test_the_body_must_clear_a_prop_by_twenty_centimetres(course, direction, gap_m, expected):
    normal = course("normal")
    ((axis, half_body_m),) = direction.items()
    spot = normal.road.pose_at(60, -1.8).moved(**{axis: half_body_m + gap_m + TRAFFIC_CONE.radius_m})
    with_cone = replace(normal, scene=replace(normal.scene, props=(Prop(TRAFFIC_CONE, spot),)))
    assert event(with_cone, 60, -1.8) == expected
