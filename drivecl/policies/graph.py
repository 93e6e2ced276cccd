"""A torch module as plain data: the list of torch's own operators that it ran for one frame.

Such a graph is stored without code, trains as the module would, and is what the exports are written from.
"""

import operator
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import torch
from torch import Tensor, fx

from drivecl.errors import InputError

_PICK = "getitem"  # takes one result of an operator that has several
_RESIZES = ("_upsample_bilinear2d_aa.default", "upsample_bilinear2d.default", "upsample_nearest2d.default")

# Besides torch's "core" set, which holds nothing but arithmetic.
_ALSO_ALLOWED = ("native_batch_norm.default", "reshape.default", *_RESIZES)
_COPIES = ("alias.default", "clone.default", "detach.default", "lift_fresh_copy.default")
_KEYWORDS_OF_STORAGE = ("layout", "memory_format", "pin_memory")


class Step(NamedTuple):
    """Its arguments are JSON. `{"value": NAME}` stands for the input, a weight or an earlier result."""

    name: str  # of its result
    operator: str
    arguments: list[Any]
    keywords: dict[str, Any]

    @property
    def inputs(self) -> list[str]:
        return list(_named([self.arguments, list(self.keywords.values())]))

    def resolved(self, values: Mapping[str, Any], device: torch.device) -> tuple[list[Any], dict[str, Any]]:
        def real(argument: Any) -> Any:
            match argument:
                case {"value": name}:
                    return values[name]
                case {"dtype": name} if isinstance(dtype := getattr(torch, name, None), torch.dtype):
                    return dtype
                case {"device": _}:
                    return device
                case list():
                    return list(map(real, argument))
            return argument

        return real(self.arguments), {key: real(argument) for key, argument in self.keywords.items()}

    def run(self, values: Mapping[str, Any], device: torch.device) -> Any:
        arguments, keywords = self.resolved(values, device)
        return _operator(self.operator)(*arguments, **keywords)


class Graph(NamedTuple):
    input: str
    steps: list[Step]
    outputs: list[str]

    def between(self, known: Collection[str], wanted: Collection[str]) -> list[Step]:
        """The steps that lead from the known values and the weights to the wanted ones."""
        needed, steps = set(wanted), []
        for step in reversed(self.steps):
            if step.name in needed and step.name not in known:
                steps.append(step)
                needed.update(step.inputs)
        return steps[::-1]

    def varying(self) -> list[Step]:
        """The steps whose result depends on the picture."""
        names, steps = {self.input}, []
        for step in self.steps:
            if names.intersection(step.inputs):
                names.add(step.name)
                steps.append(step)
        return steps


class Part:
    """The piece of a graph from one value to others. It is mapped over a batch, so no frames mix."""

    def __init__(self, graph: Graph, start: str, ends: Sequence[str]) -> None:
        self._start, self._ends, self._steps = start, ends, graph.between([start], ends)
        last_uses = {name: step.name for step in self._steps for name in step.inputs if name not in ends}
        self._spent = [
            [name for name in set(one.inputs) if last_uses.get(name) == one.name] for one in self._steps
        ]

    def __call__(self, weights: Mapping[str, Tensor], batch: Tensor) -> list[Tensor]:
        """`batch` stacks values of the start's shape. Each end is given as (n, values)."""

        def run(value: Tensor) -> list[Tensor]:
            values = {**weights, self._start: value}
            for step, spent in zip(self._steps, self._spent, strict=True):
                values[step.name] = step.run(values, batch.device)
                for name in spent:
                    del values[name]
            return [values[name].reshape(-1) for name in self._ends]

        # A traced graph has the types that it was traced with.
        with torch.autocast(batch.device.type, enabled=False):
            ends: list[Tensor] = (
                torch.vmap(run)(batch) if len(batch) > 1 else [one[None] for one in run(batch[0])]
            )
        return ends


@torch.no_grad()
def trace(function: Callable[[Tensor], Any], example: Tensor) -> tuple[Graph, dict[str, Tensor]]:
    """The graph for an input like `example`, and by name the very tensors that it uses as weights."""
    from torch._decomp import core_aten_decompositions  # these take a second to load
    from torch.fx.experimental.proxy_tensor import make_fx

    simpler = {
        key: rule for key, rule in core_aten_decompositions().items() if _name(key) not in _ALSO_ALLOWED
    }
    # The second pass rewrites what the first did in place, and what is not among the core operators.
    traced = make_fx(torch.func.functionalize(make_fx(function)(example)), simpler)(example)
    traced.graph.eliminate_dead_code()
    names: dict[fx.Node, str] = {}
    steps, weights = [], dict[str, Tensor]()
    first, *nodes, last = traced.graph.nodes

    def plain(argument: Any) -> Any:
        match argument:
            case fx.Node():
                return {"value": names.get(argument, argument.name)}
            case torch.dtype():
                return {"dtype": str(argument).removeprefix("torch.")}
            case torch.device():
                return {"device": None}
            case list() | tuple():
                return list(map(plain, argument))
        return argument

    for node in nodes:
        if node.op == "get_attr":
            weight = operator.attrgetter(node.target)(traced)
            names[node] = next((name for name, one in weights.items() if one is weight), node.name)
            weights[names[node]] = weight
        elif (name := _name(node.target)) in _COPIES or _only_restrides(node):
            names[node] = plain(node.args[0])["value"]
        else:
            # Without the copies, a view may need to be one.
            name = "reshape.default" if name == "view.default" else name
            name = name.replace("_.", ".")  # the second pass leaves in place what is done to constants
            _operator(name)
            keywords = {
                key: plain(one) for key, one in node.kwargs.items() if key not in _KEYWORDS_OF_STORAGE
            }
            steps.append(Step(node.name, name, plain(node.args), keywords))
    return Graph(first.name, steps, list(_named(plain(last.args)))), weights


def _only_restrides(node: fx.Node) -> bool:
    """Pooling down to 1 x 1 does this. Any other use of strides depends on how a tensor lies in memory."""
    if _name(node.target) != "as_strided.default":
        return False
    before, after = node.all_input_nodes[0].meta["val"], node.meta["val"]
    moved = (
        side > 1 and one != other
        for side, one, other in zip(after.shape, before.stride(), after.stride(), strict=False)
    )
    if before.shape != after.shape or any(moved):
        raise InputError("The model uses as_strided, which cannot be stored. Import it as ONNX.")
    return True


def _name(target: Any) -> str:
    return _PICK if target is operator.getitem else str(target).removeprefix("aten.")


@cache
def _operator(name: str) -> Callable[..., Any]:
    if name == _PICK:
        return operator.getitem
    family, _, overload = name.partition(".")
    found: Any = getattr(getattr(torch.ops.aten, family, None), overload, None)
    tags = getattr(found, "tags", ())
    if torch.Tag.nondeterministic_seeded in tags:
        raise InputError(f"The model draws random numbers as it drives ({name}), so no score would repeat.")
    if torch.Tag.core not in tags and name not in _ALSO_ALLOWED:
        raise InputError(
            f"The model uses {name}, which is a custom operator or none of torch's core ones. "
            "Write that layer with plain torch layers, or import the model as ONNX."
        )
    return found  # type: ignore[no-any-return]


def _named(argument: Any) -> Iterator[str]:
    if isinstance(argument, dict) and "value" in argument:
        yield argument["value"]
    elif isinstance(argument, list):
        for one in argument:
            yield from _named(one)
