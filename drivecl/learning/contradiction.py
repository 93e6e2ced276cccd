"""Find new frames that look like old ones, but are labelled with the opposite steering."""

from typing import NamedTuple

import numpy as np

from drivecl.arrays import Indices, Mask
from drivecl.learning.features import Features, to_unit_length

_MAX_OLD_FRAMES, _MAX_NEW_FRAMES = 1000, 300
_TURNING = 0.5  # of the steering scale; closer to straight, a label's sign means little
_MIN_PAIRS = 5
_MOSTLY = 0.6


class Disagreement(NamedTuple):
    pairs: int  # new frames that turn, and have a similar old frame that turns too
    opposite: int  # those of them that turn the other way

    @property
    def is_contradiction(self) -> bool:
        return self.pairs >= _MIN_PAIRS and self.opposite >= _MOSTLY * self.pairs


def disagreements(features: Features, old: Mask, groups: list[Mask]) -> list[Disagreement]:
    """Check each group of new frames. Two frames are similar if they are as close as old ones usually are."""
    labels, scale = features.frames.labels, float(features.network.steering_scale)
    turns = np.sign(labels) * (np.abs(labels) > _TURNING * scale)
    known = _spread(old, _MAX_OLD_FRAMES)
    known_rows = features(known)
    centre = known_rows.mean(axis=0)
    known_rows = to_unit_length(known_rows - centre)
    among_known = known_rows @ known_rows.T - 2 * np.eye(len(known))
    similar = np.quantile(among_known.max(axis=1), 0.25)
    found = []
    for group in groups:
        new = _spread(group, _MAX_NEW_FRAMES)
        likeness = to_unit_length(features(new) - centre) @ known_rows.T
        agreement = (turns[new] * turns[known[likeness.argmax(axis=1)]])[likeness.max(axis=1) >= similar]
        found.append(Disagreement(int(np.count_nonzero(agreement)), int((agreement < 0).sum())))
    return found


def _spread(members: Mask, most: int) -> Indices:
    numbers = np.flatnonzero(members)
    return numbers[np.linspace(0, len(numbers) - 1, min(most, len(numbers)), dtype=int)]
