"""The learning rate over one training."""

import math
from collections.abc import Iterator

_WARM_UP_SHARE = 0.05


def cosine(peak: float, updates: int) -> Iterator[float]:
    """A rate for each update: a short warm-up, then a cosine decay."""
    for update in range(updates):
        done = (update + 0.5) / updates
        yield peak * min(1.0, done / _WARM_UP_SHARE) * (1 + math.cos(math.pi * done)) / 2
