"""What a trial is given, and what it finds."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, Protocol

from torch import nn

from drivecl.research.classification.examples import Dataset
from drivecl.research.classification.settings import Knobs


class Shelf(Protocol):
    def __call__(self, network: nn.Module, train: Callable[[], None], *ingredients: object) -> None:
        """Give the network the weights that `train` gives it, which the trials of one seed share."""


class Trial(NamedTuple):
    data: Dataset
    method: str
    knobs: Knobs
    seed: int
    shelf: Shelf


class Finding(NamedTuple):
    scores: dict[str, float]
    curve: dict[str, float]  # the headline accuracy, stage by stage
    merit: float  # what tuning maximises: it counts the new as well as the old


class Stopwatch:
    """Processor time, which other programs on the machine hardly change."""

    seconds = 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        start_s = time.process_time()
        yield
        self.seconds += time.process_time() - start_s
