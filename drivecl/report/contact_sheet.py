"""A session at a glance: frames from all through it, and each takeover."""

import io
import math

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from drivecl.store.records import Frame, Kind
from drivecl.store.session import Session

_COLUMNS, _TILES = 5, 30
_TILE_WIDTH_PX, _CAPTION_PX, _GAP_PX = 300, 30, 6
_MAX_WEATHER_LETTERS = 12


def contact_sheet(session: Session) -> bytes:
    """Draw the sheet, as a PNG file's bytes."""
    shown = np.flatnonzero(session.usable & (session.index["centre"] | (session.info.kind == Kind.MEMORY)))
    takeovers = session.takeovers()[: _TILES // 2]
    spread = shown[np.linspace(0, len(shown) - 1, _TILES - len(takeovers)).round().astype(int)]
    positions, rig = sorted({*spread.tolist(), *takeovers}), session.info.rig
    size_px = _TILE_WIDTH_PX, min(round(_TILE_WIDTH_PX * rig.height_px / rig.width_px), _TILE_WIDTH_PX)
    pitch_x, pitch_y = size_px[0] + _GAP_PX, size_px[1] + _CAPTION_PX + _GAP_PX
    rows = math.ceil(len(positions) / _COLUMNS)
    sheet = Image.new("RGB", (_COLUMNS * pitch_x + _GAP_PX, rows * pitch_y + _GAP_PX), "#14181e")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(13)
    reach = np.abs(session.index["label"][shown]).max() or 1.0
    for number, (position, (frame, encoded)) in enumerate(
        zip(positions, session.read(positions), strict=True)
    ):
        x, y = _GAP_PX + number % _COLUMNS * pitch_x, _GAP_PX + number // _COLUMNS * pitch_y
        sheet.paste(ImageOps.pad(Image.fromarray(session.decoded(encoded)), size_px), (x, y))
        if frame.record is not None:
            pen.text(
                (x + 4, y + 2), f"record {frame.record}", "white", font, stroke_width=2, stroke_fill="black"
            )
        middle, foot = x + size_px[0] / 2, y + size_px[1]
        left, right = sorted((middle, middle + size_px[0] / 2 * (frame.label or 0) / reach))
        pen.rectangle((left - 1, foot + 2, right + 1, foot + 6), "#5caaff")
        takeover = position in takeovers
        pen.text(
            (x + 2, foot + 10), _caption(session, frame, takeover), "#58d68d" if takeover else "#dde2e8", font
        )
    buffer = io.BytesIO()
    sheet.save(buffer, "PNG")
    return buffer.getvalue()


def _caption(session: Session, frame: Frame, takeover: bool) -> str:
    drive, degrees = session.drives[frame.drive], session.info.rig.degrees_per_unit
    steering = f"{(frame.label or 0) * degrees:+z.1f}\N{DEGREE SIGN}" if degrees else f"{frame.label:+.3f}"
    weather = "".join((drive.weather or "").splitlines())[:_MAX_WEATHER_LETTERS]
    note = "takeover" if takeover else "generated" * drive.generated
    moment = f"drive {frame.drive + 1}, {frame.time_s:.1f} s"
    return "  ".join(filter(None, [moment, weather, steering, note]))
