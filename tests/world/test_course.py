from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from drivecl.world.corner_cases import CORNER_CASES
from drivecl.world.course import LANES, ROAD_STREAMS, build_course, plan_drives
from drivecl.world.road import Road
from drivecl.world.scenarios import Scenario
from drivecl.world.shapes import TRAFFIC_CONE
from drivecl.world.weather import WEATHERS


def test_locate_undoes_pose_at():
    rng = np.random.default_rng(0)
    road = Road.random(2000, rng)
    for station_m, offset_m in rng.uniform((5, -5), (1990, 5), (300, 2)):
        found = road.locate(road.pose_at(station_m, offset_m), station_m - 3)
        assert found == pytest.approx((station_m, offset_m), abs=0.01)


def test_roads_mix_straights_gentle_bends_and_occasional_sharp_ones():
    curvature = np.abs(np.diff(Road.random(30_000, np.random.default_rng(0)).centre_line[:, 2]))
    assert 0.15 < (curvature < 1e-9).mean() < 0.4
    assert 0.02 < (curvature > 1 / 100).mean() < 0.15
    assert curvature.max() <= 1 / 55


def test_weather_and_lane_leave_the_road_and_its_props_alone(course):
    day, fog = course(weather="day", lane="left"), course(weather="fog", lane="right")
    assert (day.scene.props, day.scene.strips, day.zone) == (fog.scene.props, fog.scene.strips, fog.zone)
    assert day.scene.light != fog.scene.light


def test_streams_seeds_and_scenarios_never_share_a_road(course):
    plan = course().plan
    plans = [
        replace(plan, roads=roads, seed=seed, number=number, scenario=Scenario(name))
        for roads in ROAD_STREAMS
        for seed in range(2)
        for number in range(3)
        for name in ("normal", "construction")
    ]
    assert len({build_course(one).road.centre_line.tobytes() for one in plans}) == len(plans)


@pytest.mark.parametrize("weathers", [list(WEATHERS), ["day", "fog"], ["day"]])
def test_drives_cover_weathers_and_lanes_evenly(weathers):
    cells = Counter(
        (plan.weather, plan.lane) for plan in plan_drives(Scenario(), 140, weathers, LANES, "dev", 0)
    )
    assert len(cells) == 2 * len(weathers)
    assert len(set(cells.values())) == 1


@pytest.mark.parametrize("number", range(5))
def test_the_taper_closes_the_left_lane_within_the_drive(course, number):
    closed = course(number=number)
    station_m, offsets_m = closed.zone.start_m, []
    for prop in closed.scene.props:
        if prop.shape is TRAFFIC_CONE:
            station_m, offset_m = closed.road.locate(prop.pose, station_m)
            offsets_m.append(offset_m)
    assert (offsets_m[0], offsets_m[-1]) == pytest.approx((-3.6, -0.4), abs=0.1)
    assert closed.start_m < closed.zone.warning_m < closed.zone.end_m < closed.end_m


def test_a_construction_road_is_the_one_that_stored_sessions_were_recorded_on(course):
    released = course()
    assert (released.zone.start_m, released.zone.end_m) == pytest.approx((84.05499, 176.33721))
    assert released.scene.props[-1].pose == pytest.approx((175.1315928, 0.2407866, 0.0664121))


@pytest.mark.parametrize("name", [name for name in CORNER_CASES if name != "normal"])
def test_no_two_roads_have_the_same_corner_case(course, name):
    zones = [course(name, number=number).zone for number in range(8)]
    assert len({round(zone.end_m - zone.start_m, 3) for zone in zones}) == 8


@pytest.mark.parametrize(
    ("name", "ranges", "curvature_per_m"),
    [
        ("normal", {"bend_per_km": [-12, -12]}, -0.012),
        ("tunnel", {"side": [1, 1], "radius_m": [80, 80], "lead_m": [20, 20]}, 1 / 80),
    ],
)
def test_settings_shape_the_road(course, name, ranges, curvature_per_m):
    road = build_course(replace(course().plan, scenario=Scenario(name, ranges=ranges))).road
    assert np.diff(road.centre_line[55:75, 2]) == pytest.approx(curvature_per_m)
