"""The Donkey simulator through gym-donkeycar, with an expert that steers by the cross-track error.

Install the client from its repository, tawnkramer/gym-donkeycar: the release on PyPI is older than Gymnasium.
Start the simulator, and give `--config examples/donkey_sim.yaml`. It has run only against a stand-in.
"""

from typing import Any

import gym_donkeycar  # noqa: F401  (it registers its tracks)
import gymnasium

STEERING_PER_M, STEERING_PER_M_A_STEP = 0.5, 5.0


class WithExpert(gymnasium.Wrapper[Any, Any, Any, Any]):
    def reset(self, **arguments: Any) -> tuple[Any, dict[str, Any]]:
        picture, info = self.env.reset(**arguments)
        self.last_error_m = info["cte"]
        return picture, self._advised(info)

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        picture, reward, terminated, truncated, info = self.env.step(action)
        return picture, reward, terminated, truncated, self._advised(info)

    def _advised(self, info: dict[str, Any]) -> dict[str, Any]:
        """The error is taken as positive to the right of the lane's middle."""
        drift_m, self.last_error_m = info["cte"] - self.last_error_m, info["cte"]
        return {**info, "expert_steering": -STEERING_PER_M * info["cte"] - STEERING_PER_M_A_STEP * drift_m}


def track(name: str = "donkey-generated-track-v0", **conf: Any) -> WithExpert:
    """`conf` is the client's, such as `port` or `max_cte`."""
    return WithExpert(gymnasium.make(name, conf=conf))
