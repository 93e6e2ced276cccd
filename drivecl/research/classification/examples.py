"""Labelled images, and the batches that are drawn from them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from drivecl.arrays import Indices, Mask


@dataclass(frozen=True)
class Examples:
    images: Tensor  # (n, channels, height, width) on a scale of 0..255
    labels: Tensor

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Tensor | Indices | Mask | slice) -> Examples:
        rows = rows if isinstance(rows, slice) else torch.as_tensor(rows)
        return Examples(self.images[rows], self.labels[rows])

    def in_order(self, size: int) -> Iterator[Examples]:
        return map(Examples, self.images.split(size), self.labels.split(size), strict=True)

    def shuffled(self, size: int, rng: np.random.Generator) -> Iterator[Examples]:
        """Endless full batches, which take in every example once before any comes again."""
        waiting = np.empty(0, np.int64)
        while True:
            while len(waiting) < size:
                waiting = np.concatenate([waiting, rng.permutation(len(self))])
            yield self[waiting[:size]]
            waiting = waiting[size:]


class Dataset(NamedTuple):
    train: Examples
    groups: Tensor  # for each training image: its track in GTSRB, its segment in CLAD-C, its number in MNIST
    scored: Examples  # the test or the validation images

    @property
    def classes(self) -> int:
        return int(max(self.train.labels.max(), self.scored.labels.max())) + 1


def joined(parts: Sequence[Examples]) -> Examples:
    return Examples(torch.cat([part.images for part in parts]), torch.cat([part.labels for part in parts]))


def hold_out(train: Examples, groups: Tensor) -> Dataset:
    """A fixed fifth of each class's groups becomes the validation images."""
    rng, held = np.random.default_rng(0), torch.zeros(len(train), dtype=torch.bool)
    for label in train.labels.unique():
        own = rng.permutation(groups[train.labels == label].unique().numpy())
        held |= torch.isin(groups, torch.from_numpy(own[1::5]))
    return Dataset(train[~held], groups[~held], train[held])
