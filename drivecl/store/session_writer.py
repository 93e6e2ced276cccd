"""Write a session, so that a kill at any moment leaves one that opens."""

import sqlite3
import time
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from drivecl.store.checks import FORMAT_VERSION
from drivecl.store.records import DriveInfo, Frame, SessionInfo
from drivecl.store.row_checksums import frame_checksum, image_digest, text_checksum
from drivecl.store.session import BUSY_TIMEOUT_S, DRIVE_JSON, FRAME_COLUMNS, SESSION_JSON, Session

_COMMIT_EVERY_S = 0.5
# With SQLite's usual pages of 4 KiB, a picture of just over 2 KiB would fill a whole page.
_SCHEMA = f"""
PRAGMA page_size = 1024;
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE session (
    info TEXT NOT NULL, drives INTEGER NOT NULL, frames INTEGER NOT NULL, checksum INTEGER NOT NULL
);
CREATE TABLE drives (id INTEGER PRIMARY KEY, info TEXT NOT NULL, checksum INTEGER NOT NULL);
CREATE TABLE frames (
    id INTEGER PRIMARY KEY, drive INTEGER NOT NULL REFERENCES drives, time_s REAL NOT NULL, label REAL,
    split TEXT NOT NULL, view TEXT NOT NULL, source INTEGER, applied REAL, driver TEXT, speed_mps REAL,
    x_m REAL, y_m REAL, heading_rad REAL, erased INTEGER NOT NULL,
    throttle REAL, unscaled_speed REAL, record INTEGER,
    image_digest INTEGER NOT NULL, checksum INTEGER NOT NULL
);
CREATE TABLE images (id INTEGER PRIMARY KEY REFERENCES frames, encoded BLOB NOT NULL);
"""


class SessionWriter:
    """Appends to a session. What was added survives an error or Ctrl-C, marked as unfinished."""

    def __init__(self, path: Path, info: SessionInfo, unfinished: Session | None = None) -> None:
        """`unfinished` is the session at that path, if it is to go on."""
        self.info, self._path = info, path
        self.skipped: Counter[str] = Counter(unfinished.info.skipped if unfinished else {})
        self.events: Counter[str] = Counter(unfinished.info.events if unfinished else {})
        self.earlier_drives = unfinished.drives if unfinished else []
        self.frame_count, self._drive_count = (
            len(unfinished.index) if unfinished else 0,
            len(self.earlier_drives),
        )
        if not unfinished:
            with closing(sqlite3.connect(path)) as database, database:
                database.executescript(_SCHEMA)
                _describe(database, info)

    def move_to(self, path: Path) -> None:
        """Give the still empty session its final name, so that a killed recording is found there."""
        self._path = self._path.rename(path)

    def __enter__(self) -> Self:
        self._database = sqlite3.connect(self._path, timeout=BUSY_TIMEOUT_S)
        self._committed_at_s = time.monotonic()
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        info = replace(
            self.info, skipped=dict(self.skipped), events=dict(self.events), finished=error_type is None
        )
        with closing(self._database), self._database:
            # An interrupt may have come between an image and its frame.
            self._database.execute("DELETE FROM images WHERE id >= (SELECT count(*) FROM frames)")
            _describe(self._database, info)

    def add_drive(self, drive: DriveInfo) -> int:
        row = self._drive_count, DRIVE_JSON.dump_json(drive).decode()
        self._database.execute("INSERT INTO drives VALUES (?, ?, ?)", (*row, text_checksum(*row)))
        self._drive_count += 1
        return self._drive_count - 1

    def add_frame(self, frame: Frame, encoded: bytes) -> int:
        self._database.execute("INSERT INTO images VALUES (?, ?)", (self.frame_count, encoded))
        self._put_frame(self.frame_count, frame, image_digest(encoded))
        if time.monotonic() - self._committed_at_s > _COMMIT_EVERY_S:
            self.commit()
        self.frame_count += 1
        return self.frame_count - 1

    def set_labels(self, labels: Mapping[int, float | None]) -> None:
        for position, label in labels.items():
            self._change_frame(position, label=label)

    def set_erased(self, positions: Iterable[int], erased: bool) -> None:
        """An erased frame stays in the file, and nothing learns from it or is scored on it."""
        for position in positions:
            self._change_frame(position, erased=erased)

    def commit(self) -> None:
        _describe(self._database, self.info)
        self._database.commit()
        self._committed_at_s = time.monotonic()

    def _change_frame(self, position: int, **changes: Any) -> None:
        query = f"SELECT {FRAME_COLUMNS}, image_digest FROM frames WHERE id = ?"
        *fields, digest = self._database.execute(query, [position]).fetchone()
        self._put_frame(position, Frame(*fields)._replace(**changes), digest)

    def _put_frame(self, position: int, frame: Frame, digest: int) -> None:
        """A row and its checksum change in one statement, so no interrupt can part them."""
        row = position, *frame, digest, frame_checksum(position, frame, digest)
        self._database.execute(f"REPLACE INTO frames VALUES ({', '.join('?' * len(row))})", row)


def _describe(database: sqlite3.Connection, info: SessionInfo) -> None:
    """The counts of rows let a reader tell a lost row from the session's end."""
    counts = [
        database.execute(f"SELECT ifnull(max(id) + 1, 0) FROM {table}").fetchone()[0]
        for table in ("drives", "frames")
    ]
    row = SESSION_JSON.dump_json(info).decode(), *counts
    database.execute(
        "REPLACE INTO session (rowid, info, drives, frames, checksum) VALUES (1, ?, ?, ?, ?)",
        (*row, text_checksum(*row)),
    )
