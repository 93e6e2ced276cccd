"""What every format yields, and the table on disk that sorts any number of them."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

NEW_DRIVE_GAP_S = 1.0


class Row(NamedTuple):
    number: int  # its place in the recording; a deleted record leaves a gap
    images: dict[str, str]  # file name by view
    steering: float | None  # as applied
    time_s: float | None = None  # on any clock
    speed_mps: float | None = None
    autopilot: bool = False
    run: str | None = None  # changes when the car's program is started again


def clock_s(moment: datetime) -> float:
    """Logs name no time zone, and the importing machine's must not matter."""
    return (moment.replace(tzinfo=None) - datetime(2000, 1, 1)).total_seconds()


class SortedRows:
    """In time order if `by_time` and every row has a time, and else by number. Close it after use."""

    def __init__(self, path: Path, by_time: bool) -> None:
        self._database, self._by_time, self.count = sqlite3.connect(path), by_time, 0
        self._database.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
            "CREATE TABLE rows (image BLOB UNIQUE, number INTEGER, time_s REAL, row TEXT);"
            "CREATE INDEX by_number ON rows (number); CREATE INDEX by_time ON rows (time_s);"
        )

    def extend(self, rows: Iterable[Row], skipped: Counter[str]) -> None:
        for row in rows:
            values = json.dumps(row.images["centre"]), row.number, row.time_s, json.dumps(row)
            if self._database.execute("INSERT OR IGNORE INTO rows VALUES (?, ?, ?, ?)", values).rowcount:
                self.count += 1
                self._by_time &= row.time_s is not None
            else:
                skipped["duplicate row"] += 1

    def __iter__(self) -> Iterator[Row]:
        order = "time_s" if self._by_time else "number"
        for (text,) in self._database.execute(f"SELECT row FROM rows ORDER BY {order}, rowid"):
            yield Row(*json.loads(text))

    def close(self) -> None:
        self._database.close()


def step_s(before: Row, row: Row, nominal_row_s: float) -> float:
    if before.time_s is None or row.time_s is None:
        return (row.number - before.number) * nominal_row_s
    return round(row.time_s - before.time_s, 3)


def rate_hz(rows: Iterable[Row]) -> float | None:
    """From the median time between rows of one drive."""
    times_s = (row.time_s for row in rows if row.time_s is not None)
    steps_s = (round(later - earlier, 3) for earlier, later in pairwise(times_s))
    counts = Counter(step for step in steps_s if 0 < step <= NEW_DRIVE_GAP_S)
    if not counts:
        return None
    return 1 / float(np.quantile(list(counts), 0.5, weights=list(counts.values()), method="inverted_cdf"))
