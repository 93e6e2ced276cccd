"""torch's AdamW as a function. Its optimiser classes load torch's compiler, which takes a second or two."""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.optim.adamw import adamw


class Adam:
    def __init__(
        self, weights: Iterable[Tensor], betas: tuple[float, float] = (0.9, 0.999), decay: float = 0.0
    ) -> None:
        self.weights, self._betas, self._decay = list(weights), betas, decay
        self._states = [
            (torch.zeros_like(one), torch.zeros_like(one), one.new_zeros(())) for one in self.weights
        ]

    def state(self) -> list[Tensor]:
        """Each weight's two moments and its count of steps, for a checkpoint to keep."""
        return [tensor for own in self._states for tensor in own]

    def forget_gradients(self) -> None:
        for weight in self.weights:
            weight.grad = None

    @torch.no_grad()
    def step(self, rate: float) -> None:
        rows = [
            (weight, weight.grad, *state)
            for weight, state in zip(self.weights, self._states, strict=True)
            if weight.grad is not None
        ]
        if not rows:
            return
        weights, gradients, means, squares, steps = map(list, zip(*rows, strict=True))
        adamw(
            weights, gradients, means, squares, [], steps,
            fused=True,
            amsgrad=False,
            beta1=self._betas[0],
            beta2=self._betas[1],
            lr=rate,
            weight_decay=self._decay,
            eps=1e-8,
            maximize=False,
        )  # fmt: skip
