"""A Unity build as a child process.

The stock launcher mangles paths that hold `.app`, `.exe` or brackets, and lets the player write to stdout.
"""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from drivecl.errors import InputError
from drivecl.runtime.children import Child
from drivecl.runtime.paths import expanded
from drivecl.sim.unity.link import PlayerError

_GRPC_LIBRARY = "libgrpc_csharp_ext.x64.so"
# The folders of a Linux build's data in which ML-Agents' Grpc.Core.dll looks for that library.
_GRPC_FOLDERS = ("Managed", "Managed/runtimes/linux/native", "Plugins", "Plugins/x86_64", "Plugins/x86")


def find_executable(build: str) -> Path:
    path = expanded(build).absolute()
    programs = list(path.glob("Contents/MacOS/*")) if path.suffix == ".app" else [path]
    if len(programs) == 1 and programs[0].is_file():
        return programs[0]
    raise InputError(
        f"{path} {'is a folder, not a build' if path.exists() else 'does not exist'}. "
        "Set sim.executable to a build's drivecl.x86_64, drivecl.exe or drivecl.app."
    )


def grpc_library_advice(executable: Path) -> str | None:
    """How to mend a Linux build whose gRPC library is where its player does not look, or else None."""
    data = executable.with_name(f"{executable.stem}_Data")
    misplaced = data / "Plugins/AnyCPU" / _GRPC_LIBRARY
    if not misplaced.is_file() or any((data / folder / _GRPC_LIBRARY).is_file() for folder in _GRPC_FOLDERS):
        return None
    return (
        "This build has its gRPC library where ML-Agents does not look. Rebuild it from the drivecl menu, "
        f"or run: {shlex.join(['cp', str(misplaced), str(data / 'Managed')])}"
    )


def _player_environment() -> dict[str, str]:
    """The player dials localhost, and gRPC would send even that through the user's HTTP proxy.

    ML-Agents' gRPC 1.10 reads only `no_proxy`. Later versions prefer `no_grpc_proxy` if it is set.
    """
    exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    environment = dict(os.environ)
    for name in ("no_proxy", "NO_PROXY", "no_grpc_proxy"):
        hosts = os.environ.get(name) or exempt
        environment[name] = f"{hosts},localhost" if hosts else "localhost"
    return environment


class PlayerProcess(Child):
    def __init__(self, executable: Path, arguments: Sequence[str]) -> None:
        try:
            super().__init__([executable, *arguments, "-logFile", "-"], "unity", env=_player_environment())
        except OSError as error:
            raise InputError(
                f"Cannot run {executable}: {error.strerror}. "
                "It must be a build for this system, with permission to execute."
            ) from error

    def check_alive(self) -> None:
        if self.ending:
            raise PlayerError(f"The Unity player {self.ending}.")
