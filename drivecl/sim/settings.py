"""Which simulator to drive in, and how to reach it."""

from dataclasses import dataclass, field
from typing import Any

from drivecl.errors import InputError, require_choice, require_range
from drivecl.runtime import plugins
from drivecl.sim.camera import MAX_SIDE_PX

SIMULATORS = ("builtin", "gymnasium", "unity")
MAX_ACTIONS = 64

_OF_UNITY = ("executable", "port", "timeout_s")


class UnsetError(InputError):
    """A setting that has to be given. `check` goes on with the guess."""

    def __init__(self, message: str, setting: str, guess: Any) -> None:
        super().__init__(message)
        self.setting, self.guess = setting, guess


@dataclass
class SimSettings:
    name: str = "builtin"
    executable: str | None = None  # a Unity build to launch; None waits for the editor's Play button
    port: int | None = None  # None: the editor's 5004, or any free one for a build
    timeout_s: float = 60.0  # for the simulator to start, and for each of its answers

    # The rest are for sim=gymnasium.
    env: Any = None  # MODULE:ID, FILE.py:ID or a registered ID; or a list, each a scenario
    kwargs: dict[str, Any] = field(default_factory=dict)  # for gymnasium.make
    python: str | None = None  # the interpreter that runs it; None: drivecl's own
    copies: int = 1  # that score a model side by side
    hz: float | None = None  # None: its metadata's render_fps
    real_time: bool = False  # it moves on by the clock, whether or not it is stepped
    drive_s: float = 300.0  # a drive that lasts this long is finished
    picture: str | None = None  # its key in the observation, or `render`; None: the only picture
    bgr: bool = False
    crop_top_px: int = 0
    crop_bottom_px: int = 0
    steering_action: int | None = None  # None: the one that is named for it, or else the first
    steering_positive: str = "right"
    lock_deg: float = 25.0  # the road wheel's angle at the steering action's limit
    actions: Any = None  # the values at which the other actions are held
    expert: str = "expert_steering"  # a key of info
    failure: Any = None  # keys of info that fail a drive; None: terminated does
    success: str | None = None  # a key of info that makes a terminated drive a finished one

    def __post_init__(self) -> None:
        require_choice("sim", self.name, [*SIMULATORS, *plugins.environments])
        require_range("sim.timeout_s", self.timeout_s, 1, 86_400)
        if self.port is not None:
            require_range("sim.port", self.port, 1024, 65_535)
        for setting, value in vars(self).items():
            kinds = ["gymnasium"] * (setting not in _OF_UNITY[:2]) + ["unity"] * (setting in _OF_UNITY)
            if setting != "name" and self.name not in kinds and value != getattr(SimSettings, setting, {}):
                raise InputError(f"sim.{setting} needs sim={' or sim='.join(kinds)} beside it.")
        if self.name == "gymnasium":
            self._check_gymnasiums()

    def _check_gymnasiums(self) -> None:
        self.env, self.failure = _words("sim.env", self.env), _words("sim.failure", self.failure)
        if not self.env:
            raise InputError("sim=gymnasium needs sim.env, such as sim.env=package.module:Id.")
        require_range("sim.copies", self.copies, 1, 64)
        require_range("sim.hz", 1 if self.hz is None else self.hz, 0.1, 1000)
        require_range("sim.drive_s", self.drive_s, 1, 86_400)
        require_range("sim.crop_top_px", self.crop_top_px, 0, MAX_SIDE_PX)
        require_range("sim.crop_bottom_px", self.crop_bottom_px, 0, MAX_SIDE_PX)
        require_range("sim.steering_action", self.steering_action or 0, 0, MAX_ACTIONS - 1)
        require_choice("sim.steering_positive", self.steering_positive, ("right", "left"))
        require_range("sim.lock_deg", self.lock_deg, 1, 90)
        if self.actions is not None:
            self.actions = self.actions if isinstance(self.actions, list) else [self.actions]
            if not all(isinstance(value, int | float) and abs(value) < 1e9 for value in self.actions):
                raise InputError(f"sim.actions takes numbers, such as [0.3,0], not {self.actions!r:.60}.")


def _words(setting: str, value: object) -> list[str] | None:
    words = value if isinstance(value, list) else [] if value is None else [value]
    if not all(isinstance(word, str) and word for word in words):
        raise InputError(f"{setting} takes a name or a list of names, not {value!r:.60}.")
    return list(map(str, words)) or None
