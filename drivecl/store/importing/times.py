"""Read the moment that a cell or an image's name gives, in seconds.

Logs name no time zone, and the importing machine's must not matter.
"""

import re
from datetime import datetime

EPOCH_RANGE_S = (1e9, 2e9)  # the years 2001 to 2033

_DATE_AND_TIME = re.compile(
    r"(?<!\d)(?:((?:19|20)\d\d)\D(\d\d?)\D(\d\d?)\D{1,3}(\d\d?)\D(\d\d?)\D(\d\d?)(?!\d)"
    r"|(20\d\d)\D?(\d\d)\D?(\d\d)\D?(\d\d)\D?(\d\d)\D?(\d\d))(?:(\D?)(\d{1,9})(?![\d:]))?"
)
_TIME_OF_DAY = re.compile(r"(?<![\d:])(\d\d?):(\d\d):(\d\d)(?:([.,:])(\d{1,9}))?")
# Milliseconds, nanoseconds, and seconds with the point taken out all begin with ten digits of seconds.
_EPOCH = re.compile(r"(?<!\d)(1\d{9})\.?(\d{0,9})(?!\d)")


def clock_s(moment: datetime) -> float:
    return (moment.replace(tzinfo=None) - datetime(2000, 1, 1)).total_seconds()


def dated_s(text: str) -> float | None:
    """Read a date, year first, and a time, with anything or nothing between their parts."""
    if not (found := _DATE_AND_TIME.search(text)):
        return None
    *parts, mark, fraction = found.groups()
    year, month, day, hour, minute, second = (int(part) for part in parts if part)
    try:
        return clock_s(datetime(year, month, day, hour, minute, second)) + _fraction_s(mark, fraction)
    except ValueError:
        return None


def time_of_day_s(text: str) -> float | None:
    """Read only the time of day. In a date such as 01/02/2024, day and month cannot be told apart."""
    if not (found := _TIME_OF_DAY.search(text)):
        return None
    return 3600 * int(found[1]) + 60 * int(found[2]) + int(found[3]) + _fraction_s(found[4], found[5])


def epoch_s(text: str) -> float | None:
    found = _EPOCH.search(text)
    return float(f"{found[1]}.{found[2]}") if found else None


def _fraction_s(mark: str | None, digits: str | None) -> float:
    if not digits:
        return 0.0
    if mark in ("", ".", ","):
        return float(f"0.{digits}")
    # After a colon or an underscore come whole milliseconds or microseconds, maybe without leading zeros.
    return int(digits) / (1e3 if len(digits) <= 3 else 1e6 if len(digits) <= 6 else 1e9)
