"""Find a table's time: in a column, or in the names of its images."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from drivecl.errors import InputError
from drivecl.store.importing import times
from drivecl.store.importing.settings import MAX_HZ, SECONDS_PER_TIME_UNIT
from drivecl.store.importing.table import names
from drivecl.store.importing.table.cells import Kind, directory_and_name, number
from drivecl.store.importing.table.columns import Columns
from drivecl.store.importing.table.grid import Grid

# Units lie a thousand apart, so only one puts the time between two rows in this range.
_LIKELY_STEP_S = (0.004, 4.0)
_TIME_OF_DAY_IN_NAME = re.compile(r"(?<!\d)(\d\d)[-_](\d\d)[-_](\d\d)[-_](\d{3}|\d{6})\.\w+$")


class Clock(NamedTuple):
    column: int
    seconds: Callable[[str], float | None]  # from that column's cell
    absolute: bool  # it has a date, so it orders rows from different runs
    description: str


def find_clock(grid: Grid, columns: Columns, image: int | None, unit: str | None) -> Clock | None:
    """The finest of the table's clocks. `image` is the column of image names."""
    given = columns.given("time")
    candidates = columns.named("time", range(grid.width)) + columns.of_kind(Kind.TIME)
    clocks = [
        clock for index in (candidates if given is None else given) for clock in _in_column(grid, index, unit)
    ]
    if given and not clocks:
        raise InputError(
            f"The column {grid.described(given)} of {grid.shown} does not read as a time. "
            f"If it is one, give time_unit= as one of {', '.join(SECONDS_PER_TIME_UNIT)}."
        )
    if given is None:
        # Without a name, only its size shows that a number is a time.
        unnamed = [] if grid.header else columns.numbers
        clocks += [clock for index in unnamed for clock in _in_column(grid, index, None) if clock.absolute]
        clocks += [] if image is None else _in_names(image)
    scored = [(_ticks(grid, clock), clock) for clock in clocks]
    ticks, clock = max(scored, key=lambda pair: pair[0], default=(0, None))
    return clock if ticks > 1 else None


def _ticks(grid: Grid, clock: Clock) -> int:
    """How many different times it gives the first rows; none if they cannot be a camera's."""
    found = [seconds for row in grid.sample if (seconds := clock.seconds(row[clock.column])) is not None]
    step_s = _short_step(found)
    likely = step_s is not None and step_s > 1.5 / MAX_HZ and 2 * len(found) > len(grid.sample)
    return len(set(found)) if likely else 0


def _short_step(values: Sequence[float]) -> float | None:
    """The usual step between neighbours, even if these are a few shuffled rows of a long log."""
    steps = np.diff(np.unique(values))
    return float(np.quantile(steps, 0.25)) if len(steps) else None


def _in_column(grid: Grid, index: int, unit: str | None) -> Iterator[Clock]:
    title, first = grid.title(index), grid.sample[0][index]
    if times.dated_s(first) is not None and not (unit or (times.epoch_s(first) and first.isdigit())):
        yield Clock(index, times.dated_s, True, title)
    elif grid.kinds[index] != Kind.NUMBER:
        if times.time_of_day_s(first) is not None:
            yield Clock(index, times.time_of_day_s, False, title)
    else:
        values = [value for row in grid.sample if (value := number(row[index])) is not None]
        epoch_unit = _unit_within(float(np.median(values)), times.EPOCH_RANGE_S, None)
        step = _short_step(values)
        named = names.time_unit(title)
        # Steps of exactly 1 count frames, unless the name says otherwise.
        relative_unit = _unit_within(step, _LIKELY_STEP_S, named) if step and (step != 1 or named) else None
        if epoch_unit and step and step * SECONDS_PER_TIME_UNIT[epoch_unit] > 100:
            epoch_unit = None  # nanoseconds since the start pass through the range of seconds since 1970
        if found := unit or epoch_unit or relative_unit:
            scale = SECONDS_PER_TIME_UNIT[found]

            def seconds(cell: str) -> float | None:
                return None if (value := number(cell)) is None else value * scale

            yield Clock(index, seconds, found == epoch_unit, f"{title} ({found})")


def _unit_within(value: float, range_s: tuple[float, float], named: str | None) -> str | None:
    """A name is believed only where it can be true: DeepPicar's `ts_micro` holds milliseconds."""
    if named and value * SECONDS_PER_TIME_UNIT[named] > 1 / MAX_HZ:
        return named
    low_s, high_s = range_s
    return next(
        (unit for unit, scale in SECONDS_PER_TIME_UNIT.items() if low_s <= value * scale < high_s), None
    )


def _in_names(index: int) -> list[Clock]:
    def time_of_day_s(name: str) -> float | None:
        found = _TIME_OF_DAY_IN_NAME.search(name)
        return times.time_of_day_s("{}:{}:{}.{}".format(*found.groups())) if found else None

    def of_name(read: Callable[[str], float | None]) -> Callable[[str], float | None]:
        return lambda path: read(directory_and_name(path)[1])

    readers = (times.dated_s, True), (times.epoch_s, True), (time_of_day_s, False)
    return [Clock(index, of_name(read), absolute, "the images' names") for read, absolute in readers]
