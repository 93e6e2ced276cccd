"""Split a line of a table into cells, and tell what a cell holds."""

import csv
import math
import re
from collections.abc import Sequence
from enum import Enum, auto

from drivecl.store.importing import pictures
from drivecl.store.importing.times import dated_s, time_of_day_s

SPACES = " "

_SEPARATORS = ("\t", ";", "|", ",", SPACES)
_NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?")
# Not 11.700.000, which is what a German spreadsheet makes of 11.700000.
_GROUPED = re.compile(
    r"-?[1-9]\d{0,2}(?:(?:(,)\d{3})+(?:\.\d+)?|(?:(\.)\d{3})+,\d+|(?:([\xa0\u202f])\d{3})+(?:[.,]\d+)?)"
)
_IMAGE_SUFFIX = "|".join(map(re.escape, pictures.SUFFIXES))
_UP_TO_LAST_IMAGE = re.compile(rf".*(?:{_IMAGE_SUFFIX})", re.IGNORECASE)
_UNSPLIT = re.compile(rf".*(?:{_IMAGE_SUFFIX})[\s,;|].*|[-+\d.,;|\seE]+", re.IGNORECASE)
_ABSOLUTE_PATH = re.compile(r"[A-Za-z]:[\\/]|[\\/]")
# Between spaces, a date with its time is still one cell. Sully Chen's follows the angle after a comma.
_DATE = r"(?<![^\s,\"])\d{4}-\d\d?-\d\d?[ T][\d:.]+(?![^\s,\"])"
_WORD = re.compile(rf"{_DATE}|(?:(?!{_DATE})[^\s\"])+")


class Kind(Enum):
    EMPTY = auto()
    NUMBER = auto()
    IMAGE = auto()
    TIME = auto()
    TEXT = auto()


def is_image(cell: str) -> bool:
    return cell.lower().endswith(pictures.SUFFIXES)


def directory_and_name(path: str) -> tuple[str, str]:
    """Split a path from any system. Where AirSim lists several cameras' images, the first counts."""
    first, _, others = path.partition(";")
    directory, _, name = (first if others and is_image(first) else path).replace("\\", "/").rpartition("/")
    return directory, name


def number(cell: str) -> float | None:
    """Parse a number with a decimal point or comma, and with thousands marks where those are unambiguous."""
    if _NUMBER.fullmatch(cell):
        plain = cell.replace(",", ".")
    elif grouped := _GROUPED.fullmatch(cell):
        plain = cell.replace(grouped[1] or grouped[2] or grouped[3], "").replace(",", ".")
    else:
        return None
    return value if math.isfinite(value := float(plain)) else None


def kind(cell: str) -> Kind:
    if not cell:
        return Kind.EMPTY
    if number(cell) is not None:
        return Kind.NUMBER
    if is_image(cell):
        return Kind.IMAGE
    is_time = cell[0].isdigit() and (dated_s(cell) is not None or time_of_day_s(cell) is not None)
    return Kind.TIME if is_time else Kind.TEXT


def separator_of(lines: Sequence[str]) -> str:
    """The one that gives the most numbers, images and times, and leaves the fewest of them stuck together."""

    def merit(line: str, separator: str) -> int:
        cells = split(line, separator)
        kinds = list(map(kind, cells))
        stuck = sum(
            one in (Kind.TEXT, Kind.TIME) and bool(_UNSPLIT.fullmatch(cell))
            for cell, one in zip(cells, kinds, strict=True)
        )
        whole = sum(one not in (Kind.EMPTY, Kind.TEXT) for one in kinds)
        # Spaces also lie inside cells, so they win only where no other separator does as well.
        return (min(whole, 2) if separator == SPACES else whole) - 2 * stuck

    return max(_SEPARATORS, key=lambda separator: sum(merit(line, separator) for line in lines))


def split(line: str, separator: str) -> list[str]:
    line = line.strip("\0\n").replace("\N{MINUS SIGN}", "-")
    if separator == SPACES:
        cells = list(filter(None, (word.strip(",;") for word in _WORD.findall(line))))
    elif separator == "," and _has_decimal_commas_between_spaced_ones(line):
        cells = re.split(r",(?= |,|$)", line)
    else:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return _with_whole_paths([cell.strip().strip("'") for cell in cells], separator)


def _has_decimal_commas_between_spaced_ones(line: str) -> bool:
    """Detect what Udacity's simulator writes on a German system: `-0,0858, 0,1286, 0, 12,18`."""
    if ", " not in line or '"' in line:
        return False
    numbers = _UP_TO_LAST_IMAGE.sub("", line, count=1)
    return "." not in numbers and bool(re.search(r"\d,\d", numbers)) and ", " in numbers


def _with_whole_paths(cells: list[str], separator: str) -> list[str]:
    """Loggers seldom quote a path, even where a folder's name holds the separator."""
    whole: list[str] = []
    start = None  # of an absolute path that has not reached its image yet
    for cell in cells:
        if _ABSOLUTE_PATH.match(cell):
            start = len(whole)
        whole.append(cell)
        if start is not None and is_image(cell):
            if re.search(r"[\\/]", cell):
                whole[start:] = [separator.join(whole[start:])]
            start = None
        elif start is not None and separator != SPACES and _NUMBER.fullmatch(cell):
            start = None
    return whole
