"""`import`: from a recording's logs to a session's drives and frames."""

import posixpath
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from drivecl.errors import InputError
from drivecl.runtime.paths import printable
from drivecl.runtime.progress import notice, progress_bar
from drivecl.store.importing.cuts import Cuts
from drivecl.store.importing.drives import DriveWriter
from drivecl.store.importing.finding import Recording, opened_recording
from drivecl.store.importing.motion import REASONS, MotionFilter
from drivecl.store.importing.pace import Pace
from drivecl.store.importing.presets import UNKNOWN_UNIT
from drivecl.store.importing.rows import Log, Row
from drivecl.store.importing.settings import ImportConfig
from drivecl.store.importing.sorting import SortedRows
from drivecl.store.importing.steering import (
    require_near,
    require_one_scale,
    require_zero_for_straight,
    steering_of,
)
from drivecl.store.records import Kind, Rig, SessionInfo
from drivecl.store.session import Session
from drivecl.store.session_writer import SessionWriter
from drivecl.store.workspace import Store

_MIN_ROWS_PX = 8


class _Source(NamedTuple):
    """A log that has rows, and what they show."""

    log: Log
    name: str
    pace: Pace
    sample: list[Row]
    rig: Rig


def import_recording(workspace: Store, path: Path, name: str, config: ImportConfig) -> Session:
    workspace.require_free(name)
    skipped: Counter[str] = Counter()
    with (
        workspace.staging.folder(f"{name[:50]}.rows", wait=True) as scratch,
        opened_recording(path, scratch, config) as recording,
        closing(SortedRows(scratch / "rows")) as rows,
    ):
        for log in recording.logs:
            rows.add(log, skipped)
        sources = _sources(path, recording, rows, skipped, config)
        _require_alike(sources, config)
        cuts = Cuts(config.only, config.cut, [source.name for source in sources])
        for source in sources:
            cuts.require_rows(source.name, rows.of(source.log), source.pace)
        with workspace.new_session(name, _info(path, recording, sources, config)) as writer:
            writer.skipped = skipped
            if not _write(writer, f"importing {name}", sources, rows, cuts, config):
                kept_otherwise = skipped.keys() & REASONS.values()
                advice = " To keep those, give leave_out=none." if kept_otherwise else ""
                raise InputError(f"{path} has no frame to learn from{_reasons(skipped)}.{advice}")
    for table, reason in recording.passed_over.items():
        notice(f"Passed over {printable(table)}. {printable(reason)}", style="yellow")
    return workspace.session(name)


def _write(
    writer: SessionWriter,
    title: str,
    sources: Sequence[_Source],
    rows: SortedRows,
    cuts: Cuts,
    config: ImportConfig,
) -> int:
    """Returns the number of labelled centre frames."""
    drives, skipped = DriveWriter(writer, sources[0].log.preset, config), writer.skipped
    with progress_bar(title, sum(rows.count(source.log) for source in sources)) as advance:
        for log, name, pace, sample, rig in sources:
            chosen = cuts.kept(name, _counted(rows.of(log), advance), pace, skipped)
            shots = log.footage.shots(drives.with_usable_views(chosen), rig, skipped)
            drives.add(name, MotionFilter(sample, pace.row_s).kept(shots, config.leave_out, skipped), pace)
    return drives.labelled_frames


def _sources(
    path: Path, recording: Recording, rows: SortedRows, skipped: Counter[str], config: ImportConfig
) -> list[_Source]:
    logs, sources = [log for log in recording.logs if rows.count(log)], []
    if not logs:
        if set(+skipped) == {"deleted record"}:
            raise InputError(f"All {skipped.total():,} records in {path} are deleted, so nothing is left.")
        details = next(filter(None, (log.why_no_rows() for log in recording.logs)), "")
        raise InputError(
            f"{path} has no record of an image and its steering{_reasons(skipped)}. {details}".strip()
        )
    for log in logs:
        sample = rows.sample(log)
        if size_px := log.footage.size_px(chain(sample, rows.of(log))):
            name = printable(posixpath.relpath(log.path or ".", recording.home or "."))
            pace = Pace(rows.of(log), log.preset.nominal_row_s, config.hz)
            rig = _rig(log, *size_px, config)
            sources.append(_Source(log, printable(path.name) if name == "." else name, pace, sample, rig))
        else:
            skipped["missing image"] += rows.count(log)
    if not sources:
        example = next(rows.of(logs[0])).images["centre"].rpartition("/")[2].strip("\0")
        raise InputError(f"None of the images in {path}, such as {example}, is there and can be read.")
    return sources


def _reasons(skipped: Counter[str]) -> str:
    return "".join(f"; {reason}: {count:,}" for reason, count in skipped.items())


def _rig(log: Log, width_px: int, height_px: int, config: ImportConfig) -> Rig:
    top_px, bottom_px = (
        round(share * height_px) if given_px is None else given_px
        for share, given_px in zip(
            log.preset.crop_shares, (config.crop.top_px, config.crop.bottom_px), strict=True
        )
    )
    if height_px - top_px - bottom_px < _MIN_ROWS_PX:
        raise InputError(
            f"crop.top_px={top_px} and crop.bottom_px={bottom_px} leave fewer than {_MIN_ROWS_PX} "
            f"of the images' {height_px} rows."
        )
    camera, unit = config.camera or log.preset.camera, config.steering.unit or log.preset.steering_unit
    return Rig(camera, width_px, height_px, top_px, bottom_px, unit, degrees_per_unit=None)


def _require_alike(sources: Sequence[_Source], config: ImportConfig) -> None:
    """One session has one camera, and one scale of steering with zero for straight."""
    first, steering = sources[0], {source.name: steering_of(source.sample) for source in sources}
    for source in sources:
        if source.rig != first.rig:
            raise InputError(
                f"{first.name} ({first.rig}) and {source.name} ({source.rig}) cannot be one session. "
                "Import them one at a time."
            )
        if config.steering.centre is None:
            require_zero_for_straight(source.name, steering[source.name], bool(source.log.preset.limits))
        else:
            require_near(source.name, steering[source.name], config.steering.centre)
    if first.rig.steering_unit == UNKNOWN_UNIT:
        require_one_scale({log: values - (config.steering.centre or 0) for log, values in steering.items()})


def _info(path: Path, recording: Recording, sources: Sequence[_Source], config: ImportConfig) -> SessionInfo:
    rates_hz = sorted(source.pace.hz for source in sources if source.pace.hz)
    read = {
        "logs": [source.name for source in sources],
        "columns": {role: printable(found) for role, found in sources[0].log.columns.items()},
        "passed_over": list(map(printable, recording.passed_over)),
    }
    return SessionInfo(
        Kind.CORRECTION if config.correction else Kind.IMPORT,
        sources[0].rig,
        rates_hz[len(rates_hz) // 2] if rates_hz else None,
        {"source": printable(path.name), "read": read, **asdict(config)},
    )


def _counted(rows: Iterable[Row], advance: Callable[[float], None]) -> Iterator[Row]:
    for row in rows:
        yield row
        advance(1)
