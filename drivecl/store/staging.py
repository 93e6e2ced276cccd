"""Where things are built before they get their names. A lock lets one process at a time build each."""

import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from drivecl.errors import InputError
from drivecl.runtime.progress import notice
from drivecl.store.checks import NewerFormatError

_PATIENCE_S = 1.0  # another command may hold a lock for only a moment
_POLL_S = 0.05


class Staging:
    def __init__(self, root: Path) -> None:
        self.root = root

    @contextmanager
    def lock(self, name: str, *, wait: bool = False) -> Iterator[None]:
        """The system frees a killed process's locks."""
        self.root.mkdir(parents=True, exist_ok=True)
        deadline_s = time.monotonic() + _PATIENCE_S
        while True:
            with self._if_free(name) as held:
                if held:
                    yield
                    return
            if not wait and time.monotonic() > deadline_s:
                raise InputError(f"Another drivecl command is writing {name!r}. Wait for it to end.")
            time.sleep(_POLL_S)

    @contextmanager
    def _if_free(self, name: str) -> Iterator[bool]:
        """A lock's file is deleted after use. The guard keeps another process from opening it just then."""
        path, guard = self.root / f"{name}.lock", FileLock(self.root / "guard", poll_interval=_POLL_S / 10)
        lock = FileLock(path)
        try:
            with guard, suppress(Timeout):
                lock.acquire(blocking=False)
            yield lock.is_locked
        finally:
            if lock.is_locked:
                with guard:
                    lock.release()
                    path.unlink(missing_ok=True)

    @contextmanager
    def place(self, name: str, *, wait: bool = False) -> Iterator[Path]:
        """A free path for a folder, which is deleted afterwards. It takes no space, even on a full disk."""
        path = self.root / f"{name}.part"
        with self.lock(name, wait=wait):
            try:
                shutil.rmtree(path, ignore_errors=True)
                self._clear_abandoned()
                yield path
            finally:
                shutil.rmtree(path, ignore_errors=True)

    @contextmanager
    def folder(self, name: str, *, wait: bool = False) -> Iterator[Path]:
        with self.place(name, wait=wait) as path:
            path.mkdir()
            yield path

    def write(self, path: Path, content: bytes) -> None:
        """Replace the file in one step. Sessions and models must not be written so, since it overwrites."""
        with self._folder_for(path) as folder:
            _publish(content, folder, path)

    def made_once[Content](
        self, path: Path, read: Callable[[Path], Content], make: Callable[[], bytes]
    ) -> Content:
        """Read a file that can be made again. If it is missing or damaged, it is made first."""
        with _unless_missing_or_damaged():
            return read(path)
        with self._folder_for(path) as folder:
            with _unless_missing_or_damaged():
                return read(path)  # another process has made it meanwhile
            if path.exists():
                notice(f"{path} is damaged, so it is made again.", style="yellow")
            _publish(make(), folder, path)
        return read(path)

    def _folder_for(self, path: Path) -> AbstractContextManager[Path]:
        return self.folder(f"{path.stem[:32]}.file", wait=True)

    def _clear_abandoned(self) -> None:
        """A killed import can leave gigabytes."""
        for path in self.root.glob("*.part"):
            with suppress(OSError), self._if_free(path.stem) as held:
                if held:
                    shutil.rmtree(path)


@contextmanager
def _unless_missing_or_damaged() -> Iterator[None]:
    try:
        yield
    except NewerFormatError:
        raise
    except FileNotFoundError, ValueError:
        pass


def write_whole(path: Path, content: bytes) -> None:
    """For a file outside the workspace, which may be on another disk than its staging folder."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".drivecl-") as folder:
        _publish(content, Path(folder), path)


def _publish(content: bytes, folder: Path, path: Path) -> None:
    staged = folder / "file"
    staged.write_bytes(content)
    sync(staged)
    path.parent.mkdir(parents=True, exist_ok=True)
    staged.replace(path)


def sync(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())
