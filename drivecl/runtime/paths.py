"""Paths and hosts as users type and read them."""

import os
from pathlib import Path

HOST = r"[\w-]{1,63}(\.[\w-]{1,63}){0,20}|[0-9a-fA-F.]*:[0-9a-fA-F:.]*(%\w+)?"  # a name, IPv4 or IPv6


def expanded(path: str | Path) -> Path:
    """Windows shells leave `~` undone. Unlike Path.expanduser, this takes `~nobody` for a plain name."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def printable(text: str) -> str:
    """A file's name may hold bytes that are no UTF-8."""
    return text.encode(errors="replace").decode()
