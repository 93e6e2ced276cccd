"""Gradient episodic memory (Lopez-Paz and Ranzato 2017): no update may raise the loss on any memory."""

import numpy as np
import torch
from scipy.optimize import nnls
from torch import Tensor

from drivecl.research.classification.examples import Examples, joined
from drivecl.research.classification.loop import Method, gradients
from drivecl.research.classification.networks import Classifier, DivergedError
from drivecl.research.classification.selectors import Selector
from drivecl.research.classification.signals import signals
from drivecl.runtime.hardware import mixed_precision

_RIDGE = 1e-3  # keeps the dual solvable when the memories' gradients fade or agree


class Gem(Method):
    def __init__(self, selector: Selector, budget: int, margin: float) -> None:
        self._selector, self._budget, self._margin = selector, budget, margin
        self._memories: list[Examples] = []

    def adjust_gradients(self, network: Classifier) -> None:
        if not self._memories:
            return
        proposed, old = gradients(network), session_gradients(network, self._joined, len(self._memories))
        change = correction(torch.cat([part.flatten() for part in proposed]), old, self._margin)
        if change is not None:
            for part, own in zip(proposed, change.split([part.numel() for part in proposed]), strict=True):
                part += own.view(part.shape)

    def remember(self, network: Classifier, session: Examples) -> None:
        self._memories.append(session[self._selector(network, session, self._budget)])
        kept = joined(self._memories)
        self._joined = Examples(kept.images.float(), kept.labels)


def session_gradients(network: Classifier, memories: Examples, sessions: int) -> Tensor:
    """A row for each of the equally long runs of `memories`. The network's layers must all be dense."""
    with mixed_precision():
        found = signals(network, memories)
    parts = []
    for _, inputs, slopes in found:
        slopes = slopes.unflatten(0, (sessions, -1)) * (sessions / len(memories))
        parts += [(slopes.mT @ inputs.unflatten(0, (sessions, -1))).flatten(1), slopes.sum(1)]
    return torch.cat(parts, 1).float()


def correction(proposed: Tensor, old: Tensor, margin: float) -> Tensor | None:
    """What to add to a gradient that opposes any row of `old`: their eq. 11, with every weight >= margin."""
    agreements = (old @ proposed).cpu().numpy().astype(float)
    if (agreements >= 0).all():
        return None
    gram = (old @ old.T).cpu().numpy().astype(float)
    if not np.isfinite(gram + agreements).all():
        raise DivergedError
    gram += np.diag(_RIDGE + 1e-5 * gram.diagonal())
    # Minimising v'Gv / 2 + a'v over v >= margin is a non-negative least squares in v - margin.
    factor = np.linalg.cholesky(gram)
    excess, _ = nnls(factor.T, -np.linalg.solve(factor, agreements + margin * gram.sum(1)))
    return old.T @ old.new_tensor(excess + margin)
