"""Recognise the logs of well-known programs by their content. A file's name proves nothing."""

import re
from collections.abc import Sequence

from drivecl.store.importing.presets import AIRSIM, NO_PRESET, SULLY_CHEN, UDACITY, Preset
from drivecl.store.importing.table.cells import directory_and_name, is_image

UDACITY_NUMBERS = ("steering", "throttle", "brake", "speed")

_UDACITY_VIEWS = ("center", "left", "right")
_UDACITY_IMAGE = re.compile(r"(center|left|right)_\d{4}(_\d\d){5}_\d{3}\.jpg", re.IGNORECASE)
_SULLY_CHEN_IMAGE = re.compile(r"\d+\.jpg")
_SULLY_CHEN_TIME = re.compile(r"\d{4}-\d\d?-\d\d? \d\d?(:\d{1,3}){3}")
_AIRSIM_COLUMNS = {"timestamp", "throttle", "steering", "brake"}


def udacity_view(path: str) -> str | None:
    """The camera, if Udacity's simulator named this image."""
    found = _UDACITY_IMAGE.fullmatch(directory_and_name(path)[1])
    return found[1].lower() if found else None


def implied_header(row: Sequence[str]) -> list[str]:
    """Udacity's columns, if a row has them: its images, then steering, throttle, brake and speed."""
    images = [index for index, cell in enumerate(row) if is_image(cell)]
    if not images:
        return []
    first, stamped = images[0], udacity_view(row[images[0]])
    has_three = all(is_image(cell) or not cell for cell in row[first : first + 3])
    end = first + 3 if has_three else images[-1] + 1
    extra = len(row) - end - len(UDACITY_NUMBERS)
    # Decimal commas, or a column of someone's own, add cells.
    fits = extra == 0 or (extra > 0 and (stamped or "." not in "".join(row[end:])))
    if not (fits and (stamped or has_three) and end - first <= 3):
        return []
    views = [udacity_view(cell) or view for cell, view in zip(row[first:end], _UDACITY_VIEWS, strict=False)]
    return [*[""] * first, *views, *UDACITY_NUMBERS]


def has_udacity_columns(header: Sequence[str]) -> bool:
    return tuple(name.lower() for name in header[-len(UDACITY_NUMBERS) :]) == UDACITY_NUMBERS


def recognised(header: Sequence[str], row: Sequence[str], size_px: tuple[int, int] | None) -> Preset:
    """`row` is a typical one, and `size_px` is its pictures' size."""
    names, cells = {re.sub(r"[\W_]", "", name.lower()) for name in header}, list(filter(None, row))
    images = [directory_and_name(cell)[1] for cell in cells if is_image(cell)]
    if names >= _AIRSIM_COLUMNS and names & {"imagefile", "imagename"}:
        return AIRSIM
    if any(map(udacity_view, images)):
        return UDACITY
    if size_px == UDACITY.size_px and names >= {*_UDACITY_VIEWS, *UDACITY_NUMBERS}:
        return UDACITY
    his_time = len(cells) == 3 and any(map(_SULLY_CHEN_TIME.fullmatch, cells))
    his_pictures = len(cells) == 2 and size_px == SULLY_CHEN.size_px
    return (
        SULLY_CHEN
        if any(map(_SULLY_CHEN_IMAGE.fullmatch, images)) and (his_time or his_pictures)
        else NO_PRESET
    )
