"""Tells one drivecl from another, also between releases."""

import hashlib
from functools import cache
from pathlib import Path


@cache
def code_fingerprint() -> str:
    package = Path(__file__).parent
    # `configs` lies inside the package only once it is installed from a wheel.
    sources = (path for path in package.rglob("*.py") if path.parent.name != "configs")
    return hashlib.sha256("".join(sorted(path.read_text("utf-8") for path in sources)).encode()).hexdigest()
