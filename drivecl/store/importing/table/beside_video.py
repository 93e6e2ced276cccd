"""A table whose rows belong to a video's frames: by a frame number, by their order, or by their time."""

import math
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from drivecl.errors import InputError
from drivecl.store.importing.rows import Footage, Row
from drivecl.store.importing.settings import ImportConfig
from drivecl.store.importing.table.cells import number
from drivecl.store.importing.table.clock import Clock
from drivecl.store.importing.table.grid import INCOMPLETE, Cells, Grid
from drivecl.store.importing.trees import Tree

SUFFIXES = (".mp4", ".avi", ".mkv", ".mov", ".m4v", ".webm")

_SPARE_S, _SPARE_SHARE = 0.5, 0.002


class Videos(NamedTuple):
    """The paths of the videos and the tables that were found together."""

    videos: Sequence[str]
    tables: Sequence[str]

    def of(self, table: str, given: str | None) -> list[str]:
        """The videos that could be this table's: by name, by the names' numbers, or as the only pair."""
        folder = posixpath.dirname(table)
        beside = [video for video in self.videos if posixpath.dirname(video) == folder]
        if given is not None:
            return [video for video in beside or self.videos if f"/{video}".endswith(f"/{given}")]
        # videos/1.mp4 goes with labels/1.csv, but never with another folder's table where it has its own.
        taken = {posixpath.dirname(other) for other in self.tables} - {folder}
        near = beside or [video for video in self.videos if posixpath.dirname(video) not in taken]
        if same_name := [video for video in near if _stem(video) == _stem(table)]:
            return same_name
        if same_numbers := [video for video in near if _numbers(video) == _numbers(table)]:
            return same_numbers
        alone = [posixpath.dirname(other) for other in self.tables].count(folder) == 1
        return [video for video in beside if alone or not (_numbers(video) and _numbers(table))]


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0].lower()


def _numbers(path: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", _stem(path))]


class BesideVideo:
    """`column` holds the frames' numbers, if the table has such a one."""

    sorts_by_time = False
    any_found = True

    def __init__(
        self, tree: Tree, path: str, grid: Grid, column: int | None, clock: Clock | None, config: ImportConfig
    ) -> None:
        from drivecl.store.importing.video import Video

        self._video, self._path, self._column, self._config = Video(tree, path), path, column, config
        self.footage: Footage = self._video
        self._first_frame, self._offset_s = 0, None
        rows, frames, clock_s = 0, _Extent(), _Extent()
        for rows, (_, cells) in enumerate(grid.rows(Counter()), start=1):
            if cells:
                frames.add(None if column is None else number(cells[column]))
                clock_s.add(
                    (rows - 1) / config.hz if config.hz else clock and clock.seconds(cells[clock.column])
                )
        mismatch = f"{grid.shown} has {rows:,} rows, and {tree.shown(path)} has {len(self._video):,} frames"
        name = posixpath.basename(path)
        if column is not None and config.video.offset_s is None:
            self._first_frame = self._first_number(frames, mismatch)
            self.description = f"{name}, by column {grid.title(column)}, from {self._first_frame}"
        elif (
            rows == len(self._video) or config.video.first_frame is not None
        ) and config.video.offset_s is None:
            self._first_frame = config.video.first_frame or 0
            self.description = f"{name}, a frame for each row"
        else:
            self._offset_s = self._video_offset_s(clock_s, mismatch) - clock_s.low
            self.description = f"{name}, by time"

    def _first_number(self, frames: _Extent, mismatch: str) -> int:
        if (given := self._config.video.first_frame) is not None:
            return given
        count = len(self._video)
        if frames.low in (0, 1) or frames.high - frames.low + 1 == count:
            return int(frames.low)
        if frames.high <= count:
            return int(frames.high == count)
        raise InputError(
            f"{mismatch}, but the rows number them from {frames.low:.0f} to {frames.high:.0f}. "
            "Give the number of the video's first frame with video.first_frame=."
        )

    def _video_offset_s(self, clock_s: _Extent, mismatch: str) -> float:
        """Where in the video the first row lies. Its rate may be wrong, so both must last equally long."""
        if not math.isfinite(clock_s.low):
            raise InputError(
                f"{mismatch}. Nothing says which row goes with which frame: name the column of frame "
                "numbers with columns.image= or that of the time with columns.time=, "
                "give the rows' rate with hz=, "
                "or pair them in order with video.first_frame=0."
            )
        if (given := self._config.video.offset_s) is not None:
            return given
        length_s = float(self._video.times_s[-1])
        spare_s = max(_SPARE_S, _SPARE_SHARE * length_s)
        if 0 <= clock_s.low <= length_s / 2 and abs(clock_s.high - length_s) <= spare_s:
            return clock_s.low
        if abs(clock_s.high - clock_s.low - length_s) <= spare_s:
            return 0.0
        raise InputError(
            f"{mismatch}. The rows last {clock_s.high - clock_s.low:.1f} s and the video {length_s:.1f} s. "
            "If the video plays at its true speed, say where in it the first row lies with video.offset_s=. "
            "To pair rows and frames in order instead, give video.first_frame=0."
        )

    def placed(self, rows: Iterable[tuple[Row, Cells]], skipped: Counter[str]) -> Iterator[Row]:
        for frame, nearby in groupby(self._with_frames(rows, skipped), key=lambda found: found[0]):
            _, _, row = min(counted := list(nearby), key=lambda found: found[1])
            skipped.update(["row between frames"] * (len(counted) - 1))
            shown_s = float(self._video.times_s[frame]) if 0 <= frame < len(self._video) else None
            time_s = row.time_s if row.time_s is not None and self._offset_s is None else shown_s
            yield row._replace(
                number=frame, images={"centre": f"frame {frame} of {self._path}"}, time_s=time_s
            )

    def _with_frames(
        self, rows: Iterable[tuple[Row, Cells]], skipped: Counter[str]
    ) -> Iterator[tuple[int, float, Row]]:
        """Each row with its frame, and how many seconds it lies from that."""
        times_s, hz = self._video.times_s, self._config.hz
        frame_s = float(times_s[-1]) / max(len(times_s) - 1, 1)
        for row, cells in rows:
            if self._offset_s is None:
                frame = row.number if self._column is None else number(cells[self._column])
                if frame is None or frame % 1:  # such as 1,001, which a spreadsheet writes for 1001
                    skipped[INCOMPLETE] += 1
                else:
                    yield int(frame) - self._first_frame, 0.0, row
            elif (time_s := row.number / hz if hz else row.time_s) is None:
                skipped[INCOMPLETE] += 1
            else:
                time_s += self._offset_s
                later = min(int(np.searchsorted(times_s, time_s)), len(times_s) - 1)
                away_s, nearest = min((abs(times_s[one] - time_s), one) for one in (max(later - 1, 0), later))
                if away_s > frame_s:
                    skipped["row outside the video"] += 1
                else:
                    yield nearest, away_s, row


class _Extent:
    def __init__(self) -> None:
        self.low, self.high = math.inf, -math.inf

    def add(self, value: float | None) -> None:
        if value is not None:
            self.low, self.high = min(self.low, value), max(self.high, value)
