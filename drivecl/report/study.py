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
    conclusion: str
    matrices: dict[str, Table] = field(default_factory=dict)  # by method
    headline: str = "pass_rate"
    unit: str = "drives"  # of the details
    figures: dict[str, Any] = field(default_factory=dict)  # further keys of its JSON


def conclusion(champion: str, measure: str, differences: Sequence[Mapping[str, Cell]], key: str) -> str:
    """What the intervals show of one method minus each other, on a measure where more is better."""
    rivals: dict[str, list[str]] = {}
    for row in differences:
        difference = row[key]
        assert isinstance(difference, Estimate)
        _, low, high = difference
        if low is None or high is None or low <= 0 <= high:
            standing = "cannot be told apart from"
        else:
            standing = "is ahead of" if low > 0 else "is behind"
        rivals.setdefault(standing, []).append(str(row["method"]))
    if not rivals:
        return f"No conclusion: that needs {champion} and another method."
    findings = "; it ".join(f"{standing} {', '.join(methods)}" for standing, methods in rivals.items())
    advice = " More seeds may tell them apart." * ("cannot be told apart from" in rivals)
    return f"On {measure}, {champion} {findings}.{advice}"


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
