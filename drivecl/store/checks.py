"""Refuse a stored file that is from a newer drivecl, or cut short."""

from pathlib import Path

from safetensors import SafetensorError, safe_open

from drivecl.errors import InputError

IF_DAMAGED = "Restore it from a copy, or remove it."


class NewerFormatError(InputError):
    """The file is not damaged, so it is never made again."""


def require_format(path: Path, version: object, supported: int) -> None:
    if version != supported:
        raise NewerFormatError(
            f"{path} has format version {version}, but this drivecl reads {supported}. Upgrade drivecl."
        )


def require_weights(path: Path, supported: int) -> None:
    """It reads only the header, which says how long the file must be."""
    try:
        with safe_open(path, "numpy") as file:
            version = int(file.metadata()["format_version"])
    except (FileNotFoundError, KeyError, SafetensorError, TypeError, ValueError) as error:
        raise InputError(f"The weights {path} are missing or damaged. {IF_DAMAGED}") from error
    require_format(path, version, supported)
