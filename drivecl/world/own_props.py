"""A corner case of the user's own: cones, barriers and cars where a scenario file puts them.

Each is [metres from the drive's start, metres right of the road's middle]. The merges follow from them.
"""

from collections.abc import Mapping, Sequence
from itertools import groupby

import numpy as np

from drivecl.errors import InputError, require_choice, require_range
from drivecl.world import shapes
from drivecl.world.road import LANE_OFFSETS_M
from drivecl.world.suburb import Suburb
from drivecl.world.vehicle import BODY_WIDTH_M
from drivecl.world.zone import Merge, Zone

SHAPES = {
    "cones": shapes.TRAFFIC_CONE,
    "barriers": shapes.BARRIERS[0],
    "cars": shapes.car(shapes.CAR_PAINTS[2]),
}
MAX_PROPS = 200
TOP_SPEED_MPS = 20

_AHEAD_M, _ASIDE_M = (45, 2000), (-15, 15)
# Between a prop and a car on its lane's centre. With less, a cone on the centre line would block no lane.
_ROOM_M = 0.7
_SWERVE_M = 24.0
_IN_SIGHT_M = 20.0
_PAST_M = 8.0  # from a prop to where a car has left it behind

Props = Mapping[str, Sequence[Sequence[float]]]


def require_passable(props: Props) -> None:
    require_range("The number of props", sum(map(len, props.values())), 0, MAX_PROPS)
    for kind, places in props.items():
        require_choice("A kind of prop", kind, SHAPES)
        for place in places:
            if len(place) != 2:
                raise InputError(
                    f"Each of the {kind} must be [metres ahead, metres to the right], not {place}."
                )
            require_range(f"The distance ahead to the {kind}", place[0], *_AHEAD_M)
            require_range(f"The distance aside to the {kind}", place[1], *_ASIDE_M)
    merges(props, 0.0)


def merges(props: Props, start_m: float) -> list[Merge]:
    """Plan a merge before each run of props that block the same lane."""
    blocks = sorted(
        (start_m + ahead_m, lane)
        for kind, places in props.items()
        for ahead_m, right_m in places
        for lane, centre_m in LANE_OFFSETS_M.items()
        if abs(right_m - centre_m) < _half_width_m(kind) + BODY_WIDTH_M / 2 + _ROOM_M
    )
    found, clear_m = [], -np.inf
    for lane, run in groupby(blocks, lambda block: block[1]):
        stations_m = [station_m for station_m, _ in run]
        first_m, swerve_m = stations_m[0], stations_m[0] - _SWERVE_M
        if swerve_m < clear_m:
            raise InputError(
                f"Both lanes are blocked near {first_m - start_m:g} m. Keep each prop to one side, and leave "
                f"{_SWERVE_M + _PAST_M:g} m for a car to change lanes."
            )
        open_lane = next(other for other in LANE_OFFSETS_M if other != lane)
        found.append(Merge(max(clear_m, swerve_m - _IN_SIGHT_M), swerve_m, first_m, open_lane))
        clear_m = stations_m[-1] + _PAST_M
    return found


def build(props: Props, suburb: Suburb, rng: np.random.Generator, start_m: float) -> Zone:
    for kind, places in props.items():
        for ahead_m, right_m in places:
            suburb.place(SHAPES[kind], start_m + ahead_m, right_m)
    first_m = start_m + min(ahead_m for places in props.values() for ahead_m, _ in places)
    return Zone(
        first_m - _SWERVE_M - _IN_SIGHT_M, first_m, start_m + reach_m(props), tuple(merges(props, start_m))
    )


def reach_m(props: Props) -> float:
    return max(ahead_m for places in props.values() for ahead_m, _ in places) + _PAST_M


def _half_width_m(kind: str) -> float:
    return SHAPES[kind].radius_m + max(abs(right_m) for _, right_m in SHAPES[kind].feet_m)
