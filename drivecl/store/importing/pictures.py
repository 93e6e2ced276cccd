"""Fetch a row's image files, and check them without trusting what they claim."""

import io
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import numpy as np
import simplejpeg
from PIL import Image

from drivecl.arrays import Pixels
from drivecl.errors import InputError
from drivecl.store.images import FORMATS, encode
from drivecl.store.importing.rows import Row, Shot
from drivecl.store.importing.settings import MAX_IMAGE_SIDE_PX
from drivecl.store.importing.trees import Tree
from drivecl.store.records import Rig

MAX_IMAGE_BYTES = 32 << 20
SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".ppm", ".pgm", ".webp")

THUMBNAIL_PX = (32, 24)

_READ_FORMATS = (*FORMATS, "BMP", "PPM", "WEBP")
_IMAGES_TO_SIZE_BY = 15


class _UnusableImageError(Exception):
    """Its message is the reason under which the image is counted as skipped."""


class _Picture(NamedTuple):
    encoded: bytes
    size_px: tuple[int, int]
    thumbnail: Pixels


class ImageFiles:
    """Footage whose pictures are known by their paths in a tree."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def size_px(self, rows: Iterable[Row]) -> tuple[int, int] | None:
        """The commonest size among the first few rows with a readable image."""

        def sizes_px() -> Iterator[tuple[int, int]]:
            for row in rows:
                with suppress(_UnusableImageError):
                    yield self._read(row.images["centre"]).size_px

        counts = Counter(islice(sizes_px(), _IMAGES_TO_SIZE_BY))
        return counts.most_common(1)[0][0] if counts else None

    def shots(self, rows: Iterable[Row], rig: Rig, skipped: Counter[str]) -> Iterator[Shot]:
        for row in rows:
            pictures = {}
            for view in sorted(row.images):
                try:
                    pictures[view] = self._read(row.images[view], (rig.width_px, rig.height_px))
                except _UnusableImageError as reason:
                    skipped[f"{reason} {'image' if view == 'centre' else 'side image'}"] += 1
                    if view == "centre":
                        break
            if pictures:
                yield Shot(
                    row, {view: one.encoded for view, one in pictures.items()}, pictures["centre"].thumbnail
                )

    def _read(self, path: str, size_px: tuple[int, int] | None = None) -> _Picture:
        if (size_bytes := self._tree.size_bytes(path)) is None:
            raise _UnusableImageError("missing")
        if size_bytes > MAX_IMAGE_BYTES:
            raise self._too_large(path)
        with self._tree.open(path) as file:
            encoded = file.read(size_bytes + 1)
        try:
            picture = _flawless_jpeg(encoded) or _any_picture(encoded)
        except Image.DecompressionBombError:
            raise self._too_large(path) from None
        except OSError, SyntaxError, ValueError:
            raise _UnusableImageError("unreadable") from None
        if size_px and picture.size_px != size_px:
            raise _UnusableImageError("differently sized")
        return picture

    def _too_large(self, path: str) -> InputError:
        return InputError(
            f"{self._tree.shown(path)} is past the limit of {MAX_IMAGE_BYTES >> 20} MiB "
            f"or {MAX_IMAGE_SIDE_PX} px a side."
        )


def _flawless_jpeg(encoded: bytes) -> _Picture | None:
    """Nearly every image is one, and simplejpeg checks it three times as fast as Pillow."""
    with suppress(ValueError, KeyError):
        height_px, width_px, *_ = simplejpeg.decode_jpeg_header(encoded)
        if max(width_px, height_px) <= MAX_IMAGE_SIDE_PX:
            # Decoding at a fraction of its size still finds a tear.
            grey = simplejpeg.decode_jpeg(
                encoded, "GRAY", min_width=THUMBNAIL_PX[0], min_height=THUMBNAIL_PX[1]
            )
            return _Picture(encoded, (width_px, height_px), thumbnail(Image.fromarray(grey[..., 0])))
    return None


def _any_picture(encoded: bytes) -> _Picture:
    """A session holds JPEG and PNG, so other formats become JPEG."""
    with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
        image = Image.open(io.BytesIO(encoded), formats=_READ_FORMATS)
    if max(image.size) > MAX_IMAGE_SIDE_PX:
        raise Image.DecompressionBombError
    if image.format not in (*FORMATS, "MPO"):  # which is what Pillow calls some cameras' JPEGs
        encoded = encode(np.asarray(image.convert("RGB")))
    return _Picture(encoded, image.size, thumbnail(image.convert("L")))


def thumbnail(grey: Image.Image) -> Pixels:
    return np.asarray(grey.resize(THUMBNAIL_PX, Image.Resampling.BOX))
