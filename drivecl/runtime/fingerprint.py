"""Short names for the code, and for all that went into a result."""

import hashlib
import json
from dataclasses import asdict
from functools import cache
from pathlib import Path


def digest(*ingredients: object) -> str:
    """Hash any JSON values and dataclasses into 32 hexadecimal digits."""
    return hashlib.sha256(json.dumps(ingredients, default=asdict, sort_keys=True).encode()).hexdigest()[:32]


@cache
def code_fingerprint() -> str:
    """Tells one drivecl from another, also between releases."""
    package = Path(__file__).parent.parent
    # `configs` lies inside the package only once it is installed from a wheel.
    sources = (path for path in package.rglob("*.py") if path.parent.name != "configs")
    return hashlib.sha256("".join(sorted(path.read_text("utf-8") for path in sources)).encode()).hexdigest()
