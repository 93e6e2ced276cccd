"""Arrays that only save time. One that is missing, damaged or cannot be written is simply made again."""

import hashlib
import io
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

MAX_BYTES = 1 << 30

_CHECKSUM_BYTES = 32


class Cache:
    """Each entry is a NumPy archive, followed by its checksum."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, key: str) -> dict[str, NDArray[Any]] | None:
        path = self._folder / f"{key}.npz"
        try:
            content = path.read_bytes()
            archive = content[:-_CHECKSUM_BYTES]
            if content[-_CHECKSUM_BYTES:] != _checksum(key, archive):
                return None
            arrays = dict(np.load(io.BytesIO(archive)))
        except OSError, ValueError:
            return None
        with suppress(OSError):
            path.touch()
        return arrays

    def put(self, key: str, arrays: Mapping[str, Any]) -> None:
        staged, buffer = self._folder / f"{uuid4().hex}.npz", io.BytesIO()
        np.savez(buffer, **arrays)
        archive = buffer.getvalue()
        with suppress(OSError):
            self._folder.mkdir(exist_ok=True)
            try:
                staged.write_bytes(archive + _checksum(key, archive))
                staged.replace(self._folder / f"{key}.npz")
            finally:
                staged.unlink(missing_ok=True)

    def drop(self, key: str) -> None:
        with suppress(OSError):
            (self._folder / f"{key}.npz").unlink()

    def trim(self) -> None:
        """Delete the longest unused, down to `MAX_BYTES`."""
        total_bytes = 0
        with suppress(OSError):
            facts = {path: path.stat() for path in self._folder.glob("*.npz")}
            for path in sorted(facts, key=lambda path: -facts[path].st_mtime_ns):
                total_bytes += facts[path].st_size
                if total_bytes > MAX_BYTES:
                    path.unlink()


def _checksum(key: str, archive: bytes) -> bytes:
    return hashlib.sha256(key.encode() + archive).digest()
