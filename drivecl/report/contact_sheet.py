"""A session at a glance: its calibration, frames from all through it, and each takeover."""

import io
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from drivecl.arrays import Indices, Pixels
from drivecl.footage.geometry import pixels_of
from drivecl.footage.views import Viewer
from drivecl.store.calibration import Calibration, CameraFit
from drivecl.store.records import Frame, Kind
from drivecl.store.session import Session

_COLUMNS, _TILES = 5, 30
_TILE_WIDTH_PX, _CAPTION_PX, _GAP_PX = 300, 30, 6
_MAX_WEATHER_LETTERS = 12
_CALIBRATION_COLOUR = "#ffc83d"
_MOVES = {
    "redrawn: turned left": (0.0, -0.12),
    "redrawn: half a camera height to the left": (-0.5, 0.0),
    "recorded, with its horizon": (0.0, 0.0),
    "redrawn: half a camera height to the right": (0.5, 0.0),
    "redrawn: turned right": (0.0, 0.12),
}


class _Tile(NamedTuple):
    picture: Image.Image
    caption: str
    colour: str = "#dde2e8"
    record: int | None = None
    steering: float | None = None  # as a share of the session's largest


def contact_sheet(session: Session, calibration: Calibration | None = None) -> bytes:
    """Draw the sheet, as a PNG file's bytes."""
    shown = np.flatnonzero(session.usable & (session.index["centre"] | (session.info.kind == Kind.MEMORY)))
    tiles = [
        *(_moved_views(session, shown, calibration.camera) if calibration else ()),
        *_frames(session, shown),
    ]
    return _sheet(tiles, session.info.rig.height_px / session.info.rig.width_px)


def sheet_of_rows(rows: Mapping[str, Sequence[Pixels]]) -> bytes:
    """Each row's first frames, under its title."""
    tiles = [
        _Tile(Image.fromarray(frame), title) for title, frames in rows.items() for frame in frames[:_COLUMNS]
    ]
    return _sheet(tiles, tiles[0].picture.height / tiles[0].picture.width)


def _sheet(tiles: Sequence[_Tile], height_per_width: float) -> bytes:
    size_px = _TILE_WIDTH_PX, min(round(_TILE_WIDTH_PX * height_per_width), _TILE_WIDTH_PX)
    pitch_x, pitch_y = size_px[0] + _GAP_PX, size_px[1] + _CAPTION_PX + _GAP_PX
    rows = math.ceil(len(tiles) / _COLUMNS)
    sheet = Image.new("RGB", (_COLUMNS * pitch_x + _GAP_PX, rows * pitch_y + _GAP_PX), "#14181e")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(13)
    for number, tile in enumerate(tiles):
        x, y = _GAP_PX + number % _COLUMNS * pitch_x, _GAP_PX + number // _COLUMNS * pitch_y
        sheet.paste(ImageOps.pad(tile.picture, size_px), (x, y))
        if tile.record is not None:
            pen.text(
                (x + 4, y + 2), f"record {tile.record}", "white", font, stroke_width=2, stroke_fill="black"
            )
        middle, foot = x + size_px[0] / 2, y + size_px[1]
        if tile.steering is not None:
            left, right = sorted((middle, middle + size_px[0] / 2 * tile.steering))
            pen.rectangle((left - 1, foot + 2, right + 1, foot + 6), "#5caaff")
        pen.text((x + 2, foot + 10), tile.caption, tile.colour, font)
    buffer = io.BytesIO()
    sheet.save(buffer, "PNG")
    return buffer.getvalue()


def _frames(session: Session, shown: Indices) -> Iterator[_Tile]:
    takeovers = session.takeovers()[: _TILES // 2]
    spread = shown[np.linspace(0, len(shown) - 1, _TILES - len(takeovers)).round().astype(int)]
    positions, reach = (
        sorted({*spread.tolist(), *takeovers}),
        np.abs(session.index["label"][shown]).max() or 1.0,
    )
    for position, (frame, encoded) in zip(positions, session.read(positions), strict=True):
        picture, takeover = Image.fromarray(session.decoded(encoded)), position in takeovers
        tile = _Tile(
            picture,
            _caption(session, frame, takeover),
            record=frame.record,
            steering=(frame.label or 0) / reach,
        )
        yield tile._replace(colour="#58d68d") if takeover else tile


def _moved_views(session: Session, shown: Indices, camera: CameraFit) -> Iterator[_Tile]:
    """A row for each of two frames. If the calibration is right, the road in them stays true to life."""
    viewer = Viewer(camera, session.info.rig.working_size_px)
    for frame in session.images(shown[[len(shown) // 3, 2 * len(shown) // 3]]):
        for caption, move in _MOVES.items():
            picture = Image.fromarray(viewer.seen_from(frame, *move))
            yield _Tile(
                picture if any(move) else _with_horizon(picture, camera), caption, _CALIBRATION_COLOUR
            )


def _with_horizon(picture: Image.Image, camera: CameraFit) -> Image.Image:
    picture = ImageOps.contain(picture, (2 * _TILE_WIDTH_PX,) * 2)
    camera, pen, bearings_rad = (
        camera.resized(*picture.size),
        ImageDraw.Draw(picture),
        np.linspace(-1.4, 1.4, 57),
    )
    horizon = pixels_of(camera, np.stack([np.sin(bearings_rad), 0 * bearings_rad, np.cos(bearings_rad)]))
    pen.line(horizon.T.ravel().tolist(), _CALIBRATION_COLOUR, 3)
    pen.circle((camera.ahead_column, camera.horizon_row), 8, outline=_CALIBRATION_COLOUR, width=3)
    if camera.body_row:
        pen.line((0, camera.body_row, picture.width, camera.body_row), _CALIBRATION_COLOUR, 1)
    return picture


def _caption(session: Session, frame: Frame, takeover: bool) -> str:
    drive, degrees = session.drives[frame.drive], session.info.rig.degrees_per_unit
    steering = f"{(frame.label or 0) * degrees:+z.1f}\N{DEGREE SIGN}" if degrees else f"{frame.label:+.3f}"
    weather = "".join((drive.weather or "").splitlines())[:_MAX_WEATHER_LETTERS]
    note = "takeover" if takeover else "generated" * drive.generated
    moment = f"drive {frame.drive + 1}, {frame.time_s:.1f} s"
    return "  ".join(filter(None, [moment, weather, steering, note]))
