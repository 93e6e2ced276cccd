"""The files to import from, on disk or in an archive."""

import io
import os
import stat
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from drivecl.errors import InputError

MAX_TEXT_BYTES = 1 << 30


class Tree(ABC):
    """Paths are relative to the root, which is "", and have "/" between their parts.

    Readers build them only from listed folders and bare file names, so nothing in a log leads out of a tree.
    """

    def __init__(self, root: Path) -> None:
        self.root = root

    @abstractmethod
    def files(self, folder: str) -> Iterator[str]:
        """Their bare names."""

    @abstractmethod
    def folders(self, folder: str) -> list[str]:
        """Their bare names."""

    @abstractmethod
    def size_bytes(self, path: str) -> int | None:
        """None if there is no such file."""

    @abstractmethod
    def open(self, path: str) -> IO[bytes]: ...

    def identity(self, folder: str) -> str:
        """The same for a folder and for every link to it."""
        return folder

    def shown(self, path: str) -> str:
        return str(self.root / path)

    def lines(self, path: str, max_chars: int) -> Iterator[str]:
        with self._text(path, MAX_TEXT_BYTES) as text:
            for number, line in enumerate(iter(lambda: text.readline(max_chars + 1), ""), start=1):
                if len(line) > max_chars:
                    raise InputError(
                        f"{self.shown(path)}, line {number}: it is longer than {max_chars:,} characters."
                    )
                yield line

    def text(self, path: str, max_bytes: int) -> str:
        """Empty if there is no such file."""
        if self.size_bytes(path) is None:
            return ""
        with self._text(path, max_bytes) as text:
            return text.read()

    def _text(self, path: str, max_bytes: int) -> IO[str]:
        if (self.size_bytes(path) or 0) > max_bytes:
            raise InputError(f"{self.shown(path)} is larger than the limit of {max_bytes >> 20:,} MiB.")
        # Only file names and numbers matter, so a folder name in another encoding does no harm.
        return io.TextIOWrapper(self.open(path), encoding="utf-8-sig", errors="replace")


class DiskTree(Tree):
    """With `folders_only`, the files that lie in the root itself are not part of the tree."""

    def __init__(self, root: Path, folders_only: bool = False) -> None:
        super().__init__(root)
        self._folders_only = folders_only
        self._prefix = f"{root}{os.sep}"  # pathlib would take a tenth of an import's time

    def files(self, folder: str) -> Iterator[str]:
        if folder or not self._folders_only:
            yield from (entry.name for entry in self._entries(folder) if entry.is_file())

    def folders(self, folder: str) -> list[str]:
        return [entry.name for entry in self._entries(folder) if entry.is_dir()]

    def size_bytes(self, path: str) -> int | None:
        if self._folders_only and "/" not in path:
            return None
        try:
            status = os.stat(self._prefix + path)  # noqa: PTH116
        except OSError, ValueError:  # a name that is too long, or holds a NUL, is no file's either
            return None
        return status.st_size if stat.S_ISREG(status.st_mode) else None

    def open(self, path: str) -> IO[bytes]:
        return open(self._prefix + path, "rb")  # noqa: PTH123

    def identity(self, folder: str) -> str:
        return str((self.root / folder).resolve())

    def _entries(self, folder: str) -> Iterator[os.DirEntry[str]]:
        if os.access(self.root / folder, os.R_OK):
            with os.scandir(self.root / folder) as entries:
                yield from entries
