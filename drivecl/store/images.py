"""Frames to bytes and back."""

import io
from contextlib import suppress

import numpy as np
import simplejpeg
from PIL import Image

from drivecl.arrays import Pixels

FORMATS = ("JPEG", "PNG")


def encode(frame: Pixels) -> bytes:
    # Full-resolution colour: a distant cone is one or two pixels of orange.
    buffer = io.BytesIO()
    Image.fromarray(frame).save(buffer, "JPEG", quality=95, subsampling="4:4:4")
    return buffer.getvalue()


def decode(encoded: bytes, size_px: tuple[int, int] | None = None) -> Pixels:
    """`size_px` is the width and height to shrink it to."""
    with suppress(ValueError, KeyError):
        # Most frames are flawless JPEGs of that size. simplejpeg gives Pillow's pixels in half the time.
        height_px, width_px, colours, _ = simplejpeg.decode_jpeg_header(encoded)
        if (width_px, height_px) == size_px and colours == "YCbCr":
            return np.asarray(simplejpeg.decode_jpeg(encoded))
    image = Image.open(io.BytesIO(encoded), formats=FORMATS)
    if size_px is None or size_px == image.size:
        return np.asarray(image.convert("RGB"))
    image.draft(None, size_px)  # a JPEG decodes at a half, a quarter or an eighth of its size much faster
    return np.asarray(image.convert("RGB").resize(size_px, Image.Resampling.HAMMING))
