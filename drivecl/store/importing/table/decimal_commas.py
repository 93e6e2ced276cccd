"""Rows in which commas both separate the columns and mark the decimals, as in `a.jpg,-0,25,1`.

A program that prints numbers in a German or French system's format writes these.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import combinations, pairwise

from drivecl.errors import InputError
from drivecl.store.importing.table import names
from drivecl.store.importing.table.cells import Kind, kind, number

_WHOLE_PART = re.compile(r"[-+]?(0|[1-9]\d*)")
_FRACTION = re.compile(r"\d+([eE][-+]?\d+)?")
_LEADING_ZERO = re.compile(r"0\d+([eE].*)?")
_MAX_READINGS = 2000
_ADVICE = "Save the log with decimal points, or with ';' between columns"


def shows_decimal_commas(rows: Sequence[Sequence[str]]) -> bool:
    """No number has decimals of its own, and either the rows' lengths often vary or one begins with `-0,`."""
    numbers = [[cell for cell in row if kind(cell) == Kind.NUMBER] for row in rows]
    if any(re.search("[.,]", cell) for row in numbers for cell in row):
        return False
    lengths = Counter(len(row) for row in rows if all(row) and kind(row[-1]) != Kind.TEXT and len(row) > 1)
    unusual = lengths.total() - max(lengths.values(), default=0)
    return unusual >= max(2, len(rows) / 20) or any("-0" in row[:-1] for row in numbers)


def regrouped(
    cells: Sequence[str], width: int, limits: Sequence[tuple[float, float] | None], header: Sequence[str]
) -> list[str]:
    """The `width` cells that every possible reading agrees on. The others are empty.

    `limits` are given for a program that is known, which also never ends a fraction with a zero.
    """
    marks = [
        index
        for index, (whole, fraction) in enumerate(pairwise(cells))
        if _WHOLE_PART.fullmatch(whole)
        and _FRACTION.fullmatch(fraction)
        and not (limits and fraction[-1] == "0" and fraction.isdigit())
    ]
    if math.comb(len(marks), len(cells) - width) > _MAX_READINGS:
        raise InputError(f"its commas can be read in too many ways. {_ADVICE}")
    readings = []
    for chosen in combinations(marks, len(cells) - width):
        if all(later - earlier > 1 for earlier, later in pairwise(chosen)):
            reading = [
                f"{cell}.{cells[index + 1]}" if index in chosen else cell
                for index, cell in enumerate(cells)
                if index - 1 not in chosen
            ]
            if _is_possible(reading, limits):
                readings.append(reading)
    shown = ",".join(cell for cell in cells if kind(cell) == Kind.NUMBER)
    if not readings:
        raise InputError(f"{shown!r} cannot be read as the table's {width} columns. {_ADVICE}")
    columns = [sorted(set(column)) for column in zip(*readings, strict=True)]
    for name, values in zip(header, columns, strict=False):
        if len(values) > 1 and names.suggests(name, "steering"):
            raise InputError(f"{shown!r} gives a steering of {' or '.join(values)}. {_ADVICE}")
    return [values[0] if len(values) == 1 else "" for values in columns]


def _is_possible(reading: Sequence[str], limits: Sequence[tuple[float, float] | None]) -> bool:
    return not any(map(_LEADING_ZERO.fullmatch, reading)) and all(
        (value := number(cell)) is not None and limit[0] <= value <= limit[1]
        for cell, limit in zip(reading, limits, strict=False)
        if limit
    )
