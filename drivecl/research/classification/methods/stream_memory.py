"""What every memory of a stream shares: it replays a few of its examples, varied, with each batch."""

import torch

from drivecl.research.classification.examples import Examples, joined
from drivecl.research.classification.loop import Method
from drivecl.research.classification.settings import StreamProtocol
from drivecl.research.classification.variation import varied


class StreamMemory(Method):
    """A subclass fills `kept` after each update."""

    def __init__(self, protocol: StreamProtocol, nothing: Examples) -> None:
        self.protocol, self.kept = protocol, nothing
        self.replayed = torch.empty(0, dtype=torch.int64)

    def chances(self) -> torch.Tensor:
        """Every class is replayed equally often."""
        return 1 / self.kept.labels.bincount()[self.kept.labels]

    def extend(self, batch: Examples) -> Examples:
        if not self.kept:
            return batch
        self.replayed = self.chances().multinomial(min(self.protocol.replayed, len(self.kept)))
        old = self.kept[self.replayed]
        return joined([batch, Examples(varied(old.images, mirror=self.protocol.may_mirror), old.labels)])

    def replace(self, row: int, example: Examples) -> None:
        self.kept.images[row], self.kept.labels[row] = example.images[0], example.labels[0]
