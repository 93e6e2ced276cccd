"""Gymnasium's CarRacing, with what a steering model needs: a steady speed, a judge and an expert.

It needs `pip install box2d-py`, which builds with swig.
Drive it with `sim=gymnasium sim.env=examples/car_racing.py:Racing-v0`.
"""

import math
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.box2d.car_racing import FPS, TRACK_WIDTH, CarRacing

SPEED = 35.0  # in the track's units a second; the track is 13 wide
AIM_TILES = 3
DASHBOARD_PX = 12  # it shows the wheel's angle, which a model would learn to copy


class Racing(gymnasium.Env[Any, Any]):
    metadata = {"render_fps": FPS, "render_modes": []}  # noqa: RUF012
    observation_space = gymnasium.spaces.Box(0, 255, (96 - DASHBOARD_PX, 96, 3), np.uint8)
    action_space = gymnasium.spaces.Box(-1, 1, (1,))

    def __init__(self) -> None:
        self.race: Any = CarRacing()

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.race.reset(seed=seed)
        self.race.t = 1.0  # its first second only zooms in
        self.middle = np.array(self.race.track)[:, 2:]
        picture, _, _, _, info = self.step([0.0])
        return picture, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        car = self.race.car.hull
        gas = 0.3 if car.linearVelocity.length < SPEED else 0.0
        picture, reward, ended, _, _ = self.race.step(np.array([action[0], gas, 0.0]))
        distances = np.linalg.norm(self.middle - car.position, axis=1)
        aim = self.middle[(distances.argmin() + AIM_TILES) % len(self.middle)]
        right, ahead = car.GetLocalPoint(tuple(aim))
        info = {"expert_steering": math.atan2(right, ahead)}
        return picture[:-DASHBOARD_PX], reward, bool(distances.min() > TRACK_WIDTH), ended, info


gymnasium.register("Racing-v0", "car_racing:Racing", max_episode_steps=20 * FPS)
