"""Every scenario by name: the function that builds it, and the settings that each road draws anew."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from drivecl.world import closures, misleading
from drivecl.world.road import LANE_OFFSETS_M
from drivecl.world.zone import Zone


class Setting(NamedTuple):
    """A road draws its value uniformly from `usual`. A scenario may narrow or move that, within `limits`."""

    usual: tuple[float, float]
    limits: tuple[float, float]


@dataclass(frozen=True)
class CornerCase:
    """`build` takes the settings as keywords, but `lead_m` as a station and a bend's as one `Bend`."""

    build: Callable[..., Zone] | None
    settings: Mapping[str, Setting]
    closed_lane: str | None = None  # where only one of the starting lanes has anything to do
    length_m: float = 80.0  # of a drive, unless the corner case needs more
    top_speed_mps: float = 25.0

    @property
    def hazard_lanes(self) -> list[str]:
        """The starting lanes in which there is something to do."""
        return [self.closed_lane] if self.closed_lane else list(LANE_OFFSETS_M)


def _metres(low: float, high: float, least: float, most: float = 60) -> Setting:
    return Setting((low, high), (least, most))


# Roads without a bend of their own keep their random shape, unless a scenario gives this setting.
BEND = "bend_per_km"
BEND_SETTING = Setting((-10, 10), (-18, 18))

_LEAD = _metres(22, 32, 20)
_SIDE = Setting((-1, 1), (-1, 1))  # only its sign counts: negative is left

CORNER_CASES = {
    "normal": CornerCase(None, {}, length_m=180),
    "construction": CornerCase(
        partial(closures.lane_closure, side=-1),
        {
            "lead_m": _metres(20, 35, 10),
            "signs_m": _metres(30, 35, 10),
            "taper_m": _metres(45, 55, 30),
            "closed_m": _metres(30, 40, 5),
        },
        closed_lane="left",
        length_m=180,
    ),
    "right_closure": CornerCase(
        partial(closures.lane_closure, side=1),
        {
            "lead_m": _metres(10, 15, 10),
            "signs_m": _metres(15, 25, 10),
            "taper_m": _metres(40, 55, 30),
            "closed_m": _metres(10, 20, 5),
        },
        closed_lane="right",
    ),
    "stalled_car": CornerCase(
        closures.stalled_car,
        {
            "lead_m": _LEAD,
            "triangle_m": _metres(32, 40, 28),
            "offset_m": _metres(1.8, 2.8, 1.5, 3.5),
            "paint": Setting((0, 1), (0, 1)),  # black, blue, red, silver and white, a fifth each
        },
        closed_lane="right",
        top_speed_mps=20,
    ),
    "yellow_lines": CornerCase(
        misleading.yellow_lines,
        {"lead_m": _LEAD, "side": _SIDE, "ramp_m": _metres(26, 34, 20), "shift_m": _metres(1.5, 2.1, 0.5, 3)},
        top_speed_mps=20,
    ),
    "chicane": CornerCase(
        closures.chicane,
        {"lead_m": _LEAD, "side": _SIDE, "taper_m": _metres(34, 42, 30), "gap_m": _metres(12, 18, 10)},
        top_speed_mps=20,
    ),
    "worn_markings": CornerCase(
        misleading.worn_markings,
        {
            "lead_m": _LEAD,
            "side": _SIDE,
            "radius_m": _metres(42, 55, 42, 5000),
            "bend_m": _metres(45, 60, 20, 120),
            "paint_left": Setting((0, 0.1), (0, 1)),
        },
        top_speed_mps=20,
    ),
    "tunnel": CornerCase(
        misleading.tunnel,
        {
            "lead_m": _LEAD,
            "side": _SIDE,
            "radius_m": _metres(55, 90, 55, 5000),
            "bend_m": _metres(50, 70, 20, 120),
            "darkness": Setting((0.65, 0.8), (0, 0.95)),
        },
    ),
    "sharp_bend": CornerCase(
        misleading.sharp_bend,
        {
            "lead_m": _LEAD,
            "side": _SIDE,
            "radius_m": _metres(24, 30, 22, 100),
            "bend_m": _metres(38, 48, 20, 55),
        },
        top_speed_mps=15,
    ),
}
