"""A study's findings: its tables and curves, and their CSV."""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from drivecl.metrics.estimates import Estimate

Cell = Estimate | float | str | None


class Column(NamedTuple):
    key: str
    title: str
    form: str = ""  # a format for its numbers; a column without one is text


class Table(NamedTuple):
    title: str
    note: str
    columns: Sequence[Column]
    rows: Sequence[Mapping[str, Cell]]

    def cells(self, row: Mapping[str, Cell]) -> list[tuple[str, str]]:
        """Each cell's value, and its interval if it has one."""
        return [_worded(row.get(column.key), column.form) for column in self.columns]


class Curves(NamedTuple):
    """A chart: for each method, a measure at each place along an axis."""

    title: str
    x_label: str
    points: Mapping[str, Mapping[str, Estimate]]


@dataclass(frozen=True)
class Study:
    """Every row has a `method`, and an estimate under the `headline` key."""

    name: str
    method_note: str
    rows: list[dict[str, Cell]]
    tables: list[Table]
    curves: list[Curves]
    details: list[dict[str, Any]]  # one for each drive or trial
    differences: list[dict[str, Cell]]
    matrices: dict[str, Table] = field(default_factory=dict)  # by method
    headline: str = "pass_rate"
    unit: str = "drives"  # of the details


def _worded(cell: Cell, form: str) -> tuple[str, str]:
    if not isinstance(cell, Estimate):
        return "" if cell is None else format(cell, form), ""
    return format(cell.mean, form), "" if cell.low is None else f"{cell.low:{form}} to {cell.high:{form}}"


def csv_text(rows: Sequence[Mapping[str, Any]]) -> str:
    """An estimate takes three columns."""
    flat = []
    for row in rows:
        cells: dict[str, Any] = {}
        for key, cell in row.items():
            names = key, f"{key}_low", f"{key}_high"
            cells |= dict(zip(names, cell, strict=True)) if isinstance(cell, Estimate) else {key: cell}
        flat.append(cells)
    text = io.StringIO()
    writer = csv.DictWriter(text, dict.fromkeys(key for cells in flat for key in cells), lineterminator="\n")
    writer.writeheader()
    writer.writerows(flat)
    return text.getvalue()
