"""Fetch a row's images, and check them without trusting what they claim."""

import io
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from PIL import Image

from drivecl.errors import InputError
from drivecl.store.images import FORMATS
from drivecl.store.importing.folders import Folder
from drivecl.store.importing.rows import Row
from drivecl.store.importing.settings import MAX_IMAGE_SIDE_PX

MAX_IMAGE_BYTES = 32 << 20

_IMAGES_TO_SIZE_BY = 15


class _UnusableImageError(Exception):
    """Its message is the reason under which the image is counted as skipped."""


def usual_size_px(folder: Folder, rows: Iterable[Row]) -> tuple[int, int]:
    """The commonest size among the first few readable images."""
    readable = (image for row in rows for _, image in row_images(folder, row, None, Counter()))
    sizes_px = Counter(
        Image.open(io.BytesIO(encoded)).size for encoded in islice(readable, _IMAGES_TO_SIZE_BY)
    )
    if not sizes_px:
        example = next(iter(rows)).images["centre"]
        raise InputError(f"None of the log's images, such as {example}, can be read from {folder}.")
    return sizes_px.most_common(1)[0][0]


def row_images(
    folder: Folder, row: Row, size_px: tuple[int, int] | None, skipped: Counter[str]
) -> Iterator[tuple[str, bytes]]:
    """A row's usable images, centre first. Without its centre image a row has none."""
    for view in sorted(row.images):
        try:
            yield view, _read(folder, row.images[view], size_px)
        except _UnusableImageError as reason:
            skipped[f"{reason} {'image' if view == 'centre' else 'side image'}"] += 1
            if view == "centre":
                return


def _read(folder: Folder, name: str, size_px: tuple[int, int] | None) -> bytes:
    if (size_bytes := folder.size_bytes(name)) is None:
        raise _UnusableImageError("missing")
    too_large = InputError(
        f"{name} is past the limit of {MAX_IMAGE_BYTES >> 20} MiB or {MAX_IMAGE_SIDE_PX} px a side."
    )
    if size_bytes > MAX_IMAGE_BYTES:
        raise too_large
    with folder.open(name) as file:
        encoded = file.read(size_bytes + 1)
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(io.BytesIO(encoded), formats=FORMATS)
        found_px = image.size
        if max(found_px) > MAX_IMAGE_SIDE_PX:
            raise too_large
        image.draft(None, (1, 1))  # decoding a JPEG at an eighth of its size still finds a tear
        image.load()
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError):
        raise _UnusableImageError("unreadable") from None
    if size_px and found_px != size_px:
        raise _UnusableImageError("differently sized")
    return encoded
