"""A benchmark's trials on disk. Each is named for all that went into it, its images too, and is run once."""

import hashlib
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter
from safetensors.torch import load_file, save
from torch import nn

from drivecl.classification.examples import Dataset, Examples
from drivecl.classification.settings import Knobs
from drivecl.classification.trial import Finding, Trial
from drivecl.learning.hardware import seeded
from drivecl.learning.weights import load_weights, save_weights
from drivecl.store.workspace import Workspace
from drivecl.workflows.studies.digest import digest

_FINDING_JSON = TypeAdapter(Finding)
_FORMAT_VERSION = 1


class Row(NamedTuple):
    method: str
    knobs: Knobs
    protocol: Any


class Trials:
    """It holds no images, so that it is cheap to send to a worker."""

    def __init__(self, folder: Path, run: Callable[[Trial, Any], Finding], data: Dataset) -> None:
        self._workspace, self._run = Workspace(folder), run
        tensors = data.train.images, data.train.labels, data.groups, data.scored.images, data.scored.labels
        encoded = save({str(number): tensor for number, tensor in enumerate(tensors)})
        self._data = folder / "cache" / f"{hashlib.sha256(encoded).hexdigest()[:16]}.safetensors"
        with self._workspace.new_file(self._data) as staged:
            staged.write_bytes(encoded)

    def finding(self, row: Row, seed: int) -> Finding:
        path = self._workspace.root / "trials" / f"{digest(self._data.name, row, seed)}.json"
        if not path.exists():
            trial = Trial(_loaded(self._data), row.method, row.knobs, seed, partial(self._shelf, seed))
            with seeded(seed):
                found = self._run(trial, row.protocol)
            with self._workspace.new_file(path) as staged:
                staged.write_bytes(_FINDING_JSON.dump_json(found))
        return _FINDING_JSON.validate_json(path.read_bytes())

    def _shelf(self, seed: int, network: nn.Module, train: Callable[[], None], *ingredients: object) -> None:
        name = f"{type(network).__name__}-{digest(self._data.name, seed, *ingredients)}"
        path = self._workspace.root / "networks" / f"{name}.safetensors"
        with self._workspace.staging(f"{name}.turn", wait=True):
            if not path.exists():
                # Its own random numbers, so that the trial goes on alike whether or not it had to train.
                with seeded(seed), self._workspace.new_file(path) as staged:
                    train()
                    save_weights(network, staged, _FORMAT_VERSION)
        load_weights(network, path, _FORMAT_VERSION)


@lru_cache(1)
def _loaded(path: Path) -> Dataset:
    images, labels, groups, *scored = (tensor for _, tensor in sorted(load_file(path).items()))
    return Dataset(Examples(images, labels), groups, Examples(*scored))
