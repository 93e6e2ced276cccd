"""Read the rows of a Udacity `driving_log.csv`, as the simulator wrote it or as someone re-saved it.

A row is up to three image paths, then steering, throttle, brake and speed. Paths may hold any separator
and numbers may hold decimal commas, so a row that does not line up with a header is cut after its last
image name.
"""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime

from drivecl.errors import InputError
from drivecl.store.importing.rows import Row, clock_s

_METRES_PER_S_PER_MPH = 0.44704
_IMAGE_NAME = re.compile(
    r"""(?<![^\\/,;|\t"'])([^\\/,;|\t"']+\.(?:jpe?g|png))(?=\s*(?:[,;|\t"']|$))""", re.IGNORECASE
)
_TIMESTAMP = re.compile(r"(\d{4})_(\d\d)_(\d\d)_(\d\d)_(\d\d)_(\d\d)_(\d{3})")
_NUMBER = re.compile(r"[-+]?(?:(?:0|[1-9]\d*)(?:[.,]\d+)?|\.\d+)(?:[eE][-+]?\d+)?")
_SEPARATOR = re.compile(r"[,;|\t]")
_VIEW_WORDS = {"cent": "centre", "left": "left", "right": "right"}
_COLUMNS = ("steering", "throttle", "brake", "speed")
_RANGES = {"steering": (-1, 1), "throttle": (-1, 1), "brake": (0, 1), "speed": (0, 500)}


def read_rows(lines: Iterable[str], log_name: str, skipped: Counter[str]) -> Iterator[Row]:
    header: list[str] = []
    count = 0
    for number, line in enumerate(lines, start=1):
        try:
            names = list(_IMAGE_NAME.finditer(line))
            if not names:
                if columns := _header_columns(line):
                    header = columns
                elif count and re.search(r"\w", line):
                    skipped["row without an image"] += 1
                continue
            images = _views([name[1].strip() for name in names])
            values = _values(line, line[names[-1].end() :], 3 - len(images), header)
        except InputError as error:
            raise InputError(f"{log_name}, line {number}: {error}.") from None
        if "centre" not in images or "steering" not in values:
            skipped["incomplete row"] += 1
        else:
            count += 1
            speed_mps = values["speed"] * _METRES_PER_S_PER_MPH if "speed" in values else None
            yield Row(count, images, values["steering"], _time_s(images["centre"]), speed_mps)


def _view_of(word: str) -> str | None:
    return next((view for start, view in _VIEW_WORDS.items() if word.lower().startswith(start)), None)


def _views(names: list[str]) -> dict[str, str]:
    """The simulator names each image after its camera. Renamed ones are known by their order."""
    return {_view_of(name) or view: name for name, view in zip(names, _VIEW_WORDS.values(), strict=False)}


def _header_columns(line: str) -> list[str]:
    """The names of the columns, if this line is a header."""
    names = [cell.strip(" \"'\r\n").lower() for cell in _SEPARATOR.split(line.rstrip(",;|\t \r\n"))]
    names = ["steering" if name.startswith("steer") or name == "angle" else name for name in names]
    has_images = any(_view_of(name) or name.startswith("image") for name in names)
    return names if has_images and "steering" in names else []


def _cells(text: str, separator: str, count: int) -> list[str]:
    """Split `text`, dropping the empty cells that a spreadsheet leaves after the first `count`."""
    if separator == ", ":
        cells = re.split(r",(?= |,|$)", text.rstrip())
    else:
        cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
    cells = [cell.strip().strip("'").replace("\N{MINUS SIGN}", "-") for cell in cells]
    while len(cells) > count and not cells[-1]:
        cells.pop()
    return cells


def _values(line: str, tail: str, absent_views: int, header: list[str]) -> dict[str, float]:
    """A row's numbers by column. `tail` is what follows its last image. A row cut short has none."""
    tail = tail.lstrip("\"' ")
    # With an image in the last column, the separator is the one just before its path.
    separator = next(iter(_SEPARATOR.findall(tail) or _SEPARATOR.findall(line)[::-1]), ",")
    if tail.startswith(", ") and '"' not in line and "." not in tail:
        separator = ", "
    if header and len(cells := _cells(line, separator, len(header))) == len(header):
        return _checked(dict(zip(header, cells, strict=True)))

    for _ in range(1 + absent_views):
        tail = tail.removeprefix(separator[0]).lstrip(" ")
    cells = _cells(tail, separator, len(_COLUMNS))
    if len(cells) < len(_COLUMNS):
        return {}
    if header and tuple(header[-len(_COLUMNS) :]) != _COLUMNS:
        raise InputError(f"it does not have the header's {len(header)} columns")
    if len(cells) > len(_COLUMNS) and separator == "," and all(cell and "." not in cell for cell in cells):
        return _regroup_decimal_commas(cells)
    return _checked(dict(zip(_COLUMNS, cells, strict=False)))


def _checked(cells: dict[str, str]) -> dict[str, float]:
    values = _in_range(cells)
    if cells["steering"] and "steering" not in values:
        raise InputError(f"the steering {cells['steering']!r} is not a number from -1 to 1")
    return values


def _in_range(cells: dict[str, str]) -> dict[str, float]:
    numbers = {name: float(cell.replace(",", ".")) for name, cell in cells.items() if _NUMBER.fullmatch(cell)}
    return {
        name: numbers[name]
        for name, (low, high) in _RANGES.items()
        if low <= numbers.get(name, low - 1) <= high
    }


def _regroup_decimal_commas(cells: list[str]) -> dict[str, float]:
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
    if len(angles) != 1:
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


def _time_s(image_name: str) -> float | None:
    stamp = _TIMESTAMP.search(image_name)
    try:
        return clock_s(datetime.strptime(stamp[0], "%Y_%m_%d_%H_%M_%S_%f")) if stamp else None
    except ValueError:
        return None
