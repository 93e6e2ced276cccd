"""Generative replay (Shin et al. 2017): a generator draws old digits, and the old model labels them."""

from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn

from drivecl.research.classification.examples import Examples, joined
from drivecl.research.classification.loop import Method
from drivecl.research.classification.networks import Classifier

_NOISE_SIZE = 32
_BATCH = 64
_CRITIC_UPDATES = 5
_GRADIENT_PENALTY = 10.0


class Generator(nn.Sequential):
    def __init__(self, width: int) -> None:
        hidden = nn.Linear(_NOISE_SIZE, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
        super().__init__(*hidden, nn.Linear(width, 28 * 28), nn.Sigmoid(), nn.Unflatten(1, (1, 28, 28)))

    def draw(self, count: int) -> Tensor:
        images: Tensor = 255 * self(torch.randn(count, _NOISE_SIZE))
        return images

    def imitate(self, digits: Examples, updates: int, rng: np.random.Generator) -> None:
        """WGAN-GP (Gulrajani et al. 2017, algorithm 1)."""
        hidden = nn.Linear(28 * 28, 128), nn.LeakyReLU(0.2), nn.Linear(128, 128), nn.LeakyReLU(0.2)
        critic = nn.Sequential(nn.Flatten(), *hidden, nn.Linear(128, 1))
        own_adam, critic_adam = (
            torch.optim.Adam(one.parameters(), 1e-3, (0.5, 0.9), fused=True) for one in (self, critic)
        )
        batches = digits.shuffled(_BATCH, rng)
        for _ in range(updates):
            for _ in range(_CRITIC_UPDATES):
                real, fake = next(batches).images / 255, self.draw(_BATCH).detach() / 255
                between = fake.lerp(real, torch.rand(_BATCH, 1, 1, 1)).requires_grad_()
                (slope,) = torch.autograd.grad(critic(between).sum(), between, create_graph=True)
                penalty = (slope.flatten(1).norm(dim=1) - 1).square().mean()
                critic_adam.zero_grad()
                (critic(fake).mean() - critic(real).mean() + _GRADIENT_PENALTY * penalty).backward()
                critic_adam.step()
            own_adam.zero_grad()
            (-critic(self.draw(_BATCH) / 255).mean()).backward()
            own_adam.step()


class GenerativeReplay(Method):
    def __init__(self, generator: Generator, replayed: int) -> None:
        self._generator, self._replayed = generator, replayed
        self._teacher: Classifier | None = None

    def extend(self, batch: Examples) -> Examples:
        if self._teacher is None:
            return batch
        images = self._generator.draw(self._replayed).detach()
        return joined([batch, Examples(images, self._teacher.infer(images)[1].argmax(1))])

    def remember(self, network: Classifier, session: Examples) -> None:
        self._teacher = deepcopy(network)
