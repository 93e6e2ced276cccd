"""The simulators as Gymnasium environments."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from drivecl.arrays import Floats, Pixels
from drivecl.errors import InputError, require_choice, require_options, require_range
from drivecl.metrics.judge import LANE_TOLERANCE_M
from drivecl.sim.builtin import BuiltinSimulator
from drivecl.sim.camera import MAX_SIDE_PX, Camera
from drivecl.sim.course_drive import CourseDrive
from drivecl.sim.simulator import Simulator
from drivecl.world.course import LANES, ROAD_STREAMS, DrivePlan
from drivecl.world.scenarios import Scenario
from drivecl.world.vehicle import STEPS_PER_S
from drivecl.world.weather import WEATHERS

_Info = dict[str, Any]


class _Task:
    """What the environments share: the simulator, the spaces, and the start of an episode."""

    def __init__(
        self,
        open_simulator: Callable[[Camera], Simulator],
        scenario: str = "normal",
        weather: str = "all",
        lane: str = "both",
        roads: str = "recording",
        width_px: int = 200,
        height_px: int = 66,
        latency_s: float = 0.0,
    ) -> None:
        require_choice("roads", roads, ROAD_STREAMS)
        require_range("width_px", width_px, 8, MAX_SIDE_PX)
        require_range("height_px", height_px, 8, MAX_SIDE_PX)
        self._scenario, self._roads = Scenario(scenario, latency_s=latency_s), roads
        self._weathers = require_options("weather", weather, WEATHERS, everything="all")
        self._lanes = require_options("lane", lane, LANES, everything="both")
        self.simulator = open_simulator(Camera(width_px, height_px))
        self.observation_space = Box(0, 255, (height_px, width_px, 3), np.uint8)
        self.action_space = Box(-1.0, 1.0, (1,), np.float32)

    def start(self, number: int, rng: np.random.Generator) -> CourseDrive:
        weather, lane = str(rng.choice(self._weathers)), str(rng.choice(self._lanes))
        plan = DrivePlan(self._scenario, weather, lane, self._roads, seed=int(rng.integers(2**31)), number=0)
        return CourseDrive(self.simulator, number, plan)


def _step(drive: CourseDrive, steering: float) -> tuple[float, bool, bool]:
    if drive.step(steering):
        return 0.0, True, False
    return (
        1 - drive.judge.lane_error_m(drive.station_m, drive.offset_m) / LANE_TOLERANCE_M,
        False,
        drive.finished,
    )


def _info(drive: CourseDrive) -> dict[str, float]:
    return {
        "station_m": drive.station_m,
        "offset_m": drive.offset_m,
        "expert_steering": drive.expert_steering(),
    }


def _steering(actions: ArrayLike, cars: int) -> list[float]:
    values = np.asarray(actions, np.float64).ravel()
    if len(values) != cars or not np.isfinite(values).all():
        raise InputError(f"Expected one finite steering value for each of {cars} car(s), not {values}.")
    return [float(value) for value in values]


class LaneKeepingEnv(gymnasium.Env[Pixels, Floats]):
    """Keep a lane, and merge where it closes, from the front camera alone.

    | observation | uint8 RGB, (height_px, width_px, 3): 66 x 200 by default                     |
    | action      | shape (1,), -1..1, positive right; 1 is 25 degrees at the road wheel         |
    | reward      | 1 on the lane centre, falling to 0 at 1 m from it                            |
    | start       | a new road, on the lane centre, at 15 m/s; a step is 1/30 s                  |
    | terminated  | at the first undesirable event                                               |
    | truncated   | at the end of the drive                                                      |
    | info        | `station_m`, `offset_m` and `expert_steering`                                |

    Keywords: `scenario`, `weather`, `lane`, `roads`, `width_px`, `height_px` and `latency_s`.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": STEPS_PER_S}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None, **task: Any) -> None:
        self._task = _Task(self._open_simulator, **task)
        self.render_mode = render_mode
        self.observation_space, self.action_space = self._task.observation_space, self._task.action_space

    def reset(self, *, seed: int | None = None, options: _Info | None = None) -> tuple[Pixels, _Info]:
        super().reset(seed=seed)
        self._drive = self._task.start(0, self.np_random)
        return self._look(), self._info()

    def step(self, action: Floats) -> tuple[Pixels, float, bool, bool, _Info]:
        reward, terminated, truncated = _step(self._drive, _steering(action, 1)[0])
        return self._look(), reward, terminated, truncated, self._info()

    def render(self) -> Any:
        return self._look() if self.render_mode else None

    def close(self) -> None:
        self._task.simulator.close()

    def _open_simulator(self, camera: Camera) -> Simulator:
        return BuiltinSimulator(camera)

    def _look(self) -> Pixels:
        return self._task.simulator.look([self._drive.view()]).squeeze(axis=0)

    def _info(self) -> _Info:
        return _info(self._drive)


class LaneKeepingVectorEnv(VectorEnv[Pixels, Floats, NDArray[Any]]):
    """`LaneKeepingEnv` for many cars, drawn on every core. Car i is seeded with `seed + i`."""

    metadata = {**LaneKeepingEnv.metadata, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(self, num_envs: int = 1, render_mode: str | None = None, **task: Any) -> None:
        self._task = _Task(BuiltinSimulator, **task)
        self.num_envs, self.render_mode = num_envs, render_mode
        self.single_observation_space = self._task.observation_space
        self.single_action_space = self._task.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._rngs = np.random.default_rng().spawn(num_envs)

    def reset(self, *, seed: int | None = None, options: _Info | None = None) -> tuple[Pixels, _Info]:
        super().reset(seed=seed)
        if seed is not None:
            self._rngs = [np.random.default_rng(seed + number) for number in range(self.num_envs)]
        self._drives = [self._task.start(number, rng) for number, rng in enumerate(self._rngs)]
        self._ended = np.zeros(self.num_envs, bool)
        return self._look(), self._infos()

    def step(self, actions: Floats) -> tuple[Pixels, NDArray[Any], NDArray[Any], NDArray[Any], _Info]:
        rewards = np.zeros(self.num_envs)
        terminated, truncated = np.zeros((2, self.num_envs), bool)
        for number, steering in enumerate(_steering(actions, self.num_envs)):
            if self._ended[number]:
                self._drives[number] = self._task.start(number, self._rngs[number])
            else:
                rewards[number], terminated[number], truncated[number] = _step(self._drives[number], steering)
        self._ended = terminated | truncated
        return self._look(), rewards, terminated, truncated, self._infos()

    def render(self) -> Any:
        return tuple(self._look()) if self.render_mode else None

    def close_extras(self, **_: Any) -> None:
        self._task.simulator.close()

    def _look(self) -> Pixels:
        return self._task.simulator.look([drive.view() for drive in self._drives])

    def _infos(self) -> _Info:
        infos: _Info = {}
        for number, drive in enumerate(self._drives):
            infos = self._add_info(infos, _info(drive), number)
        return infos
