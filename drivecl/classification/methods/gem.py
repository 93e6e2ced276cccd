"""Gradient episodic memory (Lopez-Paz and Ranzato 2017): no update may raise the loss on any memory."""

import numpy as np
import torch
from scipy.linalg import solve_triangular
from scipy.optimize import nnls
from torch import Tensor

from drivecl.classification.examples import Examples
from drivecl.classification.loop import Method, gradients
from drivecl.classification.networks import Classifier, DivergedError
from drivecl.classification.selectors import Selector

_RIDGE = 1e-3  # keeps the dual solvable when the memories' gradients fade or agree


class Gem(Method):
    def __init__(self, selector: Selector, budget: int, margin: float) -> None:
        self._selector, self._budget, self._margin = selector, budget, margin
        self._memories: list[Examples] = []

    def adjust_gradients(self, network: Classifier) -> None:
        if not self._memories:
            return
        weights, proposed = list(network.parameters()), gradients(network)
        for memory, row in zip(self._memories, self._old, strict=True):
            torch.cat(
                [part.flatten() for part in torch.autograd.grad(network.loss(memory), weights)], out=row
            )
        change = correction(torch.cat([part.flatten() for part in proposed]), self._old, self._margin)
        if change is not None:
            for part, own in zip(proposed, change.split([part.numel() for part in proposed]), strict=True):
                part += own.view(part.shape)

    def remember(self, network: Classifier, session: Examples) -> None:
        self._memories.append(session[self._selector(network, session, self._budget)])
        self._old = network.last.weight.new_empty(
            len(self._memories), sum(map(torch.numel, network.parameters()))
        )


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
    excess, _ = nnls(factor.T, -solve_triangular(factor, agreements + margin * gram.sum(1), lower=True))
    return old.new_tensor(excess + margin) @ old
