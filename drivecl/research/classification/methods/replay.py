"""Subset replay (Brahma and Othon 2018): keep a few examples of each session, and add some to every batch."""

import numpy as np

from drivecl.research.classification.examples import Examples, joined
from drivecl.research.classification.loop import Method
from drivecl.research.classification.networks import Classifier
from drivecl.research.classification.selectors import Selector


class Replay(Method):
    def __init__(self, selector: Selector, budget: int, replayed: int, seed: int) -> None:
        self._selector, self._budget, self._replayed = selector, budget, replayed
        self._rng = np.random.default_rng([seed, 1])
        self.kept: list[Examples] = []

    def extend(self, batch: Examples) -> Examples:
        return joined([batch, next(self._drawn)]) if self.kept else batch

    def remember(self, network: Classifier, session: Examples) -> None:
        self.kept.append(session[self._selector(network, session, self._budget)])
        self._drawn = joined(self.kept).shuffled(self._replayed, self._rng)
