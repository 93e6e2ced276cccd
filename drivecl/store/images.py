"""Frames to bytes and back."""

import io

import numpy as np
from PIL import Image

from drivecl.arrays import Pixels

FORMATS = ("JPEG", "PNG")


def encode(frame: Pixels) -> bytes:
    # Full-resolution colour: a distant cone is one or two pixels of orange.
    buffer = io.BytesIO()
    Image.fromarray(frame).save(buffer, "JPEG", quality=95, subsampling="4:4:4")
    return buffer.getvalue()


def decode(encoded: bytes) -> Pixels:
    return np.asarray(Image.open(io.BytesIO(encoded), formats=FORMATS).convert("RGB"))
