"""Clips of a failed drive, redrawn from the poses or as it was filmed.

One model is above the other, since side by side they would be tiny on a phone.
"""

import io
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

import av
import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from drivecl.arrays import Pixels
from drivecl.metrics.judge import Event
from drivecl.metrics.scores import Outcome
from drivecl.report.pictures import FAILURE_COLOUR, data_url, frame_url, model_colours
from drivecl.sim.camera import Camera
from drivecl.sim.redrawing import ChaseView
from drivecl.store.images import decode
from drivecl.world.course import build_course
from drivecl.world.vehicle import STEPS_PER_S, Pose

_CAMERA = Camera(400, 200)
_EVERY_NTH_STEP = 2
FRAMES_PER_S = STEPS_PER_S // _EVERY_NTH_STEP
_BEFORE_S, _AFTER_S = 2.0, 2.2
_HELD_S = 1.5
_GIF_COLOURS = 96
# A fixed quality, under a bit rate that it never reaches. The usual effort takes five times as long.
_VP8_OPTIONS = {"qmin": "8", "qmax": "8", "b": "100M", "deadline": "realtime", "cpu-used": "-8"}


def road_clip(drives: Sequence[Outcome], names: Sequence[str]) -> tuple[str, str]:
    if drives[0].episode.plan:
        return clip_urls(clip_frames(drives, names))
    return clip_urls(*filmed_frames(drives, names))


def clip_urls(frames: Sequence[Pixels], frames_per_s: float = FRAMES_PER_S) -> tuple[str, str]:
    """The video, and a still of its end."""
    return data_url("video/webm", webm(frames, frames_per_s)), frame_url(frames[-1])


def clip_frames(
    drives: Sequence[Outcome], names: Sequence[str], *, side_by_side: bool = False
) -> list[Pixels]:
    """Around the first disengagement of the last model that had one."""
    failed = [drive for drive in drives if drive.failed][-1]
    from_m = failed.stations_m[max(0, failed.disengagements[0].step - round(_BEFORE_S * STEPS_PER_S))]
    panels = (
        _panel(drive, name, colour, from_m)
        for drive, name, colour in zip(drives, names, model_colours(len(drives)), strict=True)
    )
    return [np.concatenate(row, axis=int(side_by_side)) for row in zip(*panels, strict=True)]


def _panel(drive: Outcome, name: str, colour: str, from_m: float) -> Iterator[Pixels]:
    """The picture freezes at a disengagement, and names it."""
    red, green, blue = (value / 255 for value in ImageColor.getrgb(colour))
    view = ChaseView(build_course(drive.plan).scene, _CAMERA, (red, green, blue))
    first = int(np.searchsorted(drive.stations_m, from_m))
    last, event = next(
        ((step, event) for step, event in drive.disengagements if step >= first), (len(drive.poses) - 1, None)
    )
    for step in range(first, first + round((_BEFORE_S + _AFTER_S) * STEPS_PER_S), _EVERY_NTH_STEP):
        shown = min(step, last)
        picture = Image.fromarray(
            view.look(Pose(*drive.poses[shown].tolist()), float(drive.stations_m[shown]))
        )
        yield labelled(picture, name, colour, event if step >= last else None)


def filmed_frames(drives: Sequence[Outcome], names: Sequence[str]) -> tuple[list[Pixels], float]:
    """The films that there are, ending together and then held still. Returns their rate too."""
    models = zip(drives, names, model_colours(len(drives)), strict=True)
    filmed = [(drive.film, drive, name, colour) for drive, name, colour in models if drive.film]
    count, frames_per_s = max(len(film.pictures) for film, *_ in filmed), filmed[0][0].frames_per_s
    panels = []
    for film, drive, name, colour in filmed:
        pictures = [Image.fromarray(decode(one)) for one in film.pictures]
        # WebM needs even sides.
        size_px = [
            2 * math.ceil(side * _CAMERA.width_px / max(pictures[0].size) / 2) for side in pictures[0].size
        ]
        moving = [labelled(picture.resize(size_px), name, colour, None) for picture in pictures]
        event = drive.disengagements[0].event if drive.failed else None
        held = [labelled(pictures[-1].resize(size_px), name, colour, event)] * math.ceil(
            _HELD_S * frames_per_s
        )
        panels.append([moving[0]] * (count - len(moving)) + moving + held)
    return [np.vstack(row) for row in zip(*panels, strict=True)], frames_per_s


def labelled(picture: Image.Image, name: str, colour: str, event: Event | None) -> Pixels:
    """Frame a clip's picture, and write on it whose it is and what has stopped it."""
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(15)
    label = f"{name}: {event.plain}" if event else name
    pen.rectangle((0, 0, pen.textlength(label, font) + 18, 27), FAILURE_COLOUR if event else colour)
    pen.text((9, 5), label, "white", font)
    edge = (0, 0, picture.width - 1, picture.height - 1)
    pen.rectangle(edge, outline=FAILURE_COLOUR if event else "white", width=4 if event else 1)
    return np.asarray(picture)


def webm(frames: Sequence[Pixels], frames_per_s: float = FRAMES_PER_S) -> bytes:
    buffer, (height_px, width_px, _) = io.BytesIO(), frames[0].shape
    with av.open(buffer, "w", "webm") as container:
        stream = container.add_stream("libvpx", Fraction(frames_per_s).limit_denominator(1000), _VP8_OPTIONS)
        stream.width, stream.height, stream.cctx.thread_count = width_px, height_px, 1
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())
    return buffer.getvalue()


def gif(frames: Sequence[Pixels]) -> bytes:
    palette = Image.fromarray(np.vstack(frames[::4])).quantize(_GIF_COLOURS, Image.Quantize.FASTOCTREE)
    first, *rest = (
        Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames
    )
    buffer = io.BytesIO()
    first.save(
        buffer, "GIF", save_all=True, append_images=rest, duration=round(1000 / FRAMES_PER_S, -1), loop=0
    )
    return buffer.getvalue()
