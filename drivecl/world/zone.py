"""What a corner case asks of the driver. All distances along the road are stations."""

from dataclasses import dataclass
from typing import NamedTuple


def eased(station_m: float, start_m: float, end_m: float) -> float:
    """From 0 at `start_m` to 1 at `end_m`, level at both."""
    done = min(max((station_m - start_m) / (end_m - start_m), 0.0), 1.0)
    return done**2 * (3 - 2 * done)


class Merge(NamedTuple):
    """The other lane closes. Changing lanes is allowed from `warning_m`, and due by `taper_end_m`."""

    warning_m: float
    taper_start_m: float
    taper_end_m: float
    open_lane: str


class Shift(NamedTuple):
    """Both lanes move sideways, and the pavement with them."""

    start_m: float
    end_m: float
    right_m: float


@dataclass(frozen=True)
class Zone:
    warning_m: float  # where a driver first has reason to watch out
    start_m: float
    end_m: float
    merges: tuple[Merge, ...] = ()
    shifts: tuple[Shift, ...] = ()

    def shift_m(self, station_m: float) -> float:
        return sum(shift.right_m * eased(station_m, shift.start_m, shift.end_m) for shift in self.shifts)
