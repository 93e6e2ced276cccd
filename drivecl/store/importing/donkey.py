"""Read a Donkeycar tub: v2's manifest and catalogs, or v1's file for each record.

A car loses power in mid-write, so any file may be torn.
"""

import json
import ntpath
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime
from typing import Any

from drivecl.errors import InputError
from drivecl.store.importing.pictures import ImageFiles
from drivecl.store.importing.presets import DONKEYCAR, MPS_PER_SPEED_UNIT, PRESETS
from drivecl.store.importing.rows import Footage, Row
from drivecl.store.importing.settings import ImportConfig
from drivecl.store.importing.times import clock_s
from drivecl.store.importing.trees import Tree

CATALOG = re.compile(r"catalog_(\d{1,15})\.catalog", re.IGNORECASE)
RECORD = re.compile(r"record_(\d{1,15})\.json")
MANIFEST, META, EXCLUDE = "manifest.json", "meta.json", "exclude.json"

_MAX_RECORD_BYTES = 1 << 20
_MAX_MANIFEST_BYTES = 32 << 20
_MAX_COUNT = 1e15  # of records or milliseconds
_ODOMETER = "enc/speed"  # in m/s; the simulator's pos/speed has no stated unit
# The template cv_control writes `steering` and `throttle`, and by default only while a person drives.
_KEYS = {
    "image": ("cam/image_array",),
    "steering": ("user/angle", "user/steering", "steering"),
    "throttle": ("user/throttle", "throttle"),
    "speed": (_ODOMETER, "pos/speed"),
}
_PILOT_STEERING = ("pilot/angle", "pilot/steering", "steering")
_PILOT_THROTTLE = ("pilot/throttle", "throttle")
_NAMED_IMAGE = re.compile(r'"cam/image_array": "([^"]+)"')

_Record = dict[str, Any]


