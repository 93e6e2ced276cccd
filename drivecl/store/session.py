"""A session: one SQLite file of drives, frames and their encoded images."""

import os
import sqlite3
import struct
from collections.abc import Iterable, Iterator, Sequence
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
from drivecl.store.checks import IF_DAMAGED, UNCHECKED_FORMAT, require_format
from drivecl.store.images import decode
from drivecl.store.records import DriveInfo, Frame, Kind, SessionInfo, Split
from drivecl.store.row_checksums import frame_checksum, image_digest, text_checksum

BUSY_TIMEOUT_S = 60  # while another process commits, or reads a long index
FRAME_COLUMNS = ", ".join(Frame._fields)

_COLUMNS_BEFORE_FORMAT_3 = FRAME_COLUMNS.partition(", throttle")[0]
_INDEX = np.dtype(
    [
        ("drive", "i4"),
        ("time_s", "f8"),
        ("label", "f8"),
        ("centre", "?"),
        ("train", "?"),
        ("held_out", "?"),
        ("digest", "i8"),
        ("applied", "f8"),
        ("throttle", "f8"),
        ("record", "f8"),
    ]
)
_TAKEOVERS_QUERY = """
SELECT id FROM (
    SELECT id, driver, lag(driver) OVER kept AS before, lag(drive) OVER kept = drive AS same_drive
    FROM frames WHERE view = 'centre' AND NOT erased WINDOW kept AS (ORDER BY id)
) WHERE before = 'model' AND driver != 'model' AND same_drive
"""
SESSION_JSON, DRIVE_JSON = TypeAdapter(SessionInfo), TypeAdapter(DriveInfo)


class Session:
    """Reads a session, and checks each row as it is read. Drives and frames are known by position, from 0."""

    def __init__(self, path: Path, name: str) -> None:
        self.path, self.name = path, name
        with self._connected() as database:
            version, pages, page_bytes = (
                database.execute(f"PRAGMA {fact}").fetchone()[0]
                for fact in ("user_version", "page_count", "page_size")
            )
            require_format(path, version)
            # SQLite would fill a torn last page with zeros.
            if path.stat().st_size < pages * page_bytes:
                raise sqlite3.DatabaseError("it is cut short")
            self._checked = version != UNCHECKED_FORMAT
            self._stored_columns = FRAME_COLUMNS if version >= 3 else _COLUMNS_BEFORE_FORMAT_3
            text, drives, frames, checksum = database.execute(
                f"SELECT info, {self._if_checked('drives', 'frames', 'checksum')} FROM session"
            ).fetchone()
            if self._checked and checksum != text_checksum(text, drives, frames):
                raise _damaged("its description")
            self.info = SESSION_JSON.validate_json(text)
            # A recording under way may have more rows by the time that they are read.
            self._least_rows = {"drives": drives, "frames": frames}

    @cached_property
    def drives(self) -> list[DriveInfo]:
        drives, columns = [], f"info, {self._if_checked('checksum')}"
        with self._reading() as database:
            for number, text, checksum in self._rows(database, "drives", columns):
                if self._checked and checksum != text_checksum(number, text):
                    raise _damaged(f"drive {number + 1}")
                drives.append(DRIVE_JSON.validate_json(text))
        return drives

    @cached_property
    def index(self) -> NDArray[Any]:
        """A row per frame. Its label is NaN if it has none or was erased, and so is any other gap."""
        train, held_out = Split.TRAIN.value, Split.HELD_OUT.value
        frames = self._frame_rows()
        rows = (
            (
                drive,
                time_s,
                None if erased else label,
                view == "centre",
                split == train,
                split == held_out,
                digest,
                applied,
                later[0] if later else None,
                later[-1] if later else None,
            )
            for (
                drive,
                time_s,
                label,
                split,
                view,
                _,
                applied,
                _,
                _,
                _,
                _,
                _,
                erased,
                *later,
            ), digest in frames
        )
        return np.fromiter(rows, _INDEX)

    @cached_property
    def digests(self) -> Indices:
        """Each frame's `image_digest`. Format 1 stores none, so there every image is read."""
        if self._checked:
            return self.index["digest"]
        return np.array([image_digest(encoded) for _, encoded in self.read(range(len(self.index)))], np.int64)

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
        # Reading the index checks the rows that the query goes through.
        if self.info.kind not in (Kind.CORRECTION, Kind.IMPORT) or not len(self.index):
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
        query = f"SELECT {self._frame_columns}, encoded FROM frames JOIN images USING (id) WHERE id = ?"
        with self._reading() as database:
            for position in map(int, positions):
                *fields, digest, checksum, encoded = database.execute(query, [position]).fetchone()
                if self._checked and (
                    checksum != frame_checksum(position, fields, digest) or digest != image_digest(encoded)
                ):
                    raise _damaged(f"frame {position}")
                yield Frame(*fields), encoded

    def require_whole(self) -> None:
        """Check every image. Other methods check only those that they read."""
        for _ in self.read(range(len(self.index))):
            pass

    def frames(self) -> list[Frame]:
        return [Frame(*fields) for fields, _ in self._frame_rows()]

    def images(self, positions: Iterable[int] | Indices) -> Pixels:
        return np.stack([self.decoded(encoded) for _, encoded in self.read(positions)])

    def decoded(self, encoded: bytes) -> Pixels:
        """The frame at its rig's working size."""
        try:
            return decode(encoded, self.info.rig.working_size_px)
        except (OSError, SyntaxError) as error:
            raise InputError(f"An image in the session {self.path} is damaged. {IF_DAMAGED}") from error

    @property
    def _frame_columns(self) -> str:
        return f"{self._stored_columns}, {self._if_checked('image_digest', 'checksum')}"

    def _if_checked(self, *columns: str) -> str:
        """The columns that format 2 added, or zeros in their place."""
        return ", ".join(column if self._checked else "0" for column in columns)

    def _frame_rows(self) -> Iterator[tuple[Sequence[Any], int]]:
        """Each frame's fields, and its image's digest."""
        with self._reading() as database:
            for row in self._rows(database, "frames", self._frame_columns):
                position, fields, digest, checksum = row[0], row[1:-2], row[-2], row[-1]
                if self._checked and checksum != frame_checksum(position, fields, digest):
                    raise _damaged(f"frame {position}")
                yield fields, digest

    def _rows(self, database: sqlite3.Connection, table: str, columns: str) -> Iterator[tuple[Any, ...]]:
        """Yield each row with its position first. Damage to SQLite's pages can drop or repeat whole rows."""
        count = 0
        for row in database.execute(f"SELECT id, {columns} FROM {table} ORDER BY id"):
            if row[0] != count:
                raise _damaged(f"its list of {table}")
            count += 1
            yield row
        if count < self._least_rows[table]:
            raise _damaged(f"its list of {table}")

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
            # After an error in a job, a reading that it left open is closed by another thread.
            connection = sqlite3.connect(uri, timeout=BUSY_TIMEOUT_S, uri=True, check_same_thread=False)
            with closing(connection) as database:
                yield database
        # The errors that are not SQLite's come from a missing row, or a value of the wrong type.
        except (sqlite3.DatabaseError, ValidationError, TypeError, UnicodeError, struct.error) as error:
            cause = error if isinstance(error, sqlite3.DatabaseError) else "it is damaged"
            raise InputError(f"Cannot read the session {self.path}: {cause}. {IF_DAMAGED}") from error


def _damaged(part: str) -> sqlite3.DatabaseError:
    return sqlite3.DatabaseError(f"{part} is damaged")
