"""Tell from a step's `terminated` and `info` whether the drive has failed."""

import difflib
from collections.abc import Mapping
from typing import Any

from drivecl.errors import InputError
from drivecl.runtime.progress import notice
from drivecl.sim.settings import SimSettings

_WORDS_FOR_NO = ("", "none", "false", "no")  # the Donkey simulator says hit="none"


class Endings:
    def __init__(self, settings: SimSettings) -> None:
        self._failures: list[str] = settings.failure or []
        self._success = settings.success
        self._keys: set[str] = set()
        self._doubted: set[str] = set()

    def has_failed(self, terminated: bool, info: Mapping[str, Any]) -> bool:
        self._keys.update(info)
        if any(_holds(info.get(key)) for key in self._failures):
            return True
        if self._success:
            return terminated and not _holds(info.get(self._success))
        return terminated and not self._failures

    def has_succeeded(self, info: Mapping[str, Any]) -> bool:
        return bool(self._success) and _holds(info.get(str(self._success)))

    def require_known_keys(self, name: str, terminated: bool) -> None:
        """At the end of a drive. A mistyped key would pass every drive, but a true one may be rare."""
        named = {
            **dict.fromkeys(self._failures, "failure"),
            **({self._success: "success"} if self._success else {}),
        }
        for key in named.keys() - self._keys:
            said = f"sim.{named[key]} names {key}, which the info of {name} has not held."
            said += f" It has: {', '.join(sorted(self._keys)) or 'nothing'}."
            passed_unjudged = terminated and not self._success and self._keys.isdisjoint(self._failures)
            if passed_unjudged or difflib.get_close_matches(key, self._keys - named.keys(), cutoff=0.8):
                raise InputError(said)
            if key not in self._doubted:
                self._doubted.add(key)
                notice(said, style="yellow")


def _holds(value: object) -> bool:
    if isinstance(value, list):
        return any(map(_holds, value))
    return value.lower() not in _WORDS_FOR_NO if isinstance(value, str) else bool(value)
