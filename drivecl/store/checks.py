"""Refuse a stored file that is damaged, or from a newer drivecl.

From format 2 on, every stored file carries checksums. Format 1 has none: only its length is checked.
"""

import hashlib
import json
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from drivecl.errors import InputError

FORMAT_VERSION = 3
UNCHECKED_FORMAT = 1
IF_DAMAGED = "Restore it from a copy, or remove it."

_HEADER_START = 8  # a safetensors file begins with its header's length, in eight bytes


class NewerFormatError(InputError):
    """The file is not damaged, so it is never made again."""


def require_format(path: Path, version: int) -> None:
    if version > FORMAT_VERSION:
        raise NewerFormatError(
            f"{path} has format version {version}, but this drivecl reads up to {FORMAT_VERSION}. "
            "Upgrade drivecl."
        )


def sealed_json(fields: dict[str, Any]) -> bytes:
    """The object with its format and checksum. That covers the values, so line ends may change."""
    fields = {**fields, "format_version": FORMAT_VERSION}
    return json.dumps({**fields, "checksum": _checksum(fields)}, indent=1).encode()


def read_json(path: Path) -> dict[str, Any]:
    """What `sealed_json` was given, with its format. Damage raises a ValueError."""
    fields = json.loads(path.read_bytes())
    if not isinstance(fields, dict) or not isinstance(version := fields.get("format_version"), int):
        raise ValueError("it names no format")
    require_format(path, version)
    stored = fields.pop("checksum", None)
    if stored != (None if version == UNCHECKED_FORMAT else _checksum(fields)):
        raise ValueError("its checksum does not match")
    return fields


def sealed_tensors(content: bytes) -> bytes:
    """A safetensors file again, with its format and checksum as metadata.

    The library writes metadata in a random order, and equal weights should give equal files.
    """
    header, tensors = _header_and_tensors(content)
    metadata = {"format_version": str(FORMAT_VERSION), "checksum": _checksum(header, tensors)}
    text = json.dumps({"__metadata__": metadata, **header}, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)  # the tensors stay aligned
    return len(text).to_bytes(_HEADER_START, "little") + text + tensors


def require_tensors(path: Path) -> str | None:
    """Check a whole safetensors file, and give its checksum. Format 1 has none."""
    damaged = InputError(f"The file {path} is missing or damaged. {IF_DAMAGED}")
    try:
        with safe_open(path, "numpy") as file:
            version, stored = int(file.metadata()["format_version"]), file.metadata().get("checksum")
    except (FileNotFoundError, KeyError, SafetensorError, TypeError, ValueError) as error:
        raise damaged from error
    require_format(path, version)
    found = None if version == UNCHECKED_FORMAT else _checksum(*_header_and_tensors(path.read_bytes()))
    if found != stored:
        raise damaged
    return found


def _header_and_tensors(content: bytes) -> tuple[dict[str, Any], memoryview]:
    end = _HEADER_START + int.from_bytes(content[:_HEADER_START], "little")
    header = json.loads(content[_HEADER_START:end])
    header.pop("__metadata__", None)
    return header, memoryview(content)[end:]


def _checksum(fields: dict[str, Any], rest: bytes | memoryview = b"") -> str:
    checksum = hashlib.sha256(json.dumps(fields, sort_keys=True).encode())
    checksum.update(rest)
    return checksum.hexdigest()
