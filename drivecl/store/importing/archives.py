"""A zip or a tar file as a tree. No path in an archive is ever created on disk."""

import gzip
import posixpath
import tarfile
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO, NamedTuple, cast

from drivecl.errors import InputError
from drivecl.store.importing.trees import Tree

SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz")
MAX_FILES = 1_000_000
MAX_GROWTH = 100

_ANY_ARCHIVE_MAY_HOLD_BYTES = 64 << 20
_MAX_DEPTH = 16  # no recording is looked for that deep
_GZIP_START = b"\x1f\x8b"
_CHUNK_BYTES = 1 << 20


class _Member(NamedTuple):
    name: str
    size_bytes: int
    open: Callable[[], IO[bytes]] | None  # None for a folder, a link or a device


class _ArchiveTree(Tree):
    def __init__(self, root: Path, members: Iterable[_Member]) -> None:
        super().__init__(root)
        self._files: defaultdict[str, dict[str, _Member]] = defaultdict(dict)
        self._folders: defaultdict[str, set[str]] = defaultdict(set)
        unpacked_bytes, most_bytes = 0, _max_unpacked_bytes(root)
        for count, member in enumerate(members, start=1):
            if count > MAX_FILES:
                raise InputError(f"{root} is past the limit of {MAX_FILES:,} files. Unpack it first.")
            if (unpacked_bytes := unpacked_bytes + member.size_bytes) > most_bytes:
                raise _too_large(root)
            if member.open:
                self._add(member)

    def _add(self, member: _Member) -> None:
        path = PureWindowsPath(member.name)  # which splits at both kinds of slash
        if path.anchor or ".." in path.parts:
            raise InputError(f"{self.root} holds {member.name!r}, a path that leads out of the archive.")
        if 0 < len(path.parts) <= _MAX_DEPTH:
            folder = ""
            for part in path.parts[:-1]:
                self._folders[folder].add(part)
                folder = posixpath.join(folder, part)
            self._files[folder][path.name] = member

    def files(self, folder: str) -> Iterator[str]:
        return iter(self._files[folder])

    def folders(self, folder: str) -> list[str]:
        return list(self._folders[folder])

    def size_bytes(self, path: str) -> int | None:
        folder, name = posixpath.split(path)
        member = self._files[folder].get(name)
        return member.size_bytes if member else None

    def open(self, path: str) -> IO[bytes]:
        folder, name = posixpath.split(path)
        open_member = self._files[folder][name].open
        assert open_member
        return open_member()


def opened_archive(path: Path, scratch: Path) -> AbstractContextManager[Tree]:
    return _opened_zip(path) if path.suffix.lower() == ".zip" else _opened_tar(path, scratch)


@contextmanager
def _opened_zip(path: Path) -> Iterator[Tree]:
    try:
        with zipfile.ZipFile(path) as archive:
            entries = [entry for entry in archive.infolist() if not entry.filename.endswith(("/", "\\"))]
            # zipfile unpacks the other methods without a bound, whatever size an entry claims.
            if {entry.compress_type for entry in entries} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
                raise InputError(f"{path} is packed by another method than Deflate. Unpack it first.")
            members = (_Member(one.filename, one.file_size, partial(archive.open, one)) for one in entries)
            yield _ArchiveTree(path, members)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"Cannot read the zip {path}: {error}.") from error


@contextmanager
def _opened_tar(path: Path, scratch: Path) -> Iterator[Tree]:
    try:
        with tarfile.open(_seekable_tar(path, scratch), "r:") as archive:
            read = cast(Callable[[tarfile.TarInfo], IO[bytes]], archive.extractfile)
            members = (
                _Member(one.name, one.size, partial(read, one) if one.isfile() else None) for one in archive
            )
            yield _ArchiveTree(path, members)
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"Cannot read the archive {path}: {error}.") from error


def _seekable_tar(path: Path, scratch: Path) -> Path:
    """Gzip can only be read from its start, so a .tar.gz is first unpacked into one plain tar file."""
    with path.open("rb") as file:
        if file.read(len(_GZIP_START)) != _GZIP_START:  # some browsers unpack a download and keep its name
            return path
    most_bytes = _max_unpacked_bytes(path)
    with gzip.open(path) as packed, (scratch / "unpacked.tar").open("wb") as unpacked:
        while chunk := packed.read(_CHUNK_BYTES):
            if unpacked.tell() + len(chunk) > most_bytes:
                raise _too_large(path)
            unpacked.write(chunk)
    return scratch / "unpacked.tar"


def _max_unpacked_bytes(path: Path) -> int:
    return max(_ANY_ARCHIVE_MAY_HOLD_BYTES, MAX_GROWTH * path.stat().st_size)


def _too_large(path: Path) -> InputError:
    return InputError(f"{path} unpacks past the limit of {MAX_GROWTH} times its size.")
