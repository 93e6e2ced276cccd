"""An imported model as a policy: its own preprocessing, the model itself, and the reading of its outputs."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from drivecl.arrays import Floats, Pixels
from drivecl.policies.imported.core import Core
from drivecl.policies.imported.preprocessing import prepared
from drivecl.policies.network import in_batches
from drivecl.store.imported import Imported, Readout
from drivecl.store.records import Rig


@dataclass(frozen=True)
class ImportedPolicy:
    core: Core
    imported: Imported
    rig: Rig

    def controls(self, frames: Pixels) -> Mapping[str, Floats]:
        def decide(batch: Pixels) -> dict[str, Tensor]:
            values = np.concatenate(self.outputs(batch), axis=1, dtype=np.float32)
            return read_out(torch.from_numpy(values), self.imported.readouts)

        return in_batches(decide, frames)

    def outputs(self, frames: Pixels) -> list[Floats]:
        return self.core.outputs(
            prepared(frames, self.imported.preprocessing, self.imported.layout, self.rig)
        )

    def stored(self) -> dict[str, Tensor]:
        return self.core.stored()


def read_out(values: Tensor, readouts: Mapping[str, Readout]) -> dict[str, Tensor]:
    """From all of a model's output values, (n, values), to n of each control."""
    controls = {}
    for name, one in readouts.items():
        value = values[:, one.first : one.first + one.bins].argmax(1) if one.bins else values[:, one.first]
        controls[name] = value.float() * one.gain + one.offset
    return controls
