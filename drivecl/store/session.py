"""A session: one SQLite file of drives, frames and their encoded images."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter, ValidationError

from drivecl.arrays import Indices, Mask, Pixels
from drivecl.errors import InputError
from drivecl.store.checks import IF_DAMAGED, require_format
from drivecl.store.images import decode
from drivecl.store.records import DriveInfo, Frame, Kind, SessionInfo, Split

FORMAT_VERSION = 1
BUSY_TIMEOUT_S = 60  # while another process commits, or reads a long index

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
SESSION_JSON, DRIVE_JSON = TypeAdapter(SessionInfo), TypeAdapter(DriveInfo)


class Session:
    """Reads a session. Drives and frames are known by their position, from 0."""

    def __init__(self, path: Path, name: str) -> None:
        self.path, self.name = path, name
        with self._connected() as database:
            version, pages, page_bytes = (
                database.execute(f"PRAGMA {fact}").fetchone()[0]
                for fact in ("user_version", "page_count", "page_size")
            )
            if version:
                require_format(path, version, FORMAT_VERSION)
            # SQLite would fill a torn last page with zeros.
            if path.stat().st_size < pages * page_bytes:
                raise sqlite3.DatabaseError("it is cut short")
            self.info = SESSION_JSON.validate_json(database.execute("SELECT info FROM session").fetchone()[0])

    @cached_property
    def drives(self) -> list[DriveInfo]:
        with self._reading() as database:
            return [
                DRIVE_JSON.validate_json(row[0])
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

    def frames(self) -> list[Frame]:
        with self._reading() as database:
            rows = database.execute(f"SELECT {', '.join(Frame._fields)} FROM frames ORDER BY id")
            return [Frame(*row) for row in rows]

    def images(self, positions: Iterable[int] | Indices) -> Pixels:
        return np.stack([self.decoded(encoded) for _, encoded in self.read(positions)])

    def decoded(self, encoded: bytes) -> Pixels:
        try:
            return decode(encoded)
        except (OSError, SyntaxError) as error:
            raise InputError(f"An image in the session {self.path} is damaged. {IF_DAMAGED}") from error

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        gone = InputError(f"The session {self.path} was removed or replaced while this command used it.")
        if not self.path.exists():
            raise gone
        with self._connected() as database:
            if self.info.uid not in database.execute("SELECT info FROM session").fetchone()[0]:
                raise gone
            yield database

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        # Not read-only: after a kill, SQLite has to roll back the last unfinished commit.
        # Not Path.as_uri, whose form for a Windows network drive SQLite refuses.
        uri = f"file:{quote(os.fsencode(self.path), safe='')}?mode=rw"
        try:
            with closing(sqlite3.connect(uri, timeout=BUSY_TIMEOUT_S, uri=True)) as database:
                yield database
        except (sqlite3.DatabaseError, ValidationError) as error:
            cause = "its description is damaged" if isinstance(error, ValidationError) else error
            raise InputError(f"Cannot read the session {self.path}: {cause}. {IF_DAMAGED}") from error
