"""Dress a road as a suburban highway: pavement, markings and what stands beside it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from drivecl.world import shapes
from drivecl.world.road import LANE_WIDTH_M, PAVED_HALF_WIDTH_M, Road
from drivecl.world.scene import Colour, Prop, Shape, Strip
from drivecl.world.vehicle import Pose

LINE_WIDTH_M = 0.15
DASH_M = 3.0
DASH_PERIOD_M = 9.0

_PAINT = (0.93, 0.93, 0.90)
_GRAVEL = (0.55, 0.51, 0.43)
_HILL_DISTANCE_M = (700, 1300)


@dataclass
class Suburb:
    """A scene under construction. Scenarios add their own strips and props."""

    road: Road
    grass: Colour
    asphalt: Colour
    dash_starts_m: list[float]
    strips: list[Strip] = field(default_factory=list)
    props: list[Prop] = field(default_factory=list)

    def place(
        self, shape: Shape, station_m: float, offset_m: float, scale: float = 1.0, turn_rad: float = 0.0
    ) -> None:
        pose = self.road.pose_at(station_m, offset_m)
        self.props.append(Prop(shape, pose._replace(heading_rad=pose.heading_rad + turn_rad), scale))

    def clear(self, start_m: float, end_m: float, within_m: float) -> None:
        """Remove the props along a stretch that reach to `within_m` of the centre line."""

        def in_the_way(prop: Prop) -> bool:
            station_m, distance_m = self.road.nearest(prop.pose)
            return start_m <= station_m <= end_m and distance_m - prop.shape.radius_m * prop.scale < within_m

        self.props = [prop for prop in self.props if not in_the_way(prop)]

    def paint_line(self, start_m: float, end_m: float, offset_m: float) -> None:
        half_m = LINE_WIDTH_M / 2
        self.strips.append(Strip(start_m, end_m, offset_m - half_m, offset_m + half_m, _PAINT))


def build_suburb(road: Road, rng: np.random.Generator) -> Suburb:
    grey, dryness = rng.uniform(0.29, 0.39), rng.uniform()
    suburb = Suburb(
        road,
        grass=(0.29 + 0.13 * dryness, 0.46 + 0.03 * dryness, 0.19 + 0.04 * dryness),
        asphalt=(grey, grey, grey + 0.015),
        dash_starts_m=np.arange(
            rng.uniform(0, DASH_PERIOD_M), road.length_m - DASH_M, DASH_PERIOD_M
        ).tolist(),
    )
    _pave(suburb, rng)
    for side in (-1, 1):
        _plant(suburb, side, rng)
    pole_side = rng.choice([-1, 1])
    for station_m in _stations(road, (38, 42), rng):
        suburb.place(shapes.POLE, station_m, pole_side * 6.6)
    _raise_hills(suburb, rng)
    return suburb


def _stations(road: Road, gaps_m: tuple[float, float], rng: np.random.Generator) -> Iterator[float]:
    station_m = rng.uniform(0, gaps_m[1])
    while station_m < road.length_m:
        yield station_m
        station_m += rng.uniform(*gaps_m)


def _any(choices: Sequence[Shape], rng: np.random.Generator) -> Shape:
    return choices[int(rng.integers(len(choices)))]


def _pave(suburb: Suburb, rng: np.random.Generator) -> None:
    end_m = suburb.road.length_m
    verge_m = PAVED_HALF_WIDTH_M + rng.uniform(0.4, 1.0)
    suburb.strips.append(Strip(0, end_m, -verge_m, verge_m, _GRAVEL))
    suburb.strips.append(Strip(0, end_m, -PAVED_HALF_WIDTH_M, PAVED_HALF_WIDTH_M, suburb.asphalt))
    for station_m in _stations(suburb.road, (25, 110), rng):
        left_m, grey = rng.uniform(-LANE_WIDTH_M, LANE_WIDTH_M - 2), rng.uniform(0.22, 0.44)
        repair_end_m, right_m = station_m + rng.uniform(2, 9), left_m + rng.uniform(0.8, 2)
        suburb.strips.append(Strip(station_m, repair_end_m, left_m, right_m, (grey, grey, grey), 0.5))
    for side in (-1, 1):
        suburb.paint_line(0, end_m, side * LANE_WIDTH_M)
    for start_m in suburb.dash_starts_m:
        suburb.paint_line(start_m, start_m + DASH_M, 0.0)


def _plant(suburb: Suburb, side: int, rng: np.random.Generator) -> None:
    road = suburb.road
    for station_m in _stations(road, (24, 75), rng):
        suburb.place(_any(shapes.HOUSES, rng), station_m, side * rng.uniform(19, 26), rng.uniform(0.9, 1.15))
    for gaps_m, offsets_m in (((7, rng.uniform(18, 50)), (8.5, 13)), ((12, 40), (33, 48))):
        for station_m in _stations(road, gaps_m, rng):
            offset_m = side * rng.uniform(*offsets_m)
            suburb.place(_any(shapes.TREES, rng), station_m, offset_m, rng.uniform(0.8, 1.4))
    for station_m in _stations(road, (10, 55), rng):
        suburb.place(_any(shapes.BUSHES, rng), station_m, side * rng.uniform(7.5, 14), rng.uniform(0.7, 1.3))


def _raise_hills(suburb: Suburb, rng: np.random.Generator) -> None:
    centre_line_m = suburb.road.centre_line[::20, :2]
    for _ in range(30 + suburb.road.length_m // 100):
        x_m, y_m = np.asarray(rng.choice(centre_line_m)).tolist()
        origin = Pose(x_m, y_m, rng.uniform(-np.pi, np.pi))
        spot = origin.moved(ahead_m=rng.uniform(*_HILL_DISTANCE_M))
        if np.hypot(*(centre_line_m - spot[:2]).T).min() > _HILL_DISTANCE_M[0]:
            suburb.props.append(Prop(_any(shapes.HILLS, rng), spot, rng.uniform(0.6, 1.5)))
