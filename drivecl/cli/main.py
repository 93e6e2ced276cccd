"""The entry point: run one command, print its result, and exit with a status that scripts can trust."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from typing import NoReturn

import typer
from rich.console import Console
from rich.text import Text

from drivecl.allocator import keep_freed_memory
from drivecl.cli.commands import MANY_VALUED_OPTIONS, app
from drivecl.cli.results import Result
from drivecl.errors import DriveclError, InputError
from drivecl.progress import notice

BAD_INPUT, FAILURE, INTERRUPTED = 2, 3, 130


def main() -> NoReturn:
    keep_freed_memory()
    sys.exit(run(sys.argv[1:]))


def run(arguments: Sequence[str]) -> int:
    try:
        result = app(
            list(_one_value_per_option(arguments)) or ["--help"], prog_name="drivecl", standalone_mode=False
        )
    except Exception as error:
        if os.environ.get("DRIVECL_TRACEBACK"):
            raise
        message, status = _explained(error)
        notice(f"Error: {message}", style="red")
        result = Result({"error": message}, [], status)
    if not isinstance(result, Result):
        # Typer has handled --help or Ctrl-C itself, and returns the status.
        return int(result)
    if "--json" in arguments:
        print(json.dumps(result.json, indent=1, allow_nan=False))
    else:
        console = Console(highlight=False)
        for part in result.shown:
            console.print(part, soft_wrap=isinstance(part, Text))
    return result.exit_status


def _explained(error: Exception) -> tuple[str, int]:
    if isinstance(error, typer.Abort):
        return "Interrupted.", INTERRUPTED
    if isinstance(error, typer.TyperException):
        return f"{error.format_message()} See --help.", BAD_INPUT
    if isinstance(error, DriveclError | OSError):
        return str(error), BAD_INPUT if isinstance(error, InputError) else FAILURE
    return f"{type(error).__name__}: {error}\nSet DRIVECL_TRACEBACK=1 to see where.", FAILURE


def _one_value_per_option(arguments: Sequence[str]) -> Iterator[str]:
    """Spell `--on a b` as `--on a --on b`, which is the form that Typer reads."""
    option, values = None, 0
    for word in arguments:
        if word.startswith("-") or "=" in word:
            option, values = (word if word in MANY_VALUED_OPTIONS else None), 0
        elif option:
            if values:
                yield option
            values += 1
        yield word
