"""A session: one SQLite file of drives, frames and their encoded images."""

import sqlite3
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter, ValidationError

from drivecl.arrays import Indices, Mask, Pixels
from drivecl.errors import InputError
from drivecl.store.images import decode
from drivecl.store.records import DriveInfo, Frame, Kind, SessionInfo, Split

FORMAT_VERSION = 1

_COMMIT_EVERY_S = 0.5
_SCHEMA = f"""
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE session (info TEXT NOT NULL);
CREATE TABLE drives (id INTEGER PRIMARY KEY, info TEXT NOT NULL);
CREATE TABLE frames (
    id INTEGER PRIMARY KEY, drive INTEGER NOT NULL REFERENCES drives, time_s REAL NOT NULL, label REAL,
    split TEXT NOT NULL, view TEXT NOT NULL, source INTEGER, applied REAL, driver TEXT, speed_mps REAL,
    x_m REAL, y_m REAL, heading_rad REAL, erased INTEGER NOT NULL
);
CREATE TABLE images (id INTEGER PRIMARY KEY REFERENCES frames, encoded BLOB NOT NULL);
"""
_INDEX = np.dtype(
    [("drive", "i4"), ("time_s", "f8"), ("label", "f8"), ("centre", "?"), ("train", "?"), ("held_out", "?")]
)
_INDEX_QUERY = f"""
SELECT drive, time_s, CASE WHEN erased THEN NULL ELSE label END,
    view = 'centre', split = '{Split.TRAIN}', split = '{Split.HELD_OUT}'
FROM frames ORDER BY id
"""
_TAKEOVERS_QUERY = """
SELECT id FROM (
    SELECT id, driver, lag(driver) OVER kept AS before, lag(drive) OVER kept = drive AS same_drive
    FROM frames WHERE view = 'centre' AND NOT erased WINDOW kept AS (ORDER BY id)
) WHERE before = 'model' AND driver != 'model' AND same_drive
"""
_SESSION_JSON, _DRIVE_JSON = TypeAdapter(SessionInfo), TypeAdapter(DriveInfo)


def require_format(path: Path, version: object, supported: int) -> None:
    if version != supported:
        raise InputError(
            f"{path} has format version {version}, but this drivecl reads {supported}. Upgrade drivecl."
        )


class SessionWriter:
    """Appends to a new session. What was added survives an error or Ctrl-C, marked as unfinished."""

    def __init__(self, path: Path, info: SessionInfo) -> None:
        self.info = info
        self.skipped: Counter[str] = Counter()
        self.events: Counter[str] = Counter()
        self.frame_count = self._drive_count = 0
        self._path = path
        with closing(sqlite3.connect(path)) as database, database:
            database.executescript(_SCHEMA)
            database.execute("INSERT INTO session VALUES (?)", [_SESSION_JSON.dump_json(info).decode()])

    def move_to(self, path: Path) -> None:
        """Give the still empty session its final name, so that a killed recording is found there."""
        self._path = self._path.rename(path)

    def __enter__(self) -> Self:
        self._database = sqlite3.connect(self._path)
        self._committed_at_s = time.monotonic()
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        info = replace(
            self.info, skipped=dict(self.skipped), events=dict(self.events), finished=error_type is None
        )
        with closing(self._database), self._database:
            # An interrupt may have come between an image and its frame.
            self._database.execute("DELETE FROM images WHERE id >= (SELECT count(*) FROM frames)")
            self._database.execute("UPDATE session SET info = ?", [_SESSION_JSON.dump_json(info).decode()])

    def add_drive(self, drive: DriveInfo) -> int:
        row = self._drive_count, _DRIVE_JSON.dump_json(drive).decode()
        self._database.execute("INSERT INTO drives VALUES (?, ?)", row)
        self._drive_count += 1
        return self._drive_count - 1

    def add_frame(self, frame: Frame, encoded: bytes) -> int:
        self._database.execute("INSERT INTO images VALUES (?, ?)", (self.frame_count, encoded))
        self._database.execute(
            f"INSERT INTO frames VALUES (?{', ?' * len(frame)})", (self.frame_count, *frame)
        )
        if time.monotonic() - self._committed_at_s > _COMMIT_EVERY_S:
            self.commit()
        self.frame_count += 1
        return self.frame_count - 1

    def set_labels(self, labels: Mapping[int, float | None]) -> None:
        rows = ((label, position) for position, label in labels.items())
        self._database.executemany("UPDATE frames SET label = ? WHERE id = ?", rows)

    def set_erased(self, positions: Iterable[int], erased: bool) -> None:
        """An erased frame stays in the file, and nothing learns from it or is scored on it."""
        rows = ((erased, position) for position in positions)
        self._database.executemany("UPDATE frames SET erased = ? WHERE id = ?", rows)

    def commit(self) -> None:
        self._database.commit()
        self._committed_at_s = time.monotonic()


