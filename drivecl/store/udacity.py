"""Import a recording of the Udacity simulator from its folder, its log or a zip."""

import io
import itertools
import statistics
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any, TypeAlias, cast

from PIL import Image

from drivecl.errors import InputError
from drivecl.progress import track
from drivecl.store.images import FORMATS
from drivecl.store.records import DriveInfo, Frame, Kind, Rig, SessionInfo, split_at
from drivecl.store.session import Session
from drivecl.store.udacity_log import MAX_LINE_CHARS, Row, read_rows
from drivecl.store.workspace import Workspace

MAX_LOG_BYTES = 1 << 30
MAX_IMAGE_BYTES = 32 << 20
MAX_IMAGE_SIDE_PX = 4096

_LOG_NAME = "driving_log.csv"
_NOMINAL_ROW_S = 1 / 15
_NEW_DRIVE_GAP_S = 1.0
_SKY_SHARE, _BONNET_SHARE = 60 / 160, 25 / 160
_CORRECTION_SIGNS = {"centre": 0, "left": 1, "right": -1}

_File: TypeAlias = Path | zipfile.Path


class _UnusableImageError(Exception):
    """Its message is the reason under which the image is counted as skipped."""


def import_udacity(
    workspace: Workspace, path: Path, name: str, weather: str | None, side_correction: float
) -> Session:
    workspace.require_free(name)
    skipped: Counter[str] = Counter()
    with _opened_log(path) as log:
        rows = _read_log(log, skipped)
        beside = cast(_File, log.parent)
        folder = beside / "IMG" if (beside / "IMG").is_dir() else beside
        size_px = _image_size(folder, rows)
        steps_s = _steps_s(rows)
        config: dict[str, Any] = {"source": path.name, "weather": weather, "side_correction": side_correction}
        info = SessionInfo(Kind.IMPORT, _rig(*size_px), _rate_hz(rows, steps_s), config)
        with workspace.new_session(name, info) as writer:
            writer.skipped = skipped
            session_s = 0.0
            for row, step_s in track(zip(rows, steps_s, strict=True), f"importing {name}", len(rows)):
                session_s += _NOMINAL_ROW_S if step_s is None else step_s
                if step_s is None:
                    drive, drive_start_s = writer.add_drive(DriveInfo(info.uid, weather)), session_s
                frame = Frame(drive, session_s - drive_start_s, row.steering, split_at(session_s))
                frame = frame._replace(applied=row.steering, driver="human", speed_mps=row.speed_mps)
                centre = writer.frame_count
                for view, encoded in _row_images(folder, row, size_px, skipped):
                    label = max(-1.0, min(1.0, row.steering + _CORRECTION_SIGNS[view] * side_correction))
                    source = None if view == "centre" else centre
                    writer.add_frame(frame._replace(view=view, label=label, source=source), encoded)
    return workspace.session(name)


@contextmanager
def _opened_log(path: Path) -> Iterator[_File]:
    """A zip is read in place, never extracted, so no path inside it can reach the disk."""
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if path.is_dir():
        found = [
            log.relative_to(path).as_posix()
            for depth in range(3)
            for log in path.glob("*/" * depth + "*.[cC][sS][vV]")
        ]
        yield path / _only_log(path, found)
    elif path.suffix.lower() == ".zip":
        try:
            with zipfile.ZipFile(path) as archive:
                yield zipfile.Path(archive, _only_log(path, archive.namelist()))
        except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
            raise InputError(f"Cannot read the zip {path}: {error}.") from error
    else:
        yield path


def _only_log(path: Path, names: list[str]) -> str:
    logs = [name for name in names if PurePosixPath(name).name.lower() == _LOG_NAME]
    if not logs:
        raise InputError(
            f"{path} holds no {_LOG_NAME}. If the log has another name, give the log's own path."
        )
    if len(logs) > 1:
        raise InputError(
            f"{path} holds {len(logs)} logs, such as {logs[0]} and {logs[1]}. Import one at a time."
        )
    return logs[0]


