"""Run one command, print its result, and give a status that scripts can trust."""

import json
import os
from collections.abc import Callable, Iterator, Sequence

import typer
from rich.console import Console

from drivecl.api.failures import explained
from drivecl.api.results import Result
from drivecl.cli.commands import MANY_VALUED_OPTIONS, app
from drivecl.errors import DriveclError, InputError
from drivecl.runtime.ctrl_c import INTERRUPTED
from drivecl.runtime.progress import notice

BAD_INPUT, FAILURE = 2, 3


def run(arguments: Sequence[str], interrupted: Callable[[], bool] = lambda: False) -> int:
    try:
        result = _result(arguments, interrupted)
        return _printed(result, as_json="--json" in arguments)
    except SystemExit:  # at a closed pipe, rich and Typer exit with 1, which would read as a regression
        return FAILURE


def _printed(result: Result, *, as_json: bool) -> int:
    try:
        if as_json and result.json:
            print(json.dumps(result.json, indent=1, allow_nan=False), flush=True)
        else:
            result.print_to(Console(highlight=False))
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # otherwise Python's flush at exit fails too
        notice(f"Error: The result could not be printed: {error.strerror}.", style="red")
        return FAILURE
    return result.exit_status


def _result(arguments: Sequence[str], interrupted: Callable[[], bool]) -> Result:
    try:
        words = list(_one_value_per_option(arguments)) or ["--help"]
        with explained():
            result = app(words, prog_name="drivecl", standalone_mode=False)
        if result == INTERRUPTED:
            raise typer.Abort
    except Exception as error:
        if os.environ.get("DRIVECL_TRACEBACK"):
            raise
        # Libraries turn a Ctrl-C that lands in them into errors of all kinds.
        message, status = _explained(typer.Abort() if interrupted() else error)
        notice(f"Error: {message}", style="red")
        return Result({"error": message}, [], status)
    return result if isinstance(result, Result) else Result({}, [], result)  # Typer has shown --help


def _explained(error: Exception) -> tuple[str, int]:
    match error:
        case typer.Abort():
            return "Interrupted.", INTERRUPTED
        case typer.TyperException():
            return f"{error.format_message().rstrip('.')}. See --help.", BAD_INPUT
        case DriveclError():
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
