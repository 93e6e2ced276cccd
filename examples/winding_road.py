"""The least that an environment needs. Drive it with `sim.env=examples/winding_road.py:WindingRoad`."""

from typing import Any

import gymnasium
import numpy as np


class WindingRoad(gymnasium.Env[Any, Any]):
    metadata = {"render_fps": 10}  # noqa: RUF012
    action_space = gymnasium.spaces.Box(-1, 1, (1,))  # steering, with right positive

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        super().reset(seed=seed)
        self.middle = np.sin(np.arange(150) / 12 + self.np_random.uniform(0, 7))  # metres, for each step
        self.steps, self.car = 0, self.middle[0]
        picture, *_, info = self.step([0])
        return picture, info

    def step(self, action: Any) -> Any:
        self.steps, self.car = self.steps + 1, self.car + 0.3 * action[0]
        ahead = self.middle[self.steps : self.steps + 32] - self.car
        road = np.abs(np.linspace(-3, 3, 64) - ahead[::-1, None]) < 0.5
        picture = np.where(road[..., None], (90, 90, 90), (60, 160, 60)).astype(np.uint8)
        failed, finished = abs(ahead[0]) > 0.5, self.steps == 100
        return picture, 0, failed, finished, {"expert_steering": ahead[2]}
