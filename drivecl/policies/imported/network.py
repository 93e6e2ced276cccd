"""An imported Keras or torch model as a network that the loop can retrain."""

from collections.abc import Mapping
from dataclasses import replace

import torch
from torch import Tensor, nn

from drivecl.arrays import Floats, Pixels
from drivecl.errors import InputError
from drivecl.policies.graph import Graph, Part
from drivecl.policies.imported.policy import ImportedPolicy, read_out
from drivecl.policies.imported.preprocessing import prepared_in_floats
from drivecl.policies.imported.traced_core import TracedCore
from drivecl.policies.inputs import Framing
from drivecl.policies.network import Network, huber_loss
from drivecl.policies.policy import STEERING
from drivecl.runtime.hardware import device
from drivecl.store.imported import Readout

_CONVOLUTION, _DENSE = "convolution.default", ("mm.default", "addmm.default")
_LEAST_CHANCE = 1e-12


class ImportedNetwork(Network):
    """It is trained on whole frames, and prepares them itself. Dropout and batch statistics stay fixed."""

    trains_in_halves = True

    def __init__(self, policy: ImportedPolicy, core: TracedCore) -> None:
        rig, readouts = policy.rig, policy.imported.readouts
        whole = Framing(replace(rig, crop_top_px=0, crop_bottom_px=0), rig.working_size_px[::-1])
        super().__init__(rig, whole, readouts[STEERING].typical_size)
        self._policy, self._core, self.control_names = policy, core, tuple(readouts)
        core.weights.update({name: nn.Parameter(core.weights[name]) for name in core.learning})
        self._learning = nn.ParameterList(core.weights[name] for name in core.learning)
        graph, values = core.graph, {**core.weights}
        values[graph.input] = torch.zeros(core.layout.shape(1), device=device())
        with torch.no_grad():
            values.update((step.name, step.run(values, device())) for step in graph.steps)
        middle = _features_of(graph, {name for name, one in values.items() if isinstance(one, Tensor)})
        self._body, self._head = Part(graph, graph.input, [middle]), Part(graph, middle, graph.outputs)
        self._feature_shape, self.feature_count = values[middle].shape, values[middle].numel()
        self.to(device())

    def features(self, fitted: Tensor) -> Tensor:
        imported = self._policy.imported
        with torch.autocast(fitted.device.type, enabled=False):
            pictures = prepared_in_floats(fitted, imported.preprocessing, imported.layout, self.rig)
        return self._body(self._core.weights, pictures[:, None])[0]

    def decide(self, features: Tensor) -> dict[str, Tensor]:
        return read_out(self._values(features), self._policy.imported.readouts)

    def loss(self, features: Tensor, targets: Mapping[str, Tensor], beta: float) -> Tensor:
        values, readouts = self._values(features), self._policy.imported.readouts
        controls = read_out(values, readouts)
        losses = [
            _bins_loss(values, one, targets[name])
            if one.bins
            else huber_loss(controls[name], targets[name], one.typical_size, beta)
            for name, one in readouts.items()
        ]
        return torch.stack(losses).sum()

    def freeze_for_retraining(self) -> None:
        if not self._learning:
            raise InputError(
                "All the model's layers are frozen, so it cannot learn. Import a trainable copy."
            )
        # Dense layers would learn a correction by heart. Convolutions must find what it has that is new.
        dense = [weights for weights in self._learning if weights.dim() == 2]
        if any(weights.dim() == 4 for weights in self._learning):
            for weights in dense:
                weights.requires_grad_(False)

    def stored(self) -> dict[str, Tensor]:
        return {name: one.detach() for name, one in self._core.stored().items()}

    def forward(self, frames: Tensor) -> dict[str, Tensor]:
        return self.decide(self.features(frames))

    def controls(self, frames: Pixels) -> Mapping[str, Floats]:
        return self._policy.controls(frames)

    def _values(self, features: Tensor) -> Tensor:
        return torch.cat(self._head(self._core.weights, features.reshape(-1, *self._feature_shape)), dim=1)


def network_of(policy: ImportedPolicy) -> ImportedNetwork | None:
    """None for a frozen file."""
    return ImportedNetwork(policy, policy.core) if isinstance(policy.core, TracedCore) else None


def _features_of(graph: Graph, tensors: set[str]) -> str:
    """What the first dense layer after the last convolution takes, or the last value before that layer
    through which all else flows. Without such a layer, the last convolution stands for it.
    """
    steps = graph.varying()
    last = max((number for number, one in enumerate(steps) if one.operator == _CONVOLUTION), default=0)
    head = next((number for number in range(last, len(steps)) if steps[number].operator in _DENSE), last)
    names = [graph.input, *(step.name for step in steps)]
    needed_later = {*graph.outputs, *(name for step in steps[head:] for name in step.inputs)}
    for number in range(head, 0, -1):
        if names[number] in tensors and needed_later.isdisjoint(names[:number]):
            return names[number]
        needed_later.update(steps[number - 1].inputs)
    return graph.input


def _bins_loss(values: Tensor, readout: Readout, targets: Tensor) -> Tensor:
    """Cross-entropy. A target between two bins is shared by both, and one of NaN adds nothing."""
    assert readout.bins
    places = ((targets - readout.offset) / readout.gain).clamp(0, readout.bins - 1)
    shares = (1 - (torch.arange(readout.bins, device=values.device) - places[:, None]).abs()).clamp(min=0)
    chances = values[:, readout.first : readout.first + readout.bins]
    return -(shares.nan_to_num() * (chances + _LEAST_CHANCE).log()).sum(dim=1).mean()
