"""A training's state, saved now and then. Going on from it gives the weights of an unbroken run."""

import json
import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from drivecl.runtime.hardware import result_key
from drivecl.runtime.progress import notice
from drivecl.store.cache import Cache

_EVERY_S = 10.0


class Checkpoint:
    """A checkpoint is named for all of its training's inputs, so other settings never find it."""

    def __init__(self, cache: Cache, *ingredients: object) -> None:
        self._cache, self._key = cache, f"checkpoint-{result_key(*ingredients)}"

    @torch.no_grad()
    def resume(self, state: Sequence[Tensor], rng: np.random.Generator) -> int:
        """Fill the tensors that training changes, and its random numbers. Returns the updates made so far."""
        self._state, self._saved_at_s = state, time.monotonic()
        if not (saved := self._cache.get(self._key)):
            return 0
        for number, tensor in enumerate(state):
            tensor.copy_(torch.from_numpy(saved[str(number)]))
        updates, rng.bit_generator.state = json.loads(saved["progress"].item())
        notice(f"  going on from a checkpoint, after {updates:,} updates")
        return int(updates)

    def save_if_due(self, updates: int, rng_state: Mapping[str, Any]) -> None:
        if time.monotonic() - self._saved_at_s >= _EVERY_S:
            arrays = {str(number): tensor.detach().cpu().numpy() for number, tensor in enumerate(self._state)}
            self._cache.put(self._key, {**arrays, "progress": json.dumps([updates, rng_state])})
            self._cache.trim()
            self._saved_at_s = time.monotonic()

    def discard(self) -> None:
        self._cache.drop(self._key)
