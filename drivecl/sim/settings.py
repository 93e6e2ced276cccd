"""Which simulator to drive in, and how to reach it."""

from dataclasses import dataclass, fields

from drivecl.errors import InputError, require_choice, require_range
from drivecl.runtime import plugins

SIMULATORS = ("builtin", "unity")


@dataclass
class SimSettings:
    name: str = "builtin"
    executable: str | None = None  # a Unity build to launch; None waits for the editor's Play button
    port: int | None = None  # None: the editor's 5004, or any free one for a build
    timeout_s: float = 60.0  # for Unity to connect, and for each of its answers

    def __post_init__(self) -> None:
        require_choice("sim", self.name, [*SIMULATORS, *plugins.environments])
        require_range("sim.timeout_s", self.timeout_s, 1, 86_400)
        if self.port is not None:
            require_range("sim.port", self.port, 1024, 65_535)
        for setting in fields(self):
            if (
                self.name != "unity"
                and setting.name != "name"
                and getattr(self, setting.name) != setting.default
            ):
                raise InputError(f"sim.{setting.name} needs sim=unity beside it.")