class Session:
    """Reads a session. Drives and frames are known by their position, from 0."""

    def __init__(self, path: Path, name: str) -> None:
        self.path, self.name = path, name
        with self._reading() as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version:
                require_format(path, version, FORMAT_VERSION)
            self.info = _SESSION_JSON.validate_json(
                database.execute("SELECT info FROM session").fetchone()[0]
            )

    @cached_property
    def drives(self) -> list[DriveInfo]:
        with self._reading() as database:
            return [
                _DRIVE_JSON.validate_json(row[0])
                for row in database.execute("SELECT info FROM drives ORDER BY id")
            ]

    @cached_property
    def index(self) -> NDArray[Any]:
        """A row per frame. Its label is NaN if it has none or was erased."""
        with self._reading() as database:
            return np.fromiter(database.execute(_INDEX_QUERY), _INDEX)

    @property
    def usable(self) -> Mask:
        usable: Mask = ~np.isnan(self.index["label"])
        return usable

    @property
    def frame_count(self) -> int:
        """Usable frames from the centre camera."""
        return int((self.usable & self.index["centre"]).sum())

    @property
    def usable_drives(self) -> list[DriveInfo]:
        return [self.drives[drive] for drive in np.unique(self.index["drive"][self.usable])]

    @property
    def weathers(self) -> list[str]:
        return list(dict.fromkeys(drive.weather for drive in self.usable_drives if drive.weather))

    def takeovers(self) -> list[int]:
        """The position of each frame at which someone took the wheel from a model."""
        if self.info.kind not in (Kind.CORRECTION, Kind.IMPORT):
            return []
        with self._reading() as database:
            return [position for (position,) in database.execute(_TAKEOVERS_QUERY)]

    def recorded_in(self, weather: str) -> Indices:
        """The positions of the real frames in a weather, leaving out generated ones."""
        real = [
            number
            for number, drive in enumerate(self.drives)
            if drive.weather == weather and not drive.generated
        ]
        return np.flatnonzero(np.isin(self.index["drive"], real))

    def read(self, positions: Iterable[int] | Indices) -> Iterator[tuple[Frame, bytes]]:
        query = f"SELECT {', '.join(Frame._fields)}, encoded FROM frames JOIN images USING (id) WHERE id = ?"
        with self._reading() as database:
            for position in positions:
                *fields, encoded = database.execute(query, [int(position)]).fetchone()
                yield Frame(*fields), encoded

    def images(self, positions: Iterable[int] | Indices) -> Pixels:
        return np.stack([decode(encoded) for _, encoded in self.read(positions)])

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        # Not read-only: after a kill, SQLite has to roll back the last unfinished commit.
        try:
            with closing(sqlite3.connect(f"{self.path.resolve().as_uri()}?mode=rw", uri=True)) as database:
                yield database
        except (sqlite3.DatabaseError, ValidationError) as error:
            raise InputError(f"Cannot read the session {self.path}: {error}") from error
