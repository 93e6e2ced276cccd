"""Reservoir sampling (Vitter 1985): every example so far is equally likely to be in the memory."""

import torch

from drivecl.research.classification.examples import joined
from drivecl.research.classification.loop import Step
from drivecl.research.classification.methods.stream_memory import StreamMemory
from drivecl.research.classification.networks import Classifier


class Reservoir(StreamMemory):
    _seen = 0

    def chances(self) -> torch.Tensor:
        return torch.ones(len(self.kept))

    def after_update(self, network: Classifier, step: Step) -> None:
        for example in step.arrivals.in_order(1):
            self._seen += 1
            if len(self.kept) < self.protocol.capacity:
                self.kept = joined([self.kept, example])
            elif (row := int(torch.randint(self._seen, ()))) < len(self.kept):
                self.replace(row, example)
