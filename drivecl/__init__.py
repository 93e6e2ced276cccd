"""Fix one corner case of a steering model without breaking the rest."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium

from drivecl.errors import DriveclError, InputError

if TYPE_CHECKING:
    from drivecl.api.extensions import register_environment, register_network, register_selector
    from drivecl.api.results import Result
    from drivecl.api.workspace import Workspace

__all__ = [
    "DriveclError",
    "InputError",
    "Result",
    "Workspace",
    "register_environment",
    "register_network",
    "register_selector",
]

gymnasium.register(
    id="drivecl/LaneKeeping-v0",
    entry_point="drivecl.sim.env:LaneKeepingEnv",
    vector_entry_point="drivecl.sim.env:LaneKeepingVectorEnv",
)
gymnasium.register(id="drivecl/UnityLaneKeeping-v0", entry_point="drivecl.sim.unity.env:UnityLaneKeepingEnv")


def __getattr__(name: str) -> Any:
    """The interface loads on first use, so that `import drivecl.selection` does not wait for it."""
    if name not in __all__:
        raise AttributeError(f"module 'drivecl' has no attribute {name!r}")
    module = {"Workspace": "workspace", "Result": "results"}.get(name, "extensions")
    return getattr(import_module(f"drivecl.api.{module}"), name)
