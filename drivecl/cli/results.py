"""A command's result: a JSON object, and what the terminal shows."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

# The exit statuses of a gate that did not pass. Those of errors are in `dispatch.py`.
WORSE, INCONCLUSIVE = 1, 4


class Result(NamedTuple):
    json: dict[str, Any]
    shown: list[RenderableType]
    exit_status: int = 0

    def with_file(self, key: str, path: Path | None) -> "Result":
        if path is None:
            return self
        line = Text(f"{key.replace('_', ' ').capitalize()}: {path}")
        return Result({**self.json, key: str(path)}, [*self.shown, line], self.exit_status)


def table(columns: Sequence[str], rows: Iterable[Sequence[object]] = (), text_columns: int = 1) -> Table:
    """The first `text_columns` align left, and the numbers after them right."""
    shown = Table(box=box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False, show_edge=False)
    for position, column in enumerate(columns):
        shown.add_column(
            Text(column), justify="left" if position < text_columns else "right", overflow="fold"
        )
    for row in rows:
        shown.add_row(*(Text(str(cell)) for cell in row))
    return shown
