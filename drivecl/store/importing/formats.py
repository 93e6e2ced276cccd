"""Find the recording at a path, and tell its format."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from drivecl.errors import InputError
from drivecl.store.importing import donkey, sully_chen, udacity
from drivecl.store.importing.folders import DiskFolder, Folder, opened_zip
from drivecl.store.importing.rows import Row

MAX_LINE_CHARS = 20_000

_SEARCH_DEPTH = 5
_LINES_TO_TELL_BY = 100
_NOT_SEARCHED = ("img", "images", "__macosx")


class Format(NamedTuple):
    name: str
    steering_unit: str
    crop_shares: tuple[float, float]  # of the picture's height: at the top, and at the bottom
    nominal_row_s: float  # for rows without a time
    image_folder: str  # if there is none of this name, the images lie beside the log


UDACITY = Format("Udacity", "Udacity units (-1..1)", (60 / 160, 25 / 160), 1 / 15, "img")
DONKEYCAR = Format("Donkeycar", "Donkeycar units (-1..1)", (40 / 120, 0), 1 / 20, "images")
SULLY_CHEN = Format("Sully Chen", "steering-wheel degrees", (106 / 256, 0), 1 / 20, "data")


class Recording(NamedTuple):
    format: Format
    folder: Folder
    log: str  # for a tub, its manifest or meta.json, even if that is lost

    def rows(self, skipped: Counter[str], accept_lost_deletions: bool) -> Iterator[Row]:
        if self.format == DONKEYCAR:
            read_tub = donkey.read_v2 if self.log == donkey.MANIFEST else donkey.read_v1
            return read_tub(self.folder, skipped, accept_lost_deletions)
        read_log = udacity.read_rows if self.format == UDACITY else sully_chen.read_rows
        return read_log(self.folder.lines(self.log, MAX_LINE_CHARS), self.log, skipped)

    def images(self) -> Folder:
        folders = {name.lower(): folder for name, folder in self.folder.folders().items()}
        return folders.get(self.format.image_folder, self.folder)


@contextmanager
def opened_recording(path: Path) -> Iterator[Recording]:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if path.is_dir():
        yield _only_recording(DiskFolder(path))
    elif not path.is_file():
        raise InputError(f"{path} is neither a folder nor a file.")
    elif path.suffix.lower() == ".zip":
        with opened_zip(path) as folder:
            yield _only_recording(folder)
    else:
        yield _named_log(DiskFolder(path.parent), path.name)


def _named_log(folder: Folder, name: str) -> Recording:
    if log := name if name in (donkey.MANIFEST, donkey.META) else _tub_log(name):
        return Recording(DONKEYCAR, folder, log)
    # A Udacity log that was cut down to an image and its steering has rows like Sully Chen's.
    may_be_sully_chen = Path(name.lower()).stem == "data" or name.lower().endswith(".txt")
    return Recording(
        SULLY_CHEN if may_be_sully_chen and _is_sully_chen(folder, name) else UDACITY, folder, name
    )


def _tub_log(name: str) -> str | None:
    if donkey.CATALOG.fullmatch(name):
        return donkey.MANIFEST
    return donkey.META if donkey.RECORD.fullmatch(name) else None


def _is_sully_chen(folder: Folder, name: str) -> bool:
    return sully_chen.looks_like(islice(folder.lines(name, MAX_LINE_CHARS), _LINES_TO_TELL_BY))


def _only_recording(root: Folder) -> Recording:
    found = list(_recordings(root, _SEARCH_DEPTH))
    if not found:
        raise InputError(
            f"{root} holds no driving_log.csv, Donkeycar tub or Sully Chen data.txt. "
            "If the log has another name, give the log's own path."
        )
    if len(found) > 1:
        first, second, *_ = sorted(f"{one.folder}/{one.log}" for one in found)
        raise InputError(
            f"{root} holds {len(found)} logs, such as {first} and {second}. Import one at a time."
        )
    return found[0]


def _recordings(folder: Folder, depth: int) -> Iterator[Recording]:
    """The folder's own, or if it has none, those of the folders in it."""
    logs = {}
    for name in folder.files():
        if log := _tub_log(name):
            logs[log] = DONKEYCAR
        elif name.lower() == "driving_log.csv":
            logs[name] = UDACITY
        elif name.lower() in ("data.txt", "data.csv") and _is_sully_chen(folder, name):
            logs[name] = SULLY_CHEN
    yield from (Recording(kind, folder, log) for log, kind in logs.items())
    if depth and not logs:
        for name, inner in folder.folders().items():
            if name.lower() not in _NOT_SEARCHED:
                yield from _recordings(inner, depth - 1)
