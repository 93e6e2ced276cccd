from dataclasses import replace

import pytest

from drivecl.metrics.judge import Event, Judge
from drivecl.world.road import LANE_OFFSETS_M
from drivecl.world.scene import Prop
from drivecl.world.shapes import TRAFFIC_CONE, car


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
    assert event(left, (zone.start_m + zone.merges[0].taper_end_m) / 2, -1.8) == Event.PROP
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


@pytest.mark.parametrize("number", range(4))
@pytest.mark.parametrize("name", ["construction", "right_closure", "stalled_car", "chicane", "yellow_lines"])
def test_keeping_to_the_usual_lane_fails_just_where_the_corner_case_is_in_the_way(course, name, number):
    for lane, offset_m in (("left", -1.8), ("right", 1.8)):
        road = course(name, lane=lane, number=number)
        judge, stations_m = Judge(road), range(int(road.start_m), int(road.end_m))
        events = {judge.event(road.road.pose_at(one, offset_m), one, offset_m) for one in stations_m}
        if road.plan.scenario.case.closed_lane not in (lane, None):
            assert events == {None}
        else:
            assert (Event.OUT_OF_LANE if name == "yellow_lines" else Event.PROP) in events


def test_a_chicane_asks_for_one_lane_and_then_the_other(course):
    first, second = course("chicane").zone.merges
    both, open_m = course("chicane", lane=second.open_lane), LANE_OFFSETS_M[first.open_lane]
    judge = Judge(both)
    assert both.merges == [first, second]
    assert course("chicane", lane=first.open_lane).merges == [second]
    for station_m, kept_m in ((first.taper_end_m + 1, open_m), (second.taper_end_m + 1, -open_m)):
        assert [judge.lane_error_m(station_m, one) for one in (kept_m, -kept_m)] == [0, 3.6]
    assert judge.past_hazard_m(first.taper_start_m) == first.taper_end_m
    assert judge.past_hazard_m(second.taper_start_m) == second.taper_end_m


@pytest.mark.parametrize(("gap_m", "expected"), [(0.19, Event.PROP), (0.21, None)])
@pytest.mark.parametrize("direction", [{"ahead_m": 4.4}, {"right_m": 1.8}])
def test_a_cars_footprint_is_its_rectangle(course, direction, gap_m, expected):
    normal = course("normal")
    ((axis, touching_m),) = direction.items()
    spot = normal.road.pose_at(60, -1.8).moved(**{axis: touching_m + gap_m})
    with_car = replace(normal, scene=replace(normal.scene, props=(Prop(car((1, 1, 1)), spot),)))
    assert event(with_car, 60, -1.8) == expected
