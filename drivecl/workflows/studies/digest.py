"""A name for a study's result, from all that went into it."""

import hashlib
import json
from dataclasses import asdict

# Raise it with any change to the world, the judge or training, so that no study mixes old results with new.
_RESULTS_VERSION = 2


def digest(*ingredients: object) -> str:
    text = json.dumps([_RESULTS_VERSION, *ingredients], default=asdict, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:10]
