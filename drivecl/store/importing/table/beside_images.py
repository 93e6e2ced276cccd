"""A table whose rows name image files."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from drivecl.store.importing.pictures import ImageFiles
from drivecl.store.importing.rows import Footage, Row
from drivecl.store.importing.table.cells import directory_and_name
from drivecl.store.importing.table.grid import Cells, Grid
from drivecl.store.importing.table.image_paths import ImagePaths
from drivecl.store.importing.trees import Tree

_NUMBERED = re.compile(r"(\D*)(\d{1,9})(\D*)")
_DENSE = 10  # numbers are at most this far apart on average, if they count the frames of a shuffled table


class BesideImages:
    """`views` gives each camera's column."""

    sorts_by_time = True

    def __init__(self, tree: Tree, table: str, grid: Grid, views: dict[str, int], folder: str | None) -> None:
        self.footage: Footage = ImageFiles(tree)
        self.description = grid.title(views["centre"])
        self._views, self._order = views, _Order()
        self._paths = ImagePaths(tree, table, self._references(grid), folder)
        self.any_found = self._paths.any_found

    def _references(self, grid: Grid) -> Iterator[str]:
        for _, cells in grid.rows(Counter()):
            if cells and cells[self._views["centre"]]:
                self._order.add(cells[self._views["centre"]])
                yield from (cells[index] for index in self._views.values())

    def placed(self, rows: Iterable[tuple[Row, Cells]], skipped: Counter[str]) -> Iterator[Row]:
        for row, cells in rows:
            images = {
                view: self._paths.path(cells[index]) for view, index in self._views.items() if cells[index]
            }
            if "centre" not in images:
                skipped["row without an image"] += 1
                continue
            directory, name = directory_and_name(cells[self._views["centre"]])
            numbered = _NUMBERED.fullmatch(name) if self._order.by_name else None
            yield row._replace(
                number=int(numbered[2]) if numbered else row.number,
                images=images,
                run=directory if self._order.folders_are_runs else None,
            )


class _Order:
    """What the images' names say about the order of the rows."""

    def __init__(self) -> None:
        self._patterns: set[tuple[str, ...]] = set()
        self._directories: set[str] = set()
        self._directory: str | None = None
        self._count = self._changes = self._falls = self._last = self._highest = 0
        self._lowest = 10**9

    def add(self, reference: str) -> None:
        directory, name = directory_and_name(reference)
        self._changes += directory != self._directory
        self._directory = directory
        self._directories.add(directory)
        found = _NUMBERED.fullmatch(name)
        if len(self._patterns) < 2:
            self._patterns.add((directory, found[1], found[3]) if found else ())
        if found:
            value = int(found[2])
            self._count, self._falls, self._last = self._count + 1, self._falls + (value < self._last), value
            self._lowest, self._highest = min(self._lowest, value), max(self._highest, value)

    @property
    def by_name(self) -> bool:
        """Whether the names differ only in a number that counts the frames."""
        one_series = len(self._patterns) == 1 and () not in self._patterns
        return one_series and (not self._falls or self._highest - self._lowest < _DENSE * self._count)

    @property
    def folders_are_runs(self) -> bool:
        """Whether each folder holds one run. The rows go back and forth between folders that are classes."""
        return self._changes == len(self._directories)
