"""Flip single bits in a workspace's files, and count how often that is named, harmless or silently wrong."""

import argparse
import hashlib
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from torch import nn

from drivecl.errors import InputError
from drivecl.learning.weather.cyclegan import CycleGan
from drivecl.policies.kinds import load_network
from drivecl.store.cache import Cache
from drivecl.store.model import MEMORY_FILE, Model
from drivecl.store.session import Session
from drivecl.store.workspace import Store

NAMED, HARMLESS, SILENT = "named", "changed no result", "silently wrong"

_PAGE_BYTES, _PAGE_HEADER_BYTES = 4096, 40


def _weights(network: nn.Module) -> bytes:
    return b"".join(tensor.cpu().numpy().tobytes() for tensor in network.state_dict().values())


def _images(session: Session) -> object:
    return [
        (frame, hashlib.sha256(image).digest()) for frame, image in session.read(range(len(session.index)))
    ]


def _readers(path: Path) -> list[Callable[[], object]]:
    """Each way to read the file. They are tried apart, since a command may use only one of them."""
    if path.suffix == ".sqlite":
        session = partial(Session, path, path.stem)
        return [
            lambda: session().info,
            lambda: session().drives,
            lambda: session().index.tobytes(),
            lambda: session().takeovers(),
            lambda: _images(session()),
        ]
    if path.parent.name == "generators":
        return [lambda: _weights(CycleGan.load(path, "field"))]
    model = partial(Model, path.parent)
    return [
        lambda: model().info,
        lambda: _weights(load_network(model())),
        lambda: model().learned().tobytes(),
    ]


def _result(path: Path, readers: list[Callable[[], object]], truths: list[object]) -> str:
    result = HARMLESS
    for read, truth in zip(readers, truths, strict=True):
        try:
            if read() != truth:
                return SILENT
        except InputError as error:
            if path.name not in str(error):
                raise
            result = NAMED
    return result


def _kind(path: Path) -> str:
    if path.suffix == ".sqlite":
        return "memory" if path.name == MEMORY_FILE else "session"
    return {"generators": "CycleGAN", "cache": "cache"}.get(path.parent.name, "model")


def _places(content: bytes, count: int, rng: np.random.Generator) -> Iterator[int]:
    """Half are anywhere. Most bytes are pictures or weights, so the rest aim at headers and tables."""
    for number in range(count):
        if number % 2:
            place = rng.integers(len(content))
        elif number % 4:
            place = rng.integers(5 * _PAGE_BYTES if content.startswith(b"SQLite") else _PAGE_BYTES // 2)
        else:
            place = rng.integers(len(content)) // _PAGE_BYTES * _PAGE_BYTES + rng.integers(_PAGE_HEADER_BYTES)
        yield int(place) % len(content)


def flip(workspace: Store, per_file: int, seed: int) -> Counter[tuple[str, str]]:
    """Counts by the kind of file and the result. The workspace is damaged meanwhile, so give it a copy."""
    rng, counts = np.random.default_rng(seed), Counter[tuple[str, str]]()
    patterns = "sessions/*.sqlite", "models/*/*", "generators/*", "cache/*"
    for path in sorted(path for pattern in patterns for path in workspace.root.glob(pattern)):
        whole, kind = path.read_bytes(), _kind(path)
        # A damaged entry of the cache must read as a missing one, which is then made again.
        readers = [partial(Cache(path.parent).get, path.stem)] if kind == "cache" else _readers(path)
        truths: list[object] = [None] if kind == "cache" else [read() for read in readers]
        for place in _places(whole, per_file, rng):
            damaged = bytearray(whole)
            damaged[place] ^= 1 << int(rng.integers(8))
            path.write_bytes(damaged)
            counts[kind, _result(path, list(readers), truths)] += 1
        path.write_bytes(whole)
    return counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path, help="it is copied first")
    parser.add_argument("--per-file", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        copy = Store(shutil.copytree(options.workspace, Path(folder) / "copy"))
        for key, flips in sorted(flip(copy, options.per_file, options.seed).items()):
            print(*key, flips, sep=": ")
