"""Read Sully Chen's `data.txt`: an image and a steering-wheel angle, and since 2018 a time."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime

from drivecl.errors import InputError
from drivecl.store.importing.rows import Row, clock_s

_MAX_ANGLE_DEG = 1080
_BETWEEN_CELLS = " \t\r\n\N{NO-BREAK SPACE},;|\"'"
_IMAGE = re.compile(r"""(?<![^\\/,;|\s"'])([^\\/,;|\s"']+\.(?:jpe?g|png))\b""", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?")
_SIX_DECIMALS = re.compile(r"\.\d{6}\b")
_FRAME_NUMBER = re.compile(r"\d{1,15}(?=\.\w+$)")
_DATE = re.compile(r"(?<![\d.])\d{4}-")
# The milliseconds follow a colon, and are a whole number that may lack its leading zeros.
_TIME = re.compile(r"(\d{4})-(\d\d?)-(\d\d?)\D+(\d\d?):(\d\d?):(\d\d?):(\d{1,3})\b")


def looks_like(lines: Iterable[str]) -> bool:
    """Whether any line has just one number after its image."""
    return any(_NUMBER.fullmatch(angle) for _, angle in filter(None, map(_cells, lines)))


def read_rows(lines: Iterable[str], log_name: str, skipped: Counter[str]) -> Iterator[Row]:
    before = ""  # the last line with an image
    for number, line in enumerate(lines, start=1):
        if not (cells := _cells(line)):
            if before and re.search(r"\w", line):
                skipped["row without an image"] += 1
            continue
        (image, angle), torn, before = cells, _is_torn(line, before), line
        if torn or not angle:
            skipped["incomplete row"] += 1
            continue
        if not _NUMBER.fullmatch(angle) or abs(angle_deg := float(angle.replace(",", "."))) > _MAX_ANGLE_DEG:
            raise InputError(
                f"{log_name}, line {number}: {angle[:40]!r} is not an angle "
                f"from -{_MAX_ANGLE_DEG} to {_MAX_ANGLE_DEG} degrees."
            )
        frame = _FRAME_NUMBER.search(image)
        yield Row(int(frame[0]) if frame else number, {"centre": image}, angle_deg, _time_s(line))


def _is_torn(line: str, before: str) -> bool:
    """The published logs end without a newline, so only its form shows that a last line was cut short."""
    return not line.endswith("\n") and any(
        ending.search(before) and not ending.search(line) for ending in (_TIME, _SIX_DECIMALS)
    )


def _cells(line: str) -> tuple[str, str] | None:
    """The image and the angle, whatever separates them."""
    if not (image := _IMAGE.search(line)):
        return None
    date = _DATE.search(line, image.end())
    end = date.start() if date else len(line)
    return image[1], line[image.end() : end].strip(_BETWEEN_CELLS).replace("\N{MINUS SIGN}", "-")


def _time_s(line: str) -> float | None:
    if not (found := _TIME.search(line)):
        return None
    year, month, day, hour, minute, second, millisecond = map(int, found.groups())
    try:
        return clock_s(datetime(year, month, day, hour, minute, second, 1000 * millisecond))
    except ValueError:
        return None
