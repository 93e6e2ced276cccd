"""The settings of `export` and `pilot`."""

import re
from dataclasses import dataclass

from drivecl.errors import InputError, require_range
from drivecl.runtime.paths import HOST


@dataclass
class ExportConfig:
    throttle: float | None = None  # a constant, in place of the model's own

    def __post_init__(self) -> None:
        require_range("throttle", self.throttle or 0, -1, 1)


@dataclass
class PilotConfig:
    speed_mph: float = 9.0  # the simulator's own unit
    host: str = "127.0.0.1"
    port: int = 4567  # 0: any that is free
    drives: int | None = None  # end after this many; None: at Ctrl-C

    def __post_init__(self) -> None:
        require_range("speed_mph", self.speed_mph, 1, 100)
        if not re.fullmatch(HOST, self.host):
            raise InputError(f"host must be this machine's address or name, not {self.host!r}.")
        require_range("port", self.port, 0, 65535)
        require_range("drives", 1 if self.drives is None else self.drives, 1, 100_000)
