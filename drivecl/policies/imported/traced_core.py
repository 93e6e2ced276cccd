"""A Keras or torch model as a graph of torch's operators, so that it needs neither Keras nor its own code."""

import json
from collections.abc import Callable, Collection, Mapping
from copy import deepcopy
from typing import Any, Self

import torch
from torch import Tensor, nn

from drivecl.arrays import Floats
from drivecl.errors import InputError
from drivecl.policies.graph import Graph, Part, Step, trace
from drivecl.policies.imported.core import FILE, Core, Wanted, as_bytes, as_tensor, require_sizes
from drivecl.runtime.hardware import device
from drivecl.store.imported import Layout

_GRAPH = "graph"  # the name of the stored tensor that holds the JSON


class TracedCore(Core):
    """Opens what `stored` gave. `own_names` maps the owner's name of each weight to the graph's."""

    def __init__(self, tensors: Mapping[str, Tensor]) -> None:
        self._unchanging = {name: tensors[name] for name in (_GRAPH, FILE) if name in tensors}
        self.weights = {
            name: one.to(device()) for name, one in tensors.items() if name not in self._unchanging
        }
        fields = json.loads(as_bytes(tensors[_GRAPH]))
        first, steps, outputs = fields["graph"]
        self.graph, self.layout = (
            Graph(first, [Step(*step) for step in steps], outputs),
            Layout(*fields["layout"]),
        )
        self.own_names: dict[str, str] = fields["own_names"]
        self.learning: list[str] = fields["learning"]
        self._whole = Part(self.graph, first, outputs)

    @classmethod
    def of(
        cls,
        model: Callable[[Tensor], Any],
        layout: Layout,
        own: Mapping[str, Tensor],
        learning: Collection[str],
    ) -> Self:
        """`own` are the model's weights by its own names, and `learning` those of them that may change."""
        require_sizes([[sum(one.numel() for one in own.values())]])
        graph, weights = trace(lambda picture: _flattened(model(picture)), torch.zeros(layout.shape(1)))
        used, own_names = set(weights), {}
        for name, weight in own.items():
            own_names[name] = next(
                (key for key, one in weights.items() if one is weight), f"unused{len(weights)}"
            )
            weights[own_names[name]] = weight
        changing = sorted(used.intersection(own_names[name] for name in learning))
        fields = {"graph": graph, "layout": layout, "own_names": own_names, "learning": changing}
        copies = {name: one.detach().clone() for name, one in weights.items()}
        return cls({**copies, _GRAPH: as_tensor(json.dumps(fields).encode())})

    @torch.inference_mode()
    def outputs(self, pictures: Floats) -> list[Floats]:
        batch = torch.from_numpy(pictures).to(device())[:, None]
        return [one.float().cpu().numpy() for one in self._whole(self.weights, batch)]

    def stored(self) -> dict[str, Tensor]:
        return {**self.weights, **self._unchanging}

    def own_weights(self) -> dict[str, Tensor]:
        return {own: self.weights[name].detach().cpu().clone() for own, name in self.own_names.items()}


def trace_module(module: nn.Module, wanted: Wanted) -> TracedCore:
    """As it runs in `eval` mode, on (n, channels, height, width). The module itself is left as it is."""
    if any(kind.__module__.startswith("keras.") for kind in type(module).__mro__):
        raise InputError('Save a Keras model first, with model.save("mine.keras"), and import that file.')
    if not isinstance(module, nn.Module) or isinstance(module, torch.jit.ScriptModule):
        raise InputError(f"import takes a path or a plain torch module, not {type(module).__name__}.")
    copy, layout = deepcopy(module).cpu().float().eval(), wanted.layout._replace(channels_first=True)
    parameters = dict(copy.named_parameters())
    # A module that is frozen as a whole was only made ready for driving.
    learning = [name for name, one in parameters.items() if one.requires_grad] or list(parameters)
    try:
        return TracedCore.of(copy, layout, copy.state_dict(keep_vars=True), learning)
    except (AssertionError, RuntimeError, TypeError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"The module cannot be followed on one picture of {layout.shape(1)}: {cause}\n"
            "Give its size as model.width_px and model.height_px. Its steps must not depend on the pixels."
        ) from error


def _flattened(outputs: Any) -> list[Tensor]:
    if isinstance(outputs, Tensor):
        return [outputs]
    return [
        one
        for part in (outputs.values() if isinstance(outputs, Mapping) else outputs)
        for one in _flattened(part)
    ]
