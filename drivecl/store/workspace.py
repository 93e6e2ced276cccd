"""The workspace folder. Items are built in `staging/` and appear under their name only when whole."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from drivecl.errors import InputError
from drivecl.progress import notice
from drivecl.store.cache import Cache
from drivecl.store.model import Model, SessionNote
from drivecl.store.records import SessionInfo
from drivecl.store.session import Session, SessionWriter

DEFAULT_ROOT = Path("workspace")

_NAME = re.compile(r"\w(?:[\w.-]{0,58}\w)?")
_SESSION_SUFFIX = ".sqlite"


def _checked(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise InputError(
            f"{name!r} cannot be a name. Use up to 60 letters, digits or '_', with '-' or '.' inside."
        )
    return name


class Workspace:
    """Sessions and models share one set of names."""

    def __init__(self, root: Path) -> None:
        if root.exists() and not root.is_dir():
            raise InputError(f"The workspace {root} is a file. Give -w a folder.")
        self.root = root
        self.cache = Cache(root / "cache")
        self.data = root / "data"
        self.generators = root / "generators"
        self.reports = root / "reports"
        self.scenarios = root / "scenarios"
        self.studies = root / "studies"

    def session_names(self) -> list[str]:
        return sorted(
            path.stem for path in self.root.glob(f"sessions/*{_SESSION_SUFFIX}") if _NAME.fullmatch(path.stem)
        )

    def model_names(self) -> list[str]:
        return sorted(path.name for path in self.root.glob("models/*/") if _NAME.fullmatch(path.name))

    def is_session(self, name: str) -> bool:
        return self._session_path(name).exists()

    def is_model(self, name: str) -> bool:
        return self._model_path(name).exists()

    def session(self, name: str) -> Session:
        if not self.is_session(name):
            raise self._missing("session", name, self.session_names())
        return Session(self._session_path(name), name)

    def model(self, name: str) -> Model:
        if not self.is_model(name):
            raise self._missing("model", name, self.model_names())
        return Model(self._model_path(name))

    def contact_sheet(self, name: str) -> Path:
        return self.reports / f"{_checked(name)}-frames.png"

    def holds(self, session: Session) -> bool:
        return session.path.parent == self.root / "sessions"

    def find(self, note: SessionNote) -> Session | None:
        """The session that a lineage names, unless it was deleted or its name now means another."""
        session = self.session(note.name) if self.is_session(note.name) else None
        return session if session and session.info.uid == note.uid else None

    def require_item(self, name: str) -> None:
        if not (self.is_session(name) or self.is_model(name)):
            raise self._missing("session or model", name, self.session_names() + self.model_names())

    def require_free(self, name: str) -> None:
        if self.is_session(name) or self.is_model(name):
            raise InputError(
                f"{name!r} already exists in {self.root}. Choose another name, or remove it first."
            )

    @contextmanager
    def new_session(
        self, name: str, info: SessionInfo, *, keep_partial: bool = False
    ) -> Iterator[SessionWriter]:
        """With `keep_partial`, the session is in place from the start, and stays if it got any frames."""
        with self.staging(name) as folder:
            self.require_free(name)
            staged, final = folder / "session", self._session_path(name)
            final.parent.mkdir(exist_ok=True)
            writer = SessionWriter(staged, info)
            if keep_partial:
                writer.move_to(final)
            try:
                with writer:
                    yield writer
            except BaseException:
                if keep_partial and writer.frame_count:
                    notice(f"Kept {name}, marked as unfinished, with {writer.frame_count:,} images.")
                elif keep_partial:
                    final.unlink()
                raise
            if not keep_partial:
                staged.rename(final)

    @contextmanager
    def new_model(self, name: str) -> Iterator[tuple[Path, Path]]:
        """Yield the folder to fill, and a scratch folder that is discarded."""
        with self.staging(name) as scratch:
            self.require_free(name)
            folder, final = scratch / "model", self._model_path(name)
            folder.mkdir()
            yield folder, scratch
            for path in folder.iterdir():
                _sync(path)
            final.parent.mkdir(exist_ok=True)
            folder.rename(final)

    def remove(self, name: str) -> None:
        self.require_item(name)
        with self.staging(name) as folder:
            self.contact_sheet(name).unlink(missing_ok=True)
            if self.is_model(name):
                self._model_path(name).rename(folder / "model")
                return
            path = self._session_path(name)
            path.with_name(f"{path.name}-journal").unlink(missing_ok=True)
            path.unlink()

    @contextmanager
    def new_file(self, path: Path) -> Iterator[Path]:
        """Yield a path to write, which then replaces `path` in one step. Never for items."""
        with self.staging(f"{path.stem[:32]}.file", wait=True) as folder:
            yield folder / path.name
            _sync(folder / path.name)
            path.parent.mkdir(parents=True, exist_ok=True)
            (folder / path.name).replace(path)

    @contextmanager
    def staging(self, name: str, *, wait: bool = False) -> Iterator[Path]:
        """An empty folder, held by one process at a time. What a killed one left there is cleared."""
        folder = self.root / "staging" / f"{_checked(name)}.part"
        folder.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder.with_suffix(".lock"))
        try:
            lock.acquire(blocking=wait)
        except Timeout:
            raise InputError(f"Another drivecl command is writing {name!r}. Wait for it to end.") from None
        try:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            lock.release()

    def _session_path(self, name: str) -> Path:
        return self.root / "sessions" / f"{_checked(name)}{_SESSION_SUFFIX}"

    def _model_path(self, name: str) -> Path:
        return self.root / "models" / _checked(name)

    def _missing(self, kind: str, name: str, known: list[str]) -> InputError:
        return InputError(
            f"No {kind} is named {name!r} in {self.root}. It holds: {', '.join(known) or 'none'}."
        )


def _sync(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())
