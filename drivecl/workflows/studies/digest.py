"""A name for a study's result, from all that went into it."""

from drivecl import fingerprint

# Raise it with any change to the world, the judge or training, so that no study mixes old results with new.
_RESULTS_VERSION = 2


def digest(*ingredients: object) -> str:
    return fingerprint.digest(_RESULTS_VERSION, *ingredients)[:10]
