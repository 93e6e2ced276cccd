"""A table on disk that sorts any number of rows, and leaves one row for each image."""

import json
import math
import sqlite3
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from drivecl.errors import InputError
from drivecl.store.importing.rows import Log, Row

DUPLICATE, RECORDED_OVER = "duplicate row", "image recorded over"

_SAMPLE_ROWS = 1000


class SortedRows:
    """Close it after use."""

    def __init__(self, path: Path) -> None:
        self._database = sqlite3.connect(path)
        self._logs: list[Log] = []
        self._database.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
            "CREATE TABLE rows (image BLOB UNIQUE, log INTEGER, number INTEGER, time_s REAL, row TEXT);"
            "CREATE INDEX by_number ON rows (log, number); CREATE INDEX by_time ON rows (log, time_s);"
        )

    def add(self, log: Log, skipped: Counter[str]) -> None:
        self._logs.append(log)
        last_image = None
        for row in log.rows(skipped):
            image = json.dumps(row.images["centre"])
            earlier = self._database.execute("SELECT log, row FROM rows WHERE image = ?", [image]).fetchone()
            # A loop that is faster than its camera logs one image several times in a row.
            repeated, last_image = image == last_image, image
            if earlier:
                if repeated or self._is_copy(row, Row(*json.loads(earlier[1])), self._logs[earlier[0]]):
                    skipped[DUPLICATE] += 1
                    continue
                # The recorder counted from zero again, and the file now holds the later row's picture.
                skipped[RECORDED_OVER] += 1
                self._database.execute("DELETE FROM rows WHERE image = ?", [image])
            if row.steering is not None or row.autopilot:
                values = image, len(self._logs) - 1, row.number, row.time_s, json.dumps(row)
                self._database.execute("INSERT INTO rows VALUES (?, ?, ?, ?, ?)", values)

    def _is_copy(self, row: Row, earlier: Row, earlier_log: Log) -> bool:
        log = self._logs[-1]
        if earlier_log is log:
            return row._replace(number=earlier.number, run=earlier.run) == earlier
        if not math.isclose(row.steering or 0, earlier.steering or 0, rel_tol=1e-6):
            raise InputError(
                f"{earlier_log.path} and {log.path} both name {row.images['centre']}, with the steering "
                f"{earlier.steering} and {row.steering}. Give the path of the one to import."
            )
        return True

    def count(self, log: Log) -> int:
        query = "SELECT count(*) FROM rows WHERE log = ?"
        return int(self._database.execute(query, [self._logs.index(log)]).fetchone()[0])

    def of(self, log: Log) -> Iterator[Row]:
        """Yield a log's rows by time, if it asks for that and all have one, or else by number."""
        own = [self._logs.index(log)]
        untimed = self._database.execute(
            "SELECT 1 FROM rows WHERE log = ? AND time_s IS NULL", own
        ).fetchone()
        order = "time_s" if log.sorts_by_time and not untimed else "number"
        query = f"SELECT row FROM rows WHERE log = ? ORDER BY {order}, rowid"
        for (text,) in self._database.execute(query, own):
            yield Row(*json.loads(text))

    def sample(self, log: Log) -> list[Row]:
        """Rows from all through the log. The multiplier keeps a pattern in the log from beating with them."""
        query = "SELECT row FROM rows WHERE log = ? ORDER BY rowid * 2654435761 % 4294967296 LIMIT ?"
        found = self._database.execute(query, [self._logs.index(log), _SAMPLE_ROWS])
        return [Row(*json.loads(text)) for (text,) in found]

    def close(self) -> None:
        self._database.close()
