"""A text file as a header and rows of equal width, however it was saved."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from drivecl.errors import InputError
from drivecl.store.importing.presets import UDACITY
from drivecl.store.importing.table import known, names
from drivecl.store.importing.table.cells import Kind, is_image, kind, number, separator_of, split
from drivecl.store.importing.table.decimal_commas import regrouped, shows_decimal_commas
from drivecl.store.importing.trees import Tree

MAX_LINE_CHARS = 20_000
INCOMPLETE, WITHOUT_IMAGE = "incomplete row", "row without an image"
NO_VALUE = ("nan", "none", "null", "na", "n/a")

_SAMPLE_LINES = 500
_LINES_TO_TELL_THE_SEPARATOR = 40

Cells = list[str]
Value = TypeVar("Value", bound=Hashable)


class NotALogError(InputError):
    """The file is no table of pictures and steering. A search through a folder passes over it."""


class Grid:
    """`header` has a name for each column, or is empty. `sample` is the first rows."""

    def __init__(self, tree: Tree, path: str) -> None:
        self._tree, self._path, self.shown = tree, path, tree.shown(path)
        try:
            lines = list(islice(tree.lines(path, MAX_LINE_CHARS), _SAMPLE_LINES))
        except InputError as error:
            raise NotALogError(str(error)) from None
        self._separator = separator_of(list(islice(filter(str.strip, lines), _LINES_TO_TELL_THE_SEPARATOR)))
        rows = [split(line, self._separator) for line in lines]
        self._names_images = any(is_image(cell) for row in rows for cell in row)
        data = [row for row in rows if self._is_data(row)]
        if not data:
            raise NotALogError(f"{self.shown} {_why_no_data(lines)}.")
        self.width = _commonest(len(_trimmed(row)) for row in data)
        usual = [row for row in data if len(_trimmed(row)) == self.width]
        self._first_line = self._first_row(rows, data[0] if self._names_images else _most_typical(usual))
        self._decimal_commas = self._separator == "," and shows_decimal_commas(data)
        self.header = self._header(rows[: self._first_line], usual[0]) or known.implied_header(usual[0])
        if self.header:
            self.width = len(self.header)
        elif self._decimal_commas:
            self.width = self._width_with_decimal_commas(data)
        self._least_width = min(self.width, _commonest(map(len, data)))
        self._udacity = known.has_udacity_columns(self.header)
        self.sample = [cells for _, cells in islice(self.rows(Counter()), _SAMPLE_LINES) if cells]
        if not self.sample:
            raise NotALogError(f"{self.shown} has no row with all of its {self.width} columns.")
        self.kinds = [_column_kind(column) for column in zip(*self.sample, strict=True)]

    def rows(self, skipped: Counter[str]) -> Iterator[tuple[int, Cells | None]]:
        """Each row of data with its line's number. A row that is cut short has no cells."""
        order = None
        recent: list[Cells] = []
        lines = islice(
            enumerate(self._tree.lines(self._path, MAX_LINE_CHARS), start=1), self._first_line, None
        )
        for line_number, line in lines:
            cells = split(line, self._separator)
            if not self._is_data(cells):
                if self.header and sum(map(names.suggests_anything, cells)) >= min(2, self.width):
                    order = self._new_order(cells, line_number)
                elif re.search(r"\w", line) and not line.startswith("```"):
                    skipped[WITHOUT_IMAGE] += 1
            elif len(cells) < self._least_width or (not line.endswith("\n") and _is_torn(cells, recent)):
                yield line_number, None
            else:
                recent = [*recent[-9:], cells]
                cells = self._fitted(cells, line_number)
                yield line_number, [cells[index] for index in order] if order else cells

    def title(self, index: int) -> str:
        """How a setting names the column."""
        name = self.header[index] if self.header else ""
        return name if name and self.header.count(name) == 1 else str(index + 1)

    def described(self, indices: Iterable[int]) -> str:
        def examples(index: int) -> str:
            values = list(dict.fromkeys(row[index][-30:] for row in self.sample if row[index]))
            return ", ".join(values[:: max(1, len(values) // 3)][:3]) or "empty"

        return "; ".join(f"{self.title(index)} ({examples(index)})" for index in islice(indices, 20))

    def _is_data(self, cells: Cells) -> bool:
        if self._names_images:
            return any(map(is_image, cells))
        return any(number(cell) is not None or cell.lower() in NO_VALUE for cell in cells)

    def _first_row(self, lines: list[Cells], row: Cells) -> int:
        """Where the unbroken rows around this one begin. A line such as `laps,3` may lie above the header."""
        first = lines.index(row)
        while first and self._is_data(lines[first - 1]):
            first -= 1
        return first

    def _new_order(self, cells: Cells, line_number: int) -> list[int] | None:
        """Read the header of a second, joined log, and give where it has the first log's columns."""
        own, first = ([name.lower() for name in header] for header in (_trimmed(cells), self.header))
        if sorted(own) == sorted(first):
            return [own.index(name) for name in first]
        if [names.suggests(name, "steering") for name in own] != [
            names.suggests(name, "steering") for name in first
        ]:
            raise InputError(f"{self.shown}, line {line_number}: a second header names other columns.")
        return None

    def _header(self, lines: list[Cells], row: Cells) -> Cells:
        """Of the lines above the data, the one that names the most columns. Titles and units name few."""
        fitting = [cells for line in lines if (cells := self._as_header(line, _trimmed(row)))]
        return max(fitting, key=lambda cells: sum(map(names.suggests_anything, cells)), default=[])

    def _as_header(self, line: Cells, row: Cells) -> Cells:
        header = _trimmed(line[1:] if line[:1] == ["#"] else line)
        if len(header) < min(2, len(row)) or 2 * header.count("") > len(header):
            return []
        if len(header) == len(row):
            return header
        images = [index for index, cell in enumerate(row) if is_image(cell)]
        if any(names.suggests(name, "steering") for index, name in enumerate(header) if index in images):
            return []
        if not any(map(names.suggests_anything, header)):
            return []
        if len(header) > len(row) or self._decimal_commas or known.has_udacity_columns(header):
            return header
        # One more number than names could be in any column.
        extra = row[len(header) :]
        return [] if Kind.NUMBER in map(kind, extra) else header + [""] * len(extra)

    def _width_with_decimal_commas(self, data: list[Cells]) -> int:
        """Without a header, only a single number can be told from its halves."""
        numbers = max(sum(kind(cell) == Kind.NUMBER for cell in row) for row in data)
        if numbers > 2:
            raise InputError(
                f"{self.shown} seems to use commas both between columns and for decimals. "
                "Give it a header, or save it with decimal points."
            )
        return max(len(_trimmed(row)) for row in data) - 1

    def _fitted(self, cells: Cells, line_number: int) -> Cells:
        if not any(cells[self.width :]):
            return (cells + [""] * self.width)[: self.width]
        cells = _trimmed(cells)
        has_points = any("." in cell for cell in cells if kind(cell) == Kind.NUMBER)
        if all(kind(cell) != Kind.NUMBER for cell in cells[self.width :]) and not self._decimal_commas:
            return cells[: self.width]
        try:
            if self._separator == "," and not has_points and (self._decimal_commas or self._udacity):
                limits = [UDACITY.limits.get(name.lower()) for name in self.header] if self._udacity else []
                return regrouped(cells, self.width, limits, self.header)
            if not self._udacity:
                raise InputError(f"it has {len(cells)} columns, where the table has {self.width}")
        except InputError as error:
            raise InputError(f"{self.shown}, line {line_number}: {error}.") from None
        return cells[: self.width]


def _is_torn(last: Cells, recent: Sequence[Cells]) -> bool:
    """Many logs end without a newline, so only its form shows that the last line was cut short."""

    def form(cell: str) -> tuple[Kind, int, int]:
        return kind(cell), cell.count(":"), len(cell.replace(",", ".").partition(".")[2])

    forms = {form(row[-1]) for row in recent}
    if len(forms) != 1:
        return False
    (usual_kind, colons, decimals), (own_kind, own_colons, own_decimals) = forms.pop(), form(last[-1])
    if usual_kind == Kind.TIME:
        return own_kind != Kind.TIME or own_colons < colons
    # A logger that pads its numbers with zeros always writes as many decimals.
    padded = any(row[-1].endswith("0") for row in recent) and decimals > 1
    return usual_kind == Kind.NUMBER and padded and own_decimals < decimals


def _why_no_data(lines: Sequence[str]) -> str:
    text = "".join(lines)
    if not text.strip():
        return "is empty"
    if text.count("\0") > len(text) / 3:
        return "seems to be in UTF-16. Save it as UTF-8"
    if "\0" in text:
        return "is no text file"
    return f"has no row with an image's name or a number. It begins {text.strip().splitlines()[0][:80]!r}"


def _column_kind(cells: Iterable[str]) -> Kind:
    """A column with a few spoilt cells is still one of numbers."""
    counts = Counter(kind(cell) for cell in cells if cell.lower() not in ("", *NO_VALUE))
    return max(Kind, key=lambda one: counts[one])


def _most_typical(rows: list[Cells]) -> Cells:
    """The first row that has its numbers in the usual columns."""
    forms = [tuple(kind(cell) == Kind.NUMBER for cell in row) for row in rows]
    return rows[forms.index(_commonest(forms))]


def _commonest[Value: Hashable](values: Iterable[Value]) -> Value:
    return Counter(values).most_common(1)[0][0]


def _trimmed(cells: Cells) -> Cells:
    """Drop the empty cells that a spreadsheet leaves at the end of a row."""
    end = len(cells)
    while end and not cells[end - 1]:
        end -= 1
    return cells[:end]
