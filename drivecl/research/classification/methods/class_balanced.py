"""Class-balancing reservoir sampling (Chrysakis and Moens 2020): the largest class makes room."""

from collections import Counter

import torch

from drivecl.research.classification.examples import Examples, joined
from drivecl.research.classification.loop import Step
from drivecl.research.classification.methods.stream_memory import StreamMemory
from drivecl.research.classification.networks import Classifier
from drivecl.research.classification.settings import StreamProtocol


class ClassBalanced(StreamMemory):
    def __init__(self, protocol: StreamProtocol, nothing: Examples) -> None:
        super().__init__(protocol, nothing)
        self._seen: Counter[int] = Counter()
        self._once_largest: set[int] = set()

    def after_update(self, network: Classifier, step: Step) -> None:
        for example in step.arrivals.in_order(1):
            label, labels = int(example.labels), self.kept.labels
            self._seen[label] += 1
            if len(labels) < self.protocol.capacity:
                self.kept = joined([self.kept, example])
                continue
            sizes = labels.bincount()[labels]
            self._once_largest.update(labels[sizes == sizes.max()].tolist())
            if label in self._once_largest:
                rows = (labels == label).nonzero()
                place = int(torch.randint(self._seen[label], ()))
            else:
                rows = (sizes == sizes.max()).nonzero()
                place = int(torch.randint(len(rows), ()))
            if place < len(rows):
                self.replace(int(rows[place]), example)