class Tub:
    sorts_by_time = False  # a car without a battery for its clock jumps in time

    def __init__(self, tree: Tree, folder: str, version: int, config: ImportConfig) -> None:
        self.path, self.preset = folder, PRESETS[config.preset] if config.preset else DONKEYCAR
        self.footage: Footage = ImageFiles(tree)
        self.columns: dict[str, str] = {}
        self._tree, self._version, self._config = tree, version, config
        self._keys = _KEYS | {role: (key,) for role, key in asdict(config.columns).items() if key}
        if config.columns.time:
            raise InputError("A tub has its own time, so columns.time does not apply. hz= replaces it.")
        images = [name for name in tree.folders(folder) if name.lower() == "images"]
        self._images = posixpath.join(folder, *images[:1])
        self._description = tree.text(self._own(MANIFEST if version == 2 else META), _MAX_MANIFEST_BYTES)
        self._has_modes = '"user/mode"' in self._description
        self._incomplete: _Record = {}

    def rows(self, skipped: Counter[str]) -> Iterator[Row]:
        return self._v2_rows(skipped) if self._version == 2 else self._v1_rows(skipped)

    def why_no_rows(self) -> str:
        if not self._incomplete:
            return ""
        return (
            f"Its records have the keys {', '.join(list(self._incomplete)[:20])}. drivecl looked for "
            f"{self._keys['image'][0]}, and for {' or '.join(self._keys['steering'])}. "
            "Name others with columns.image= and columns.steering=."
        )

    def _v2_rows(self, skipped: Counter[str]) -> Iterator[Row]:
        # A tub that was converted from v1 is stamped with the time of the conversion.
        converted, deleted = '"__empty__"' in self._description, None
        for catalog in self._catalogs(skipped):
            for line_number, line in enumerate(self._tree.lines(catalog, _MAX_RECORD_BYTES), start=1):
                if not line.strip():
                    continue
                if deleted is None:  # a tub without records needs no manifest
                    deleted = self._deleted(self._description.partition('"deleted_indexes"')[2], MANIFEST)
                record = _parsed(line)
                index = _count(record.get("_index"))
                if not record:
                    skipped["torn record"] += 1
                    yield from (self._unusable(image) for image in _NAMED_IMAGE.findall(line))
                elif index in deleted:
                    skipped["deleted record"] += 1
                else:
                    time_ms = None if converted else _count(record.get("_timestamp_ms"))
                    time_s = None if time_ms is None else time_ms / 1000
                    yield from self._row(record, (catalog, f", line {line_number}"), index, time_s, skipped)

    def _v1_rows(self, skipped: Counter[str]) -> Iterator[Row]:
        excluded: set[int] = set()
        if self._tree.size_bytes(self._own(EXCLUDE)) is not None:
            excluded = self._deleted(self._tree.text(self._own(EXCLUDE), _MAX_MANIFEST_BYTES), EXCLUDE)
        for name in filter(None, map(RECORD.fullmatch, self._tree.files(self.path))):
            path, index = self._own(name[0]), int(name[1])
            if index in excluded:
                skipped["deleted record"] += 1
            elif record := _parsed(self._tree.text(path, _MAX_RECORD_BYTES)):
                yield from self._row(record, (path, ""), index, _v1_time_s(record), skipped)
            else:
                skipped["torn record"] += 1

    def _deleted(self, text: str, file_name: str) -> set[int]:
        """The numbers in the list that `text` begins with. A torn list's last one may be cut short."""
        listed, closed, _ = text.partition("]")
        file = self._tree.shown(self._own(file_name))
        if not (closed or self._config.accept_lost_deletions):
            raise InputError(
                f"{file} is torn or missing, and with it the list of deleted records, such as crashes. "
                "Restore it from a copy, or give accept_lost_deletions=true to import those records too."
            )
        entries = listed.partition("[")[2].split(",")[: None if closed else -1]
        numbers = set()
        for entry in filter(None, map(str.strip, entries)):
            if not (whole := re.fullmatch(r'"?(-?\d{1,15})(?:\.0)?"?', entry)):
                raise InputError(f"{file} lists {entry[:40]!r} as deleted, which is not a record's number.")
            numbers.add(int(whole[1]))
        return numbers

    def _catalogs(self, skipped: Counter[str]) -> list[str]:
        """Give the catalogs that the manifest lists, or all of them if its list is lost."""
        present = {name.lower(): name for name in self._tree.files(self.path) if CATALOG.fullmatch(name)}
        listing = re.search(r'"paths"\s*:\s*\[([^\]]*)\]', self._description)
        listed = {name[0].lower() for name in CATALOG.finditer(listing[1])} if listing else set(present)
        skipped.update(["missing catalog"] * len(listed - present.keys()))
        skipped.update(["catalog that the manifest does not list"] * len(present.keys() - listed))
        return [self._own(present[name]) for name in sorted(listed & present.keys())]

    def _row(
        self,
        record: _Record,
        where: tuple[str, str],
        index: int | None,
        time_s: float | None,
        skipped: Counter[str],
    ) -> Iterator[Row]:
        """`where` is the record's file, and its line if it has one."""
        keys = {role: _first_key(record, choices) for role, choices in self._keys.items()}
        image, steering, throttle, speed = (record.get(keys[role]) for role in _KEYS)
        mode = record.get("user/mode", None if self._has_modes else "user")
        if index is None or not isinstance(image, str) or mode is None or (mode, steering) == ("user", None):
            skipped["incomplete record"] += 1
            self._incomplete = record
            yield from [self._unusable(image)] if isinstance(image, str) else []
            return
        low, high = self.preset.limits.get("steering", (-_MAX_COUNT, _MAX_COUNT))
        if mode == "user":
            self.columns = self.columns or {role: key for role, key in keys.items() if key}
            if (number := _number(steering)) is None or not low <= number <= high:
                raise InputError(
                    f"{self._tree.shown(where[0])}{where[1]}: the steering {steering!r:.40} is not a number "
                    "from about -1 to 1. If this car logs another scale, give preset=none."
                )
        else:
            # Under the autopilot, user/angle is only where the stick happened to be.
            number = _number(record.get(_first_key(record, _PILOT_STEERING)))
            if mode != "local_angle":
                throttle = record.get(_first_key(record, _PILOT_THROTTLE))
        unit = self._config.speed_unit or ("mps" if keys["speed"] == _ODOMETER else None)
        speed = _number(speed)
        yield Row(
            index,
            self._views(image),
            number,
            time_s,
            _number(throttle),
            speed_mps=speed * MPS_PER_SPEED_UNIT[unit] if unit and speed is not None else None,
            unscaled_speed=None if unit else speed,
            autopilot=mode != "user",
            run=str(record.get("_session_id")),
        )

    def _unusable(self, image: str) -> Row:
        """Make a row without steering, which keeps an older record from claiming its image."""
        return Row(0, self._views(image), None)

    def _views(self, image: str) -> dict[str, str]:
        return {"centre": posixpath.join(self._images, ntpath.basename(image))}

    def _own(self, name: str) -> str:
        return posixpath.join(self.path, name)


def version_of(file_name: str) -> int | None:
    """The version of the tubs that keep their records in files of this name."""
    return 2 if CATALOG.fullmatch(file_name) else 1 if RECORD.fullmatch(file_name) else None


def _parsed(text: str) -> _Record:
    """Parse a record. A torn one gives an empty dictionary."""
    try:
        record = json.loads(text.strip("\0"))
    except ValueError, RecursionError:
        return {}
    return record if isinstance(record, dict) else {}


def _first_key(record: _Record, keys: tuple[str, ...]) -> str:
    return next((key for key in keys if record.get(key) is not None), "")


def _number(value: Any) -> float | None:
    return float(value) if type(value) in (int, float) and abs(value) < _MAX_COUNT else None


def _count(value: Any) -> int | None:
    return int(value) if type(value) in (int, float) and 0 <= value < _MAX_COUNT else None


def _v1_time_s(record: _Record) -> float | None:
    if (time_ms := _count(record.get("milliseconds"))) is not None:
        return time_ms / 1000
    try:
        return clock_s(datetime.fromisoformat(str(record.get("timestamp"))))
    except ValueError:
        return None
