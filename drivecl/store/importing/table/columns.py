"""Which of a table's columns holds what. Where it could be one of two, the user is asked."""

from collections import Counter
from collections.abc import Collection
from itertools import pairwise

from drivecl.errors import InputError
from drivecl.store.importing.settings import NO_COLUMN, ColumnSettings
from drivecl.store.importing.table import known, names
from drivecl.store.importing.table.cells import Kind, directory_and_name, number
from drivecl.store.importing.table.grid import Grid, NotALogError

_ROWS_THAT_SHOW_A_COUNTER = 8


class Columns:
    """Columns are known by their index."""

    def __init__(self, grid: Grid, settings: ColumnSettings) -> None:
        self._grid, self._settings = grid, settings
        self.numbers = self.of_kind(Kind.NUMBER)

    def of_kind(self, *kinds: Kind) -> list[int]:
        return [index for index, kind in enumerate(self._grid.kinds) if kind in kinds]

    def named(self, role: str, among: Collection[int]) -> list[int]:
        header = self._grid.header
        return [index for index in among if header and names.suggests(header[index], role)]

    def given(self, role: str) -> list[int] | None:
        """The column that a setting names, as a list that is empty for `none`. None if it is not set."""
        grid, wanted = self._grid, getattr(self._settings, role, None)
        if wanted is None:
            return None
        found = [index for index, name in enumerate(grid.header) if name.lower() == wanted.strip().lower()]
        if not found and wanted in map(str, range(1, grid.width + 1)):
            found = [int(wanted) - 1]
        if len(found) == 1 or (wanted == NO_COLUMN and role not in ("image", "steering")):
            return found
        raise NotALogError(
            f"columns.{role}={wanted} is not one column of {grid.shown}, which has: "
            f"{grid.described(range(grid.width))}."
        )

    def optional(self, role: str) -> int | None:
        """Find a column that a table may lack. Of several, `speed` wins over `wheel_speed`."""
        if (found := self.given(role)) is None:
            among = self.of_kind(Kind.NUMBER, Kind.TEXT) if role in ("reverse", "mode") else self.numbers
            found = sorted(self.named(role, among), key=lambda index: len(self._grid.header[index]))
        return found[0] if found else None

    def views(self) -> dict[str, int]:
        """The columns of image names, by camera."""
        grid, images = self._grid, self.of_kind(Kind.IMAGE)
        # Some logs name each image twice, with and without its folder.
        images = [one for one in images if not any(self._repeats(one, other) for other in images)]
        sides = {view: found[0] for view in ("left", "right") if (found := self._showing(view, images))}
        centres = self.given("image") or (images if len(images) == 1 else self._showing("centre", images))
        if len(centres) != 1:
            raise InputError(
                f"{grid.shown} has several columns of images: {grid.described(images)}. "
                "Say which is the front camera's with columns.image=."
            )
        return {"centre": centres[0], **({} if centres[0] in sides.values() else sides)}

    def _repeats(self, index: int, other: int) -> bool:
        """Whether the other column holds the same names, with more of their path or else further left."""
        return all(
            row[other].endswith(row[index]) and (len(row[other]), -other) > (len(row[index]), -index)
            for row in self._grid.sample
        )

    def _showing(self, view: str, images: list[int]) -> list[int]:
        first = self._grid.sample[0]
        by_file = [index for index in images if names.suggests(directory_and_name(first[index])[1], view)]
        return self.named(view, images) or by_file

    def camera_column(self) -> int | None:
        """The column that names each row's camera, where several cameras take turns in one table."""
        for index in self.of_kind(Kind.TEXT, Kind.IMAGE):
            cells = {row[index] for row in self._grid.sample}
            views = {known.udacity_view(cell) or cell.lower().removesuffix("_camera") for cell in cells}
            is_camera = all(known.udacity_view(cell) or cell.endswith("_camera") for cell in cells)
            if (is_camera or self._grid.title(index).lower() == "camera") and {"center"} < views:
                return index
        return None

    def counters(self) -> list[int]:
        """The columns that count up: frames, rows or time."""
        return [index for index in self.numbers if self._counts_up(index)]

    def _counts_up(self, index: int) -> bool:
        values = [value for row in self._grid.sample if (value := number(row[index])) is not None]
        steps = [later - earlier for earlier, later in pairwise(values)]
        if min(values) >= 1e9 or (len(steps) > 1 and set(steps) == {1}):
            return True
        return len(values) >= _ROWS_THAT_SHOW_A_COUNTER and min(values) >= 0 and min(steps) > 0

    def steering(self, taken: Collection[int | None]) -> int:
        grid = self._grid
        if given := self.given("steering"):
            return given[0]
        free = [index for index in self.numbers if index not in taken]
        found = self.named("steering", free) or self._unnamed_steering(free)
        if len(found) > 1:
            raise InputError(
                f"In {grid.shown}, the steering could be any of these columns: {grid.described(found)}. "
                "Say which with columns.steering=."
            )
        if not found:
            raise NotALogError(
                f"{grid.shown} has no column of numbers that is named like steering, angle, wheel or servo. "
                f"Its columns: {grid.described(range(grid.width))}. "
                "If one is the steering, give columns.steering=."
            )
        return found[0]

    def _unnamed_steering(self, free: list[int]) -> list[int]:
        if self.named("steering", self.of_kind(Kind.TEXT, Kind.EMPTY)):
            return []  # its column is there, but holds no numbers
        if turning := self.named("turning", free):
            return turning
        header = self._grid.header
        free = [index for index in free if not (header and names.suggests_anything(header[index]))]
        if len(free) > 1 or not all(map(self._is_a_measurement, free)):
            others = [index for index in free if not self._counts_up(index)]
            free = free if others and self._never_change(others) else others
        both_ways = [index for index in free if self._takes_both_signs(index)]
        if header and not both_ways:
            return []
        if len(both_ways) == 1 and self._never_change([index for index in free if index not in both_ways]):
            return both_ways
        return free

    def _is_a_measurement(self, index: int) -> bool:
        """Whether a column holds fractions of a usual size, and so is neither a time nor a count."""
        values = [number(row[index]) or 0.0 for row in self._grid.sample]
        return max(values) < 1e9 and not all(value.is_integer() for value in values)

    def _takes_both_signs(self, index: int) -> bool:
        values = [number(row[index]) or 0.0 for row in self._grid.sample]
        return min(values) < 0 < max(values)

    def _never_change(self, indices: list[int]) -> bool:
        first = self._grid.sample[0]
        rows = (cells for _, cells in self._grid.rows(Counter()) if cells)
        return not indices or all(cells[index] == first[index] for cells in rows for index in indices)
