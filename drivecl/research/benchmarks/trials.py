"""A benchmark's trials on disk. Each is named for all that went into it, its images too, and is run once."""

import hashlib
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter
from safetensors.torch import load_file, save
from torch import nn

from drivecl.policies.weights import load_weights, weights_bytes
from drivecl.research.classification.examples import Dataset, Examples
from drivecl.research.classification.settings import Knobs
from drivecl.research.classification.trial import Finding, Trial
from drivecl.runtime.hardware import result_key, seeded
from drivecl.store.checks import read_json, require_tensors, sealed_json, sealed_tensors
from drivecl.store.workspace import Store

_FINDING_JSON = TypeAdapter(Finding)


class Row(NamedTuple):
    method: str
    knobs: Knobs
    protocol: Any


class Trials:
    """Runs a benchmark's trials. It holds no images, so it is cheap to send to a worker."""

    def __init__(self, folder: Path, run: Callable[[Trial, Any], Finding], data: Dataset) -> None:
        self._folder, self._staging, self._run = folder, Store(folder).staging, run
        tensors = data.train.images, data.train.labels, data.groups, data.scored.images, data.scored.labels
        named = {str(number): tensor for number, tensor in enumerate(tensors)}
        content = sealed_tensors(save(named))
        self._data = folder / "cache" / f"{hashlib.sha256(content).hexdigest()[:16]}.safetensors"
        self._staging.made_once(self._data, require_tensors, lambda: content)

    def finding(self, row: Row, seed: int) -> Finding:
        def tried() -> bytes:
            trial = Trial(_loaded(self._data), row.method, row.knobs, seed, partial(self._shelf, seed))
            with seeded(seed):
                return sealed_json(
                    {"finding": _FINDING_JSON.dump_python(self._run(trial, row.protocol), mode="json")}
                )

        path = self._folder / "trials" / f"{result_key(self._data.name, row, seed)}.json"
        return self._staging.made_once(
            path, lambda file: _FINDING_JSON.validate_python(read_json(file)["finding"]), tried
        )

    def _shelf(self, seed: int, network: nn.Module, train: Callable[[], None], *ingredients: object) -> None:
        def trained() -> bytes:
            # Training has its own random numbers, so a trial is the same with stored weights as with new.
            with seeded(seed):
                train()
            return weights_bytes(network)

        name = f"{type(network).__name__}-{result_key(self._data.name, seed, *ingredients)}.safetensors"
        self._staging.made_once(
            self._folder / "networks" / name,
            lambda file: load_weights(network, file),
            trained,
        )


@lru_cache(1)
def _loaded(path: Path) -> Dataset:
    images, labels, groups, *scored = (tensor for _, tensor in sorted(load_file(path).items()))
    return Dataset(Examples(images, labels), groups, Examples(*scored))
