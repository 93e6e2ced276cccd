"""MNIST (LeCun, Cortes and Burges): `MNIST/raw/` holds its four idx files, gzipped or not."""

import gzip
import math
import struct
from pathlib import Path

import torch
from torch import Tensor

from drivecl.errors import InputError
from drivecl.research.classification.datasets.files import fetch_if_absent, reading
from drivecl.research.classification.examples import Dataset, Examples, hold_out

_UNSIGNED_BYTES = 0x800  # an idx file starts with this plus its number of dimensions
_MAX_BYTES = 1 << 30


def read_mnist(root: Path, validation: bool) -> Dataset:
    folder = fetch_if_absent(root, "MNIST/raw", _download)
    train = _digits(folder, "train")
    numbers = torch.arange(len(train))
    return hold_out(train, numbers) if validation else Dataset(train, numbers, _digits(folder, "t10k"))


def _download(root: Path) -> None:
    from torchvision.datasets import MNIST

    MNIST(root, download=True)


def _digits(folder: Path, split: str) -> Examples:
    images, labels = (
        _idx(folder / f"{split}-images-idx3-ubyte", 3),
        _idx(folder / f"{split}-labels-idx1-ubyte", 1),
    )
    if images.shape != (len(labels), 28, 28) or labels.unique().tolist() != list(range(10)):
        raise InputError(f"The {split} files in {folder} are not 28 x 28 digits 0 to 9, with one label each.")
    return Examples(images[:, None], labels.long())


def _idx(plain: Path, dimensions: int) -> Tensor:
    path = plain if plain.exists() else plain.with_suffix(".gz")
    with reading(path), (gzip.open if path.suffix else open)(path, "rb") as file:
        header = file.read(4 + 4 * dimensions).ljust(4 + 4 * dimensions)
        kind, *shape = struct.unpack(f">{1 + dimensions}I", header)
        values = bytearray(file.read(min(math.prod(shape), _MAX_BYTES)))
    if kind != _UNSIGNED_BYTES + dimensions or not 0 < len(values) == math.prod(shape):
        raise InputError(
            f"{path} is cut short, or is no idx file. Delete {path.parent} to download it again."
        )
    return torch.frombuffer(values, dtype=torch.uint8).view(shape)
