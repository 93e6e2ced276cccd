"""A simulator's program as a child process, which writes to a log and leaves nothing running."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

_QUIT_GRACE_S = 3.0


class Child:
    def __init__(self, command: Sequence[str | Path], title: str, **options: Any) -> None:
        """`title` goes into the log's name, and `options` to `Popen`."""
        with tempfile.NamedTemporaryFile(prefix=f"drivecl-{title}-", suffix=".log", delete=False) as log:
            self.log = Path(log.name)
            streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            try:
                self.process = subprocess.Popen(command, start_new_session=True, **streams | options)
            except OSError:
                log.close()
                self.log.unlink()
                raise

    @property
    def ending(self) -> str | None:
        """How it has ended, if it has."""
        if (status := self.process.poll()) is None:
            return None
        return f"exited with status {status}" if status >= 0 else f"died of signal {-status}"

    def kill(self) -> None:
        """Whatever it has started goes with it."""
        if sys.platform == "win32":
            self.process.kill()
        else:
            with suppress(ProcessLookupError, PermissionError):  # the second is macOS's word for gone
                os.killpg(self.process.pid, signal.SIGKILL)

    def end(self, *, at_once: bool, keep_log: bool) -> None:
        try:
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(0 if at_once else _QUIT_GRACE_S)
        finally:
            self.kill()
            self.process.wait()
        if not keep_log:
            with suppress(PermissionError):  # on Windows, a crash handler may still hold it
                self.log.unlink()
