"""Footage in a video file, which FFmpeg decodes through PyAV."""

import io
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from PIL import Image

from drivecl.arrays import Floats
from drivecl.errors import InputError
from drivecl.store.importing.pictures import thumbnail
from drivecl.store.importing.rows import MISSING_IMAGE, UNREADABLE_IMAGE, Row, Shot
from drivecl.store.importing.settings import MAX_IMAGE_SIDE_PX
from drivecl.store.importing.trees import Tree
from drivecl.store.records import Rig

MAX_FRAMES = 1_000_000
MAX_HOURS = 10

# FFmpeg goes by a file's content, and a playlist that is named .mp4 would have it open other files or hosts.
_OPTIONS = {
    "format_whitelist": "mov,avi,matroska",
    "protocol_whitelist": "none",
    "max_pixels": str(MAX_IMAGE_SIDE_PX**2),
}
_DECODING_THREADS = 4  # each holds frames of its own
_SEEK_PAST_FRAMES = 600
_MAX_GROWTH = 7  # of a stored frame over the video's average one, as far as the qualities allow
_JPEG_QUALITIES = (90, 75, 50)


class Video:
    """Frames are numbered from 0 in the order of showing. They are stored at their rig's working size."""

    def __init__(self, tree: Tree, path: str) -> None:
        self._tree, self._path, self._shown = tree, path, tree.shown(path)
        with self._opened() as container:
            stream = container.streams.video[0]
            self._require_within_limits(
                max(stream.cctx.width, stream.cctx.height), (container.duration or 0) / av.time_base, frames=0
            )
            ticks = array("q")
            for packet in container.demux(stream):
                if packet.size and not packet.is_discard:
                    ticks.append(next(tick for tick in (packet.pts, packet.dts, 0) if tick is not None))
                    self._require_within_limits(0, 0, len(ticks))
            self._ticks = np.sort(np.array(ticks, np.int64))
            self.times_s: Floats = (self._ticks - self._ticks[:1]) * float(stream.time_base or 0)
            # An AVI does not store when reordered frames are shown, so there they can only be counted.
            reordered = container.format.name == "avi" and stream.codec_context.has_b_frames
            self._counted = reordered or len(np.unique(self._ticks)) < len(ticks)
        with self._opened() as container:
            first = next((frame for _, frame in self._decoded(container)), None)
        if first is None:
            raise InputError(f"{self._shown} has no frame that can be decoded.")
        self._decoded_px, self._quarter_turns = (first.width, first.height), round(first.rotation / 90)
        self._frame_budget_bytes = _MAX_GROWTH * (tree.size_bytes(path) or 0) / len(self)
        self._reformatter = VideoReformatter()

    def __len__(self) -> int:
        return len(self._ticks)

    def size_px(self, rows: Iterable[Row]) -> tuple[int, int]:
        return self._turned(self._decoded_px)

    def shots(self, rows: Iterable[Row], rig: Rig, skipped: Counter[str]) -> Iterator[Shot]:
        """A row's number is its frame's, and the rows come in their order."""
        with self._opened() as container:
            frames, number, frame = self._decoded(container), -1, None
            for row in rows:
                if not 0 <= row.number < len(self):
                    skipped[MISSING_IMAGE] += 1
                    continue
                if row.number - number > _SEEK_PAST_FRAMES and not self._counted:
                    container.seek(int(self._ticks[row.number]), stream=container.streams.video[0])
                    frames = self._decoded(container)
                while number < row.number:
                    number, frame = next(frames, (len(self), None))
                if frame is None or number != row.number:
                    skipped[UNREADABLE_IMAGE] += 1
                elif (frame.width, frame.height) != self._decoded_px:
                    skipped["differently sized image"] += 1
                else:
                    yield self._shot(row, frame, rig)

    def _decoded(self, container: InputContainer) -> Iterator[tuple[int, av.VideoFrame]]:
        """Each whole frame with its number. Damage spoils the frames up to the next key frame."""
        stream, count, damaged = container.streams.video[0], 0, False
        for packet in container.demux(stream):
            try:
                frames = packet.decode()
            except av.InvalidDataError:
                if self._counted:
                    raise  # the frames after it would get the wrong numbers
                damaged = True
                continue
            for frame in frames:
                assert isinstance(frame, av.VideoFrame)
                damaged = frame.is_corrupt or (damaged and not frame.key_frame)
                timed = not self._counted and frame.pts is not None
                number = int(np.searchsorted(self._ticks, frame.pts or 0)) if timed else count
                count = number + 1
                if not damaged:
                    yield number, frame

    def _shot(self, row: Row, frame: av.VideoFrame, rig: Rig) -> Shot:
        width_px, height_px = self._turned(rig.working_size_px)
        small = self._reformatter.reformat(frame, width_px, height_px, "rgb24", interpolation="AREA")
        image = Image.fromarray(np.rot90(small.to_ndarray(), self._quarter_turns))
        for quality in _JPEG_QUALITIES:
            encoded = io.BytesIO()
            # Optimising loses nothing but takes time, so it waits until a frame is too large.
            image.save(encoded, "JPEG", quality=quality, optimize=quality < _JPEG_QUALITIES[0])
            if encoded.tell() <= self._frame_budget_bytes:
                break
        return Shot(row, {"centre": encoded.getvalue()}, thumbnail(image.convert("L")))

    def _turned(self, size_px: tuple[int, int]) -> tuple[int, int]:
        """A phone stores its frames as its sensor lies, and notes how to turn them."""
        return (size_px[1], size_px[0]) if self._quarter_turns % 2 else size_px

    def _require_within_limits(self, side_px: int, duration_s: float, frames: int) -> None:
        if side_px > MAX_IMAGE_SIDE_PX or duration_s > 3600 * MAX_HOURS or frames > MAX_FRAMES:
            raise InputError(
                f"{self._shown} is past the limit of {MAX_IMAGE_SIDE_PX} px a side, {MAX_HOURS} hours "
                f"or {MAX_FRAMES:,} frames."
            )

    @contextmanager
    def _opened(self) -> Iterator[InputContainer]:
        try:
            with self._tree.open(self._path) as file, av.open(file, "r", options=_OPTIONS) as container:
                if not container.streams.video or container.streams.video[0].codec_context is None:
                    raise InputError(f"{self._shown} holds no video that can be decoded.")
                stream = container.streams.video[0]
                stream.cctx.thread_type, stream.cctx.thread_count = "AUTO", _DECODING_THREADS
                yield container
        except av.FFmpegError as error:
            raise InputError(
                f"Cannot read the video {self._shown}: it is damaged, was not closed when the recording "
                f"ended, or is no MP4, AVI or Matroska file ({error.strerror})."
            ) from error
