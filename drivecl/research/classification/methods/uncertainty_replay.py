"""Uncertainty-guided replay (Kurniawan 2021): admit by entropy, sweep by Monte-Carlo uncertainty."""

from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from drivecl.arrays import Indices
from drivecl.research.classification.examples import Examples, joined
from drivecl.research.classification.loop import Step
from drivecl.research.classification.losses import distillation
from drivecl.research.classification.methods.stream_memory import StreamMemory
from drivecl.research.classification.networks import Classifier, DivergedError
from drivecl.research.classification.selectors import Selector
from drivecl.research.classification.settings import StreamProtocol
from drivecl.research.classification.variation import varied
from drivecl.selection import select

_TEMPERATURE = 0.5
# From these shares of the stream on: updates 1,700, 2,000 and 2,100 of CLAD-C's 2,227.
_SOFT_LABEL_WEIGHTS = {0.763: 0.5, 0.898: 0.8, 0.943: 1.0}


class UncertaintyReplay(StreamMemory):
    """`sweeper` replaces the Monte-Carlo sweep. Soft labels need the stream's length in `updates`."""

    def __init__(
        self,
        protocol: StreamProtocol,
        nothing: Examples,
        updates: int | None,
        sweeper: Selector | None = None,
    ) -> None:
        super().__init__(protocol, nothing)
        self._updates, self._done, self._logits = updates, 0, torch.empty(0)
        self._sweeper = sweeper or partial(least_stable, protocol=protocol)

    def penalty(self, step: Step) -> Tensor | None:
        progress = self._done / self._updates if self._updates else 0
        weights = [weight for share, weight in _SOFT_LABEL_WEIGHTS.items() if progress >= share]
        if not (weights and len(self.replayed)):
            return None
        now = step.logits[len(step.arrivals) :]
        return weights[-1] * distillation(now, self._logits[self.replayed], _TEMPERATURE)

    def after_update(self, network: Classifier, step: Step) -> None:
        protocol, logits = self.protocol, step.logits[: len(step.arrivals)].detach().cpu()
        if not logits.isfinite().all():
            raise DivergedError
        ranked = select(logits.softmax(1), len(logits), objective="entropy")
        count = min(protocol.admitted, protocol.capacity - len(self.kept))
        admitted = (ranked if protocol.admission == "most_uncertain" else ranked[::-1])[:count].copy()
        self.kept = joined([self.kept, step.arrivals[admitted]])
        self._logits = torch.cat([self._logits, logits[admitted]])
        self._done += 1
        due = len(self.kept) == protocol.capacity or self._done % protocol.sweep_every == 0
        if due and len(self.kept) > protocol.swept_to:
            self.kept = self.kept[self._sweeper(network, self.kept, protocol.swept_to)]
            _, self._logits = network.infer(self.kept.images)


def least_stable(network: Classifier, kept: Examples, budget: int, protocol: StreamProtocol) -> Indices:
    """Pick the images whose class changes most between varied copies (Rainbow Memory, Bang et al. 2021)."""
    passes = [
        network.infer(varied(kept.images, mirror=protocol.may_mirror))[1] for _ in range(protocol.passes)
    ]
    logits = torch.stack(passes)
    votes = functional.one_hot(logits.argmax(2), logits.shape[2]).sum(0)
    # Many images tie on votes. Their mean probability, worth less than one vote, parts them.
    return select(votes + logits.softmax(2).mean(0), budget, objective="monte_carlo")
