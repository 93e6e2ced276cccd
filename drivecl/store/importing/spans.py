"""A range of a log, as `only=` and `cut=` give it."""

import math
import re
from typing import NamedTuple

from drivecl.errors import InputError

_END = r"(\d{1,15}(?:\.\d{1,9})?)(s?)"
_SPAN = re.compile(rf"(?:(.+):)?{_END}-(?:{_END}|end)")


class Span(NamedTuple):
    """Both ends belong to it."""

    text: str  # as it was given
    log: str | None  # a part of its log's path, where a recording has several
    start: float
    end: float
    in_seconds: bool  # since the log's first record; otherwise the ends are records' numbers

    def holds(self, record: int, elapsed_s: float) -> bool:
        return self.start <= (round(elapsed_s, 3) if self.in_seconds else record) <= self.end


def spans(setting: str, value: object) -> list[Span]:
    """Parse a setting that holds one range or a list of them."""
    return [_span(setting, str(text)) for text in (value if isinstance(value, list) else [value])]


def _span(setting: str, text: str) -> Span:
    if found := _SPAN.fullmatch(text):
        log, start, start_unit, end, end_unit = found.groups("")
        span = Span(text, log or None, float(start), float(end or math.inf), bool(start_unit or end_unit))
        if span.start <= span.end and (span.in_seconds or "." not in start + end):
            return span
    raise InputError(
        f"{setting} takes ranges of records, such as 100-250, or of seconds, such as 12.5s-20s or 90s-end, "
        f"not {text[:60]!r}."
    )
