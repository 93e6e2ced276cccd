"""Make the project's `.venv`, with the standard library alone."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")


def install(requirement: str) -> None:
    """Install `.` or `.[extra]` in editable mode, unless that was done since pyproject.toml last changed."""
    if sys.version_info < (3, 14):
        sys.exit(f"drivecl needs Python 3.14 or newer, and this is {sys.version.split()[0]}.")
    digest = hashlib.sha256(f"{ROOT}{requirement}".encode() + (ROOT / "pyproject.toml").read_bytes())
    stamp = VENV / f"installed-{digest.hexdigest()[:16]}"
    if stamp.exists():
        return
    print(f"Installing drivecl into {VENV}. The first time takes a few minutes.", file=sys.stderr)
    for command in (
        [sys.executable, "-m", "venv", str(VENV)],
        [str(PROGRAMS / "python"), "-m", "pip", "install", "--quiet", "--editable", requirement],
    ):
        if subprocess.run(command, cwd=ROOT, stdout=sys.stderr).returncode:
            sys.exit("drivecl could not be installed. The reason is above.")
    stamp.touch()
