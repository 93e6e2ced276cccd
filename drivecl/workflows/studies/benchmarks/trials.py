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
from drivecl.learning.weights import load_weights, weights_bytes
from drivecl.store.checks import require_weights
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
        self._folder, self._staging, self._run = folder, Workspace(folder).staging, run
        tensors = data.train.images, data.train.labels, data.groups, data.scored.images, data.scored.labels
        named = {str(number): tensor for number, tensor in enumerate(tensors)}
        self._data = folder / "cache" / f"{hashlib.sha256(save(named)).hexdigest()[:16]}.safetensors"
        self._staging.made_once(
            self._data,
            partial(require_weights, supported=_FORMAT_VERSION),
            lambda: save(named, {"format_version": str(_FORMAT_VERSION)}),
        )

    def finding(self, row: Row, seed: int) -> Finding:
        def tried() -> bytes:
            trial = Trial(_loaded(self._data), row.method, row.knobs, seed, partial(self._shelf, seed))
            with seeded(seed):
                return _FINDING_JSON.dump_json(self._run(trial, row.protocol))

        path = self._folder / "trials" / f"{digest(self._data.name, row, seed)}.json"
        return self._staging.made_once(
            path, lambda file: _FINDING_JSON.validate_json(file.read_bytes()), tried
        )

    def _shelf(self, seed: int, network: nn.Module, train: Callable[[], None], *ingredients: object) -> None:
        def trained() -> bytes:
            # Its own random numbers, so that the trial goes on alike whether or not it had to train.
            with seeded(seed):
                train()
            return weights_bytes(network, _FORMAT_VERSION)

        name = f"{type(network).__name__}-{digest(self._data.name, seed, *ingredients)}.safetensors"
        self._staging.made_once(
            self._folder / "networks" / name,
            lambda file: load_weights(network, file, _FORMAT_VERSION),
            trained,
        )


@lru_cache(1)
def _loaded(path: Path) -> Dataset:
    images, labels, groups, *scored = (tensor for _, tensor in sorted(load_file(path).items()))
    return Dataset(Examples(images, labels), groups, Examples(*scored))
