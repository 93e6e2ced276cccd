"""Read a Donkeycar tub: v2's manifest and catalogs, or v1's file for each record.

A car loses power in mid-write, so any file may be torn.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from pathlib import PureWindowsPath
from typing import Any

from drivecl.errors import InputError
from drivecl.store.importing.folders import Folder
from drivecl.store.importing.rows import Row, clock_s

CATALOG = re.compile(r"catalog_(\d{1,15})\.catalog")
RECORD = re.compile(r"record_(\d{1,15})\.json")
MANIFEST, META, EXCLUDE = "manifest.json", "meta.json", "exclude.json"

_MAX_RECORD_BYTES = 1 << 20
_MAX_MANIFEST_BYTES = 32 << 20
_MAX_STEERING = 2  # a joystick's scale or a receiver's trim can take it past 1
_MAX_COUNT = 1e15  # of records or milliseconds


def read_v2(tub: Folder, skipped: Counter[str], accept_lost_deletions: bool) -> Iterator[Row]:
    manifest = tub.text(MANIFEST, _MAX_MANIFEST_BYTES)
    deleted = _deleted(manifest.partition('"deleted_indexes"')[2], MANIFEST, accept_lost_deletions)
    # A tub that was converted from v1 is stamped with the time of the conversion.
    has_modes, converted = '"user/mode"' in manifest, '"__empty__"' in manifest
    for catalog in _catalogs(tub, manifest, skipped):
        for line_number, line in enumerate(tub.lines(catalog, _MAX_RECORD_BYTES), start=1):
            if not line.strip():
                continue
            record = _parsed(line)
            if (index := _count(record.get("_index"))) is None:
                skipped["torn record"] += 1
            elif index in deleted:
                skipped["deleted record"] += 1
            else:
                time_ms = None if converted else _count(record.get("_timestamp_ms"))
                where, time_s = f"{catalog}, line {line_number}", None if time_ms is None else time_ms / 1000
                yield from _row(record, where, index, time_s, has_modes, skipped)


def read_v1(tub: Folder, skipped: Counter[str], accept_lost_deletions: bool) -> Iterator[Row]:
    has_modes = '"user/mode"' in tub.text(META, _MAX_RECORD_BYTES)
    excluded: set[int] = set()
    if tub.size_bytes(EXCLUDE) is not None:
        excluded = _deleted(tub.text(EXCLUDE, _MAX_MANIFEST_BYTES), EXCLUDE, accept_lost_deletions)
    for name in filter(None, map(RECORD.fullmatch, tub.files())):
        if int(name[1]) in excluded:
            skipped["deleted record"] += 1
        elif record := _parsed(tub.text(name[0], _MAX_RECORD_BYTES)):
            yield from _row(record, name[0], int(name[1]), _v1_time_s(record), has_modes, skipped)
        else:
            skipped["torn record"] += 1


def _deleted(text: str, file_name: str, accept_lost: bool) -> set[int]:
    """The numbers in the list that `text` begins with. A torn list's last one may be cut short."""
    listed, closed, _ = text.partition("]")
    if not (closed or accept_lost):
        raise InputError(
            f"{file_name} is torn or missing, and with it the list of deleted records, such as crashes. "
            "Restore it from a copy, or give accept_lost_deletions=true to import those records too."
        )
    entries = listed.partition("[")[2].split(",")[: None if closed else -1]
    numbers = set()
    for entry in filter(None, map(str.strip, entries)):
        if not (whole := re.fullmatch(r'"?(-?\d{1,15})(?:\.0)?"?', entry)):
            raise InputError(f"{file_name} lists {entry[:40]!r} as deleted, which is not a record's number.")
        numbers.add(int(whole[1]))
    return numbers


def _catalogs(tub: Folder, manifest: str, skipped: Counter[str]) -> list[str]:
    """Those that the manifest lists, or all if its list is lost. Their records carry their own order."""
    present = {name for name in tub.files() if CATALOG.fullmatch(name)}
    listing = re.search(r'"paths"\s*:\s*\[([^\]]*)\]', manifest)
    listed = {name[0] for name in CATALOG.finditer(listing[1])} if listing else present
    skipped.update(["missing catalog"] * len(listed - present))
    skipped.update(["catalog that the manifest does not list"] * len(present - listed))
    return sorted(listed & present)


def _parsed(text: str) -> dict[str, Any]:
    """Empty if it is torn."""
    try:
        record = json.loads(text.strip("\0"))
    except (ValueError, RecursionError):
        return {}
    return record if isinstance(record, dict) else {}


def _row(
    record: dict[str, Any],
    where: str,
    number: int,
    time_s: float | None,
    has_modes: bool,
    skipped: Counter[str],
) -> Iterator[Row]:
    image, mode = record.get("cam/image_array"), record.get("user/mode", None if has_modes else "user")
    # Under the autopilot, user/angle is only where the stick happened to be.
    keys = ("user/angle", "user/steering") if mode == "user" else ("pilot/angle", "pilot/steering")
    steering = next((record[key] for key in keys if record.get(key) is not None), None)
    if not isinstance(image, str) or mode is None or (mode == "user" and steering is None):
        skipped["incomplete record"] += 1
        return
    if isinstance(steering, bool) or not (
        isinstance(steering, int | float) and abs(steering) <= _MAX_STEERING
    ):
        if mode == "user":
            raise InputError(f"{where}: the steering {steering!r:.40} is not a number from about -1 to 1.")
        steering = None
    images, run = {"centre": PureWindowsPath(image).name}, str(record.get("_session_id"))
    yield Row(number, images, steering, time_s, autopilot=mode != "user", run=run)


def _count(value: Any) -> int | None:
    return int(value) if type(value) in (int, float) and 0 <= value < _MAX_COUNT else None


def _v1_time_s(record: dict[str, Any]) -> float | None:
    if (time_ms := _count(record.get("milliseconds"))) is not None:
        return time_ms / 1000
    try:
        return clock_s(datetime.fromisoformat(str(record.get("timestamp"))))
    except ValueError:
        return None
