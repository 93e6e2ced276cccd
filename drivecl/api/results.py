"""A command's result: a JSON object, and what the terminal shows."""

import io
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

# The exit statuses of a gate that did not pass. Those of errors are in `cli/dispatch.py`.
WORSE, INCONCLUSIVE = 1, 4

_NOTEBOOK_HTML = '<pre style="white-space: pre-wrap; line-height: 1.3">{code}</pre>'


@dataclass(frozen=True, repr=False)
class Result:
    """What a command gives. Each key of its `--json` object is an attribute, such as `result.verdict`."""

    json: dict[str, Any]
    shown: list[RenderableType]  # what the terminal and a notebook show
    exit_status: int = 0

    def to_dict(self) -> dict[str, Any]:
        """The same object as `--json` prints."""
        plain: dict[str, Any] = json.loads(json.dumps(self.json))
        return plain

    def with_file(self, key: str, path: Path | None) -> Result:
        if path is None:
            return self
        line = Text(f"{key.replace('_', ' ').capitalize()}: {path}")
        return Result({**self.json, key: str(path)}, [*self.shown, line], self.exit_status)

    def print_to(self, console: Console) -> None:
        for part in self.shown:
            console.print(part, soft_wrap=isinstance(part, Text))

    def __getattr__(self, key: str) -> Any:
        if key not in (keys := vars(self).get("json", ())):
            raise AttributeError(f"This result has no {key}. It has: {', '.join(keys)}.")
        return self.to_dict()[key]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.json]

    def __repr__(self) -> str:
        return self._recorded().export_text().rstrip()

    def _repr_html_(self) -> str:
        return self._recorded().export_html(inline_styles=True, code_format=_NOTEBOOK_HTML)

    def _recorded(self) -> Console:
        console = Console(file=io.StringIO(), record=True, highlight=False, width=120, force_jupyter=False)
        self.print_to(console)
        return console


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