def _size_bytes(file: _File) -> int:
    return file.stat().st_size if isinstance(file, Path) else file.root.getinfo(file.at).file_size


def _read_log(log: _File, skipped: Counter[str]) -> list[Row]:
    if _size_bytes(log) > MAX_LOG_BYTES:
        raise InputError(f"{log.name} is larger than the limit of {MAX_LOG_BYTES >> 20} MiB.")
    # Only the ASCII file names and numbers matter, so a folder name in another encoding does no harm.
    with log.open("r", encoding="utf-8-sig", errors="replace") as text:
        rows = list(read_rows(iter(lambda: text.readline(MAX_LINE_CHARS + 1), ""), log.name, skipped))
    if not rows:
        raise InputError(
            f"{log.name} has no row of images followed by steering, throttle, brake and speed. "
            "Expected a Udacity driving log, saved as UTF-8 CSV."
        )
    return sorted(rows, key=lambda row: row.taken_at or 0) if all(row.taken_at for row in rows) else rows


def _steps_s(rows: list[Row]) -> list[float | None]:
    """The time since the previous row, or None where a new drive begins."""
    steps_s: list[float | None] = [None]
    for before, row in itertools.pairwise(rows):
        step_s = (
            (row.taken_at - before.taken_at).total_seconds()
            if row.taken_at and before.taken_at
            else _NOMINAL_ROW_S
        )
        steps_s.append(step_s if 0 <= step_s <= _NEW_DRIVE_GAP_S else None)
    return steps_s


def _rate_hz(rows: list[Row], steps_s: list[float | None]) -> float | None:
    timed_s = [step_s for row, step_s in zip(rows, steps_s, strict=True) if row.taken_at and step_s]
    return 1 / statistics.median(timed_s) if timed_s else None


def _rig(width_px: int, height_px: int) -> Rig:
    crop_px = round(_SKY_SHARE * height_px), round(_BONNET_SHARE * height_px)
    return Rig("Udacity", width_px, height_px, *crop_px, "Udacity units (-1..1)", degrees_per_unit=None)


def _image_size(folder: _File, rows: list[Row]) -> tuple[int, int]:
    """The commonest size among the first few readable images."""
    readable = (image for row in rows for _, image in _row_images(folder, row, None, Counter()))
    sizes_px = Counter(Image.open(io.BytesIO(encoded)).size for encoded in itertools.islice(readable, 15))
    if not sizes_px:
        raise InputError(
            f"None of the log's images, such as {rows[0].images['centre']}, can be read from {folder}."
        )
    return sizes_px.most_common(1)[0][0]


def _row_images(
    folder: _File, row: Row, size_px: tuple[int, int] | None, skipped: Counter[str]
) -> Iterator[tuple[str, bytes]]:
    """A row's usable images, centre first. Without its centre image a row has none."""
    for view in filter(row.images.__contains__, _CORRECTION_SIGNS):
        try:
            yield view, _read_image(folder / row.images[view], size_px)
        except _UnusableImageError as reason:
            skipped[f"{reason} {'image' if view == 'centre' else 'side image'}"] += 1
            if view == "centre":
                return


def _read_image(file: _File, size_px: tuple[int, int] | None) -> bytes:
    if not file.is_file():
        raise _UnusableImageError("missing")
    too_large = InputError(
        f"{file.name} is past the limit of {MAX_IMAGE_BYTES >> 20} MiB or {MAX_IMAGE_SIDE_PX} px a side."
    )
    if _size_bytes(file) > MAX_IMAGE_BYTES:
        raise too_large
    encoded = file.read_bytes()
    try:
        image = Image.open(io.BytesIO(encoded), formats=FORMATS)
        if max(image.size) > MAX_IMAGE_SIDE_PX:
            raise too_large
        image.load()
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError):
        raise _UnusableImageError("unreadable") from None
    if size_px and image.size != size_px:
        raise _UnusableImageError("differently sized")
    return encoded
