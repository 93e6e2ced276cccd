"""The drives of a command that has not ended, kept so that its rerun goes on from there.

They are no lasting cache, since drivecl cannot tell when someone else's simulator has changed.
"""

import time
from collections.abc import Sequence

from drivecl.driving.packing import packed, unpacked
from drivecl.metrics.scores import Outcome
from drivecl.store.cache import Cache
from drivecl.world.episode import Episode

_KEPT_S = 24 * 3600


class Journal:
    def __init__(self, cache: Cache) -> None:
        self._cache, self._keys = cache, set[str]()

    def get(self, key: str, episodes: Sequence[Episode], hz: float) -> list[Outcome] | None:
        """Each entry is given once, so a model that is compared with its equal still drives for itself."""
        arrays = None if key in self._keys else self._cache.get(key)
        self._keys.add(key)
        return unpacked(arrays, episodes, hz) if arrays and time.time() - arrays["time_s"] < _KEPT_S else None

    def put(self, key: str, outcomes: Sequence[Outcome]) -> None:
        self._cache.put(key, {**packed(outcomes), "time_s": time.time()})

    def discard(self) -> None:
        for key in self._keys:
            self._cache.drop(key)
