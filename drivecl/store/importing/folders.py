"""A folder to import from, on disk or in a zip. A zip is read in place, never extracted."""

import io
import os
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import IO

from drivecl.errors import InputError

MAX_TEXT_BYTES = 1 << 30
MAX_ZIP_FILES = 1_000_000
MAX_ZIP_GROWTH = 100
_ANY_ZIP_MAY_HOLD_BYTES = 64 << 20
_MAX_ZIP_DEPTH = 16  # no recording is looked for that deep


class Folder(ABC):
    """Its files are known by their bare names, so no name in a log can lead out of it."""

    @abstractmethod
    def files(self) -> Iterator[str]: ...

    @abstractmethod
    def folders(self) -> dict[str, "Folder"]: ...

    @abstractmethod
    def size_bytes(self, name: str) -> int | None:
        """None if there is no such file."""

    @abstractmethod
    def open(self, name: str) -> IO[bytes]: ...

    def lines(self, name: str, max_chars: int) -> Iterator[str]:
        with self._text(name, MAX_TEXT_BYTES) as text:
            for number, line in enumerate(iter(lambda: text.readline(max_chars + 1), ""), start=1):
                if len(line) > max_chars:
                    raise InputError(f"{name}, line {number}: it is longer than {max_chars:,} characters.")
                yield line

    def text(self, name: str, max_bytes: int) -> str:
        """Empty if there is no such file."""
        if self.size_bytes(name) is None:
            return ""
        with self._text(name, max_bytes) as text:
            return text.read()

    def _text(self, name: str, max_bytes: int) -> IO[str]:
        if (self.size_bytes(name) or 0) > max_bytes:
            raise InputError(f"{name} is larger than the limit of {max_bytes >> 20:,} MiB.")
        # Only file names and numbers matter, so a folder name in another encoding does no harm.
        return io.TextIOWrapper(self.open(name), encoding="utf-8-sig", errors="replace")


class DiskFolder(Folder):
    def __init__(self, path: Path) -> None:
        self._path = path

    def __str__(self) -> str:
        return str(self._path)

    def files(self) -> Iterator[str]:
        with os.scandir(self._path) as entries:
            yield from (entry.name for entry in entries if entry.is_file())

    def folders(self) -> dict[str, Folder]:
        with os.scandir(self._path) as entries:
            return {
                entry.name: DiskFolder(Path(entry))
                for entry in entries
                if entry.is_dir() and os.access(entry, os.R_OK)
            }

    def size_bytes(self, name: str) -> int | None:
        path = self._path / name
        # Unlike Path.is_file, it also answers for a name that is too long to exist.
        return path.stat().st_size if os.path.isfile(path) else None  # noqa: PTH113

    def open(self, name: str) -> IO[bytes]:
        return (self._path / name).open("rb")


class _ZipFolder(Folder):
    def __init__(self, archive: zipfile.ZipFile, path: Path) -> None:
        self._archive, self._path = archive, path
        self._files: dict[str, zipfile.ZipInfo] = {}
        self._folders: dict[str, _ZipFolder] = {}

    def __str__(self) -> str:
        return str(self._path)

    def add(self, parts: tuple[str, ...], entry: zipfile.ZipInfo) -> None:
        folder = self
        for part in parts[:-1]:
            if part not in folder._folders:
                folder._folders[part] = _ZipFolder(self._archive, folder._path / part)
            folder = folder._folders[part]
        folder._files[parts[-1]] = entry

    def files(self) -> Iterator[str]:
        return iter(self._files)

    def folders(self) -> dict[str, Folder]:
        return dict(self._folders)

    def size_bytes(self, name: str) -> int | None:
        return self._files[name].file_size if name in self._files else None

    def open(self, name: str) -> IO[bytes]:
        return self._archive.open(self._files[name])


@contextmanager
def opened_zip(path: Path) -> Iterator[Folder]:
    try:
        with zipfile.ZipFile(path) as archive:
            entries = [entry for entry in archive.infolist() if not entry.filename.endswith(("/", "\\"))]
            _require_modest(path, entries)
            root = _ZipFolder(archive, path)
            for entry in entries:
                name = PureWindowsPath(entry.filename)  # which splits at both kinds of slash
                if name.anchor or ".." in name.parts:
                    raise InputError(f"{path} holds {entry.filename!r}, a path that leads out of the zip.")
                if 0 < len(name.parts) <= _MAX_ZIP_DEPTH:
                    root.add(name.parts, entry)
            yield root
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"Cannot read the zip {path}: {error}.") from error


def _require_modest(path: Path, entries: list[zipfile.ZipInfo]) -> None:
    if len(entries) > MAX_ZIP_FILES:
        raise InputError(f"{path} is past the limit of {MAX_ZIP_FILES:,} files. Unpack it first.")
    unpacked_bytes = sum(entry.file_size for entry in entries)
    if unpacked_bytes > max(_ANY_ZIP_MAY_HOLD_BYTES, MAX_ZIP_GROWTH * path.stat().st_size):
        raise InputError(
            f"{path} unpacks to {unpacked_bytes >> 20:,} MiB, "
            f"past the limit of {MAX_ZIP_GROWTH} times its size."
        )
    # zipfile unpacks the other methods without a bound, whatever size an entry claims.
    if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
        raise InputError(f"{path} is packed by another method than Deflate. Unpack it first.")
