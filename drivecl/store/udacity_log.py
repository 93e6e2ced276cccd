"""Read the rows of a Udacity `driving_log.csv`, as the simulator wrote it or as someone re-saved it.

A row is up to three image paths, then steering, throttle, brake and speed. Paths may hold any separator
and numbers may hold decimal commas, so a row is cut after its last image name and not by columns.
"""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from drivecl.errors import InputError

MAX_LINE_CHARS = 20_000

_METRES_PER_S_PER_MPH = 0.44704
_IMAGE_NAME = re.compile(
    r"""(?<![^\\/,;|\t"'])([^\\/,;|\t"']+\.(?:jpe?g|png))(?=\s*(?:[,;|\t"']|$))""", re.IGNORECASE
)
_TIMESTAMP = re.compile(r"(\d{4})_(\d\d)_(\d\d)_(\d\d)_(\d\d)_(\d\d)_(\d{3})")
_NUMBER = re.compile(r"[-+]?(?:(?:0|[1-9]\d*)(?:[.,]\d+)?|\.\d+)(?:[eE][-+]?\d+)?")
_VIEW_WORDS = {"cent": "centre", "left": "left", "right": "right"}
_COLUMNS = ("steering", "throttle", "brake", "speed")
_RANGES = {"steering": (-1, 1), "throttle": (-1, 1), "brake": (0, 1), "speed": (0, 500)}


class Row(NamedTuple):
    images: dict[str, str]  # file name by view
    steering: float
    speed_mps: float | None
    taken_at: datetime | None


def read_rows(lines: Iterable[str], log_name: str, skipped: Counter[str]) -> Iterator[Row]:
    columns: tuple[str, ...] = _COLUMNS
    seen: set[str] = set()
    for number, line in enumerate(lines, start=1):
        try:
            if len(line) > MAX_LINE_CHARS:
                raise InputError(f"it is longer than {MAX_LINE_CHARS:,} characters")
            names = list(_IMAGE_NAME.finditer(line))
            if not names:
                if header := _header_columns(line):
                    columns = header
                elif seen and re.search(r"\w", line):
                    skipped["row without an image"] += 1
                continue
            images = _views([name[1].strip() for name in names])
            values = _values(line[names[-1].end() :], columns)
        except InputError as error:
            raise InputError(f"{log_name}, line {number}: {error}.") from None
        if "centre" not in images or "steering" not in values:
            skipped["incomplete row"] += 1
        elif images["centre"] in seen:
            skipped["duplicate row"] += 1
        else:
            seen.add(images["centre"])
            speed_mps = values["speed"] * _METRES_PER_S_PER_MPH if "speed" in values else None
            yield Row(images, values["steering"], speed_mps, _taken_at(images["centre"]))


def _view_of(word: str) -> str | None:
    return next((view for start, view in _VIEW_WORDS.items() if word.lower().startswith(start)), None)


def _views(names: list[str]) -> dict[str, str]:
    """The simulator names each image after its camera. Renamed ones are known by their order."""
    return {_view_of(name) or view: name for name, view in zip(names, _VIEW_WORDS.values(), strict=False)}


def _header_columns(line: str) -> tuple[str, ...] | None:
    """If this is a header, the columns that follow its last image column."""
    names = [cell.strip(" \"'\r\n").lower() for cell in re.split(r"[,;|\t]", line.rstrip(",;|\t \r\n"))]
    names = ["steering" if name.startswith("steer") or name == "angle" else name for name in names]
    image_columns = [
        position for position, name in enumerate(names) if _view_of(name) or name.startswith("image")
    ]
    if not image_columns or "steering" not in names:
        return None
    if names.index("steering") < image_columns[-1]:
        raise InputError("the steering column must come after the image columns")
    return tuple(names[image_columns[-1] + 1 :])


def _values(tail: str, columns: tuple[str, ...]) -> dict[str, float]:
    """The numbers after the images, by column. A row that is cut short gives none."""
    tail = tail.lstrip("\"' ").rstrip()
    separator = tail[:1] or ","
    if tail.startswith(", ") and '"' not in tail:
        cells = tail.rstrip(",").split(", ")
    else:
        cells = next(csv.reader([tail], delimiter=separator, skipinitialspace=True), [])
    cells = [cell.strip().strip("'").replace("\N{MINUS SIGN}", "-") for cell in cells[1:]]
    while len(cells) > len(columns) and not cells[-1]:
        cells.pop()
    # Empty cells before the numbers are side cameras that were left out.
    while len(cells) > len(columns) and not cells[0]:
        cells.pop(0)
    if len(cells) < len(columns):
        return {}
    if len(cells) > len(columns) and separator == "," and all(cell and "." not in cell for cell in cells):
        return _regroup_decimal_commas(cells, columns)
    steering = cells[columns.index("steering")]
    if not steering:
        return {}
    values = _in_range(dict(zip(columns, cells, strict=False)))
    if "steering" not in values:
        raise InputError(f"the steering {steering!r} is not a number from -1 to 1")
    return values


def _in_range(cells: dict[str, str]) -> dict[str, float]:
    numbers = {name: float(cell.replace(",", ".")) for name, cell in cells.items() if _NUMBER.fullmatch(cell)}
    return {
        name: numbers[name]
        for name, (low, high) in _RANGES.items()
        if low <= numbers.get(name, low - 1) <= high
    }


def _regroup_decimal_commas(cells: list[str], columns: tuple[str, ...]) -> dict[str, float]:
    """Commas both separate and mark decimals. Keep the values that every possible reading agrees on."""
    readings = []
    for split in itertools.combinations(range(len(_COLUMNS)), len(cells) - len(_COLUMNS)):
        parts = iter(cells)
        numbers = [
            ",".join(itertools.islice(parts, 1 + (column in split))) for column in range(len(_COLUMNS))
        ]
        reading = _in_range(dict(zip(_COLUMNS, numbers, strict=True)))
        # The simulator never ends a fraction with a zero.
        if len(reading) == len(_COLUMNS) and not any(re.fullmatch(r".*,\d*0", number) for number in numbers):
            readings.append(reading)
    angles = sorted({reading["steering"] for reading in readings})
    if len(angles) != 1 or columns != _COLUMNS:
        cause = (
            f"gives a steering of {' or '.join(map(str, angles))}"
            if angles[1:]
            else "is not four numbers in range"
        )
        raise InputError(
            f"{','.join(cells)!r} {cause}. Save the log with decimal points, or with ';' between columns"
        )
    return {
        name: value for name, value in readings[0].items() if all(other[name] == value for other in readings)
    }


def _taken_at(image_name: str) -> datetime | None:
    stamp = _TIMESTAMP.search(image_name)
    try:
        return datetime.strptime(stamp[0], "%Y_%m_%d_%H_%M_%S_%f") if stamp else None
    except ValueError:
        return None
