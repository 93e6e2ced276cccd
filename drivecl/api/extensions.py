"""Plug in code of your own. A workspace stores only its name, so register it before each use."""

# `help` and `inspect` would fail on an annotation whose module is imported for type checkers alone.
from __future__ import annotations

import re
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from drivecl.arrays import Floats
from drivecl.errors import InputError
from drivecl.learning.settings import MEMORY_METHODS
from drivecl.policies.policy import BUILT_IN_NETWORK
from drivecl.runtime import plugins
from drivecl.sim.settings import SIMULATORS

if TYPE_CHECKING:
    from torch import nn

    from drivecl.sim.environment import Environment


def register_selector(
    name: str, select: Callable[[Floats, Floats, int, np.random.Generator], ArrayLike]
) -> None:
    """Offer `memory=NAME`.

    `select(features, steering, budget, rng)` gets a row of the network's features and a label for each frame,
    and returns up to `budget` different row numbers. It is called for the first training's frames, and for
    each correction's.
    """
    _register(plugins.selectors, name, select, MEMORY_METHODS)


def register_network(name: str, make: Callable[[], nn.Module]) -> None:
    """Offer `network=NAME`.

    `make()` gives a new torch module, from (n, 3, 66, 200) RGB on a scale of -1..1 to n rows of features.
    drivecl adds the layers that steer by them, and chooses the memory by them.
    """
    _register(plugins.networks, name, make, [BUILT_IN_NETWORK])


def register_environment(name: str, kind: type[Environment]) -> None:
    """Offer `sim=NAME`. `kind` is a subclass of `drivecl.sim.environment.Environment`."""
    _register(plugins.environments, name, kind, SIMULATORS)


def _register(registry: plugins.Plugins, name: str, code: Callable[..., Any], taken: Collection[str]) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name) or name in (*taken, "null", "true", "false"):
        raise InputError(f"A plugin needs a name of its own, in small letters, digits and '_', not {name!r}.")
    plugins.add(registry, name, code)
