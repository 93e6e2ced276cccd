"""`import`: from a recording's rows to a session's drives and frames."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from drivecl.errors import InputError
from drivecl.paths import printable
from drivecl.progress import track
from drivecl.store.importing.folders import Folder
from drivecl.store.importing.formats import DONKEYCAR, Format, opened_recording
from drivecl.store.importing.pictures import row_images, usual_size_px
from drivecl.store.importing.rows import NEW_DRIVE_GAP_S, Row, SortedRows, rate_hz, step_s
from drivecl.store.importing.settings import ImportConfig
from drivecl.store.records import DriveInfo, Frame, Kind, Rig, SessionInfo, Split, split_at
from drivecl.store.session import Session
from drivecl.store.session_writer import SessionWriter
from drivecl.store.workspace import Workspace

AUTOPILOT_WAS_STEERING = "the autopilot was steering"

_MIN_ROWS_PX = 8
_NEVER_HELD_OUT_AFTER_TAKEOVER_S = 5.0
_SIDE_SIGNS = {"left": 1, "right": -1}


class _Moment(NamedTuple):
    row: Row
    drive: int
    drive_s: float
    split: Split


def import_recording(workspace: Workspace, path: Path, name: str, config: ImportConfig) -> Session:
    workspace.require_free(name)
    skipped: Counter[str] = Counter()
    with (
        opened_recording(path) as recording,
        workspace.staging.folder(f"{name[:50]}.rows", wait=True) as scratch,
        # A car without a battery for its clock jumps in time, so a tub keeps its records' order.
        closing(SortedRows(scratch / "rows", by_time=recording.format != DONKEYCAR)) as rows,
    ):
        rows.extend(recording.rows(skipped, config.accept_lost_deletions), skipped)
        if not rows.count:
            raise InputError(
                f"{recording.log} has no row of an image and its steering{_reasons(skipped)}. "
                "Expected a Udacity or Sully Chen log, saved as UTF-8, or a Donkeycar tub."
            )
        images, kind = recording.images(), Kind.CORRECTION if config.correction else Kind.IMPORT
        rig = _rig(recording.format, *usual_size_px(images, rows), config)
        info = SessionInfo(kind, rig, rate_hz(rows), {"source": printable(path.name), **asdict(config)})
        with workspace.new_session(name, info) as writer:
            writer.skipped = skipped
            moments = _moments(rows, recording.format.nominal_row_s, config.correction)
            if not _write(writer, track(moments, f"importing {name}", rows.count), images, config):
                raise InputError(f"{path} has no frame that a person steered{_reasons(skipped)}.")
    return workspace.session(name)


def _reasons(skipped: Counter[str]) -> str:
    return "".join(f"; {reason}: {count:,}" for reason, count in skipped.items())


def _rig(source: Format, width_px: int, height_px: int, config: ImportConfig) -> Rig:
    top_px, bottom_px = (
        round(share * height_px) if given_px is None else given_px
        for share, given_px in zip(
            source.crop_shares, (config.crop.top_px, config.crop.bottom_px), strict=True
        )
    )
    if height_px - top_px - bottom_px < _MIN_ROWS_PX:
        raise InputError(
            f"crop.top_px={top_px} and crop.bottom_px={bottom_px} leave fewer than {_MIN_ROWS_PX} "
            f"of the images' {height_px} rows."
        )
    camera = config.camera or source.name
    return Rig(camera, width_px, height_px, top_px, bottom_px, source.steering_unit, degrees_per_unit=None)


def _moments(rows: Iterable[Row], nominal_row_s: float, correction: bool) -> Iterator[_Moment]:
    before, drive, drive_s, session_s, takeover_s = None, -1, 0.0, 0.0, -math.inf
    for row in rows:
        passed_s = step_s(before, row, nominal_row_s) if before and before.run == row.run else -1.0
        unbroken = 0 <= passed_s <= NEW_DRIVE_GAP_S
        session_s += passed_s if unbroken else nominal_row_s
        # A tub records only under throttle, so a pause can lie between the autopilot and the takeover.
        if takeover := passed_s >= 0 and before and before.autopilot and not row.autopilot:
            takeover_s = session_s
        drive, drive_s = (drive, drive_s + passed_s) if unbroken or takeover else (drive + 1, 0.0)
        precious = correction or session_s - takeover_s < _NEVER_HELD_OUT_AFTER_TAKEOVER_S
        yield _Moment(row, drive, drive_s, Split.TRAIN if precious else split_at(session_s))
        before = row


def _write(writer: SessionWriter, moments: Iterable[_Moment], images: Folder, config: ImportConfig) -> int:
    """Returns the number of labelled centre frames."""
    size_px, labelled = (writer.info.rig.width_px, writer.info.rig.height_px), 0
    last_drive = drive = -1
    for row, moment_drive, drive_s, split in moments:
        source = writer.frame_count
        for view, encoded in row_images(images, row, size_px, writer.skipped):
            if moment_drive != last_drive:
                last_drive, drive = moment_drive, writer.add_drive(DriveInfo(writer.info.uid, config.weather))
            label = None if row.autopilot else row.steering
            if label is None:
                writer.skipped[AUTOPILOT_WAS_STEERING] += 1
            elif view == "centre":
                labelled += 1
            else:
                label = max(-1.0, min(1.0, label + _SIDE_SIGNS[view] * config.side_correction))
            frame = Frame(
                drive,
                drive_s,
                label,
                split,
                view,
                source=None if view == "centre" else source,
                applied=row.steering,
                driver="model" if row.autopilot else "human",
                speed_mps=row.speed_mps,
            )
            writer.add_frame(frame, encoded)
    return labelled
