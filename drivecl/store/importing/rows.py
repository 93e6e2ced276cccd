"""What every format gives the importer."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

from drivecl.arrays import Pixels
from drivecl.store.importing.presets import Preset
from drivecl.store.records import Rig

MISSING_IMAGE, UNREADABLE_IMAGE = "missing image", "unreadable image"


class Row(NamedTuple):
    number: int  # its place in the log; a deleted record leaves a gap
    images: dict[str, str]  # by view, each as its log's `Footage` knows it
    steering: float | None  # as applied
    time_s: float | None = None  # on any clock
    throttle: float | None = None
    speed_mps: float | None = None
    unscaled_speed: float | None = None
    braking: bool = False
    reverse_gear: bool = False
    autopilot: bool = False
    run: str | None = None  # changes when the car's program is started again

    @property
    def speed(self) -> float | None:
        """The speed, in whichever unit its log has."""
        return self.unscaled_speed if self.speed_mps is None else self.speed_mps


class Shot(NamedTuple):
    """A row with its pictures."""

    row: Row
    encoded: dict[str, bytes]  # by view, the centre first
    thumbnail: Pixels  # of the centre view, in grey


class Footage(Protocol):
    """Where a log's pictures are: in image files, or in a video."""

    def size_px(self, rows: Iterable[Row]) -> tuple[int, int] | None:
        """The camera's width and height. None if no row's picture can be read."""

    def shots(self, rows: Iterable[Row], rig: Rig, skipped: Counter[str]) -> Iterator[Shot]:
        """The rows whose pictures can be read. The others are counted."""


class Log(Protocol):
    """One tub or table."""

    path: str  # in its tree
    preset: Preset
    footage: Footage
    sorts_by_time: bool  # otherwise by the rows' numbers
    columns: dict[str, str]  # where the steering, the time and so on were found

    def rows(self, skipped: Counter[str]) -> Iterator[Row]:
        """Yield rows as they were written. A person's row without steering marks its image as unusable."""

    def why_no_rows(self) -> str:
        """What was found and what was looked for, if that adds to the counts of what was skipped."""
