"""The checksums of a session's rows. Each row has its own, so a killed recording can be checked too."""

import hashlib
import math
import struct
import zlib
from collections.abc import Sequence
from typing import Any


def image_digest(encoded: bytes) -> int:
    """64 bits of SHA-256. It is an image's checksum, and also what a frame is known by in any session."""
    return int.from_bytes(hashlib.sha256(encoded).digest()[:8], "little", signed=True)


def text_checksum(*values: str | int) -> int:
    return zlib.crc32("\0".join(map(str, values)).encode())


def frame_checksum(position: int, frame: Sequence[Any], digest: int) -> int:
    """`frame` holds a `Frame`'s fields, as they are given to SQLite or as it gives them back."""
    drive, time_s, label, split, view, source, applied, driver, *rest = frame
    # SQLite stores NaN as NULL, and drops the sign of -0.0, as adding zero does.
    numbers = [
        math.nan if value is None or value != value else value + 0
        for value in (drive, time_s, label, source, applied, *rest)
    ]
    words = f"{split}\0{view}\0{driver}".encode()
    return zlib.crc32(struct.pack(f"<qq{len(numbers)}d", position, digest, *numbers) + words)
