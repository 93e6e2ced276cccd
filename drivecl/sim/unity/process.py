"""A Unity build as a child process.

The stock launcher mangles paths that hold `.app`, `.exe` or brackets, and lets the player write to stdout.
"""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from drivecl.errors import InputError
from drivecl.runtime.paths import expanded
from drivecl.sim.unity.link import PlayerError

_QUIT_GRACE_S = 3.0


def find_executable(build: str) -> Path:
    path = expanded(build).absolute()
    programs = list(path.glob("Contents/MacOS/*")) if path.suffix == ".app" else [path]
    if len(programs) == 1 and programs[0].is_file():
        return programs[0]
    raise InputError(
        f"{path} {'is a folder, not a build' if path.exists() else 'does not exist'}. "
        "Set sim.executable to a build's drivecl.x86_64, drivecl.exe or drivecl.app."
    )


class PlayerProcess:
    def __init__(self, executable: Path, arguments: Sequence[str]) -> None:
        with tempfile.NamedTemporaryFile(prefix="drivecl-unity-", suffix=".log", delete=False) as log:
            self.log = Path(log.name)
            try:
                self._process = subprocess.Popen(
                    [executable, *arguments, "-logFile", "-"],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    # gRPC would send even loopback calls through the user's HTTP proxy.
                    env={**os.environ, "no_grpc_proxy": "localhost"},
                    start_new_session=True,
                )
            except OSError as error:
                log.close()
                self.log.unlink()
                raise InputError(
                    f"Cannot run {executable}: {error.strerror}. "
                    "It must be a build for this system, with permission to execute."
                ) from error

    def check_alive(self) -> None:
        status = self._process.poll()
        if status is not None:
            ending = f"exited with status {status}" if status >= 0 else f"died of signal {-status}"
            raise PlayerError(f"The Unity player {ending}.")

    def end(self, *, failed: bool) -> None:
        """End the player and whatever it started. A failed one gets no time to quit, and keeps its log."""
        try:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(0 if failed else _QUIT_GRACE_S)
        finally:
            if sys.platform == "win32":
                self._process.kill()
            else:
                with suppress(ProcessLookupError, PermissionError):  # the second is macOS's word for gone
                    os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
        if not failed:
            with suppress(PermissionError):  # on Windows, Unity's crash handler may still hold it
                self.log.unlink()
