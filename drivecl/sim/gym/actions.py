"""Between drivecl's steering, -1..1 with right positive, and an environment's action."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from drivecl.errors import InputError
from drivecl.sim.settings import MAX_ACTIONS, SimSettings, UnsetError

_GUESSED_THROTTLE = 0.3  # of its upper limit


class _Action(NamedTuple):
    name: str
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.name} {self.low:g}..{self.high:g}"


class Actions:
    """The steering action's limits are full lock. Where it has none, -1 and 1 are."""

    def __init__(self, name: str, facts: Mapping[str, Any], settings: SimSettings) -> None:
        actions = [_Action(*one) for one in facts["actions"] or ()]
        if not 1 <= len(actions) <= MAX_ACTIONS:
            raise InputError(
                f"{name} takes actions of {facts['action_space']:.200}. Steering needs a Box of floats, or a "
                f"Dict or Tuple of such, with up to {MAX_ACTIONS} numbers. Perhaps sim.kwargs can choose one."
            )
        named = (place for place, one in enumerate(actions) if "steer" in one.name.lower())
        self._place = next(named, 0) if settings.steering_action is None else settings.steering_action
        if self._place >= len(actions):
            raise InputError(f"sim.steering_action counts from 0, and {name} has {len(actions)} action(s).")
        _, low, high = actions.pop(self._place)
        low, high = (low, high) if math.isfinite(high - low) else (-1, 1)
        if low >= high:
            raise InputError(f"The steering action of {name} can only be {low:g}. Give sim.steering_action.")
        self._straight = (low + high) / 2
        self._to_lock = (high - low) / 2 * (1 if settings.steering_positive == "right" else -1)
        self._held = _held(name, actions, settings.actions)

    def action(self, steering: float) -> list[float]:
        turned = self._straight + self._to_lock * _within_lock(steering)
        return [*self._held[: self._place], turned, *self._held[self._place :]]

    def steering(self, told: object) -> float:
        """Of the steering action's value, or of a whole action. NaN for anything else."""
        if isinstance(told, list) and len(told) == len(self._held) + 1:
            told = told[self._place]
        if not isinstance(told, int | float) or not math.isfinite(told):
            return math.nan
        return _within_lock((told - self._straight) / self._to_lock)


def _within_lock(steering: float) -> float:
    return min(max(steering, -1.0), 1.0)


def _held(name: str, others: list[_Action], given: list[float] | None) -> list[float]:
    """They have no default, since a car that stands still would pass every drive."""
    listed = ", ".join(map(str, others))
    if others and given is None:
        guess = [min(max(0.0, one.low), one.high) for one in others]
        throttle = next((place for place, one in enumerate(others) if "brak" not in one.name.lower()), 0)
        guess[throttle] += _GUESSED_THROTTLE * min(others[throttle].high - guess[throttle], 1e3)
        example = ",".join(f"{value:.3g}" for value in guess)
        raise UnsetError(
            f"{name} has more actions than steering: {listed}. Hold them, as with sim.actions=[{example}].",
            "actions",
            [float(value) for value in example.split(",")],
        )
    given = given or []
    if len(given) != len(others):
        raise InputError(
            f"sim.actions has {len(given)} value(s), and {name} has {len(others)} action(s) besides steering."
        )
    # A Box keeps its limits as float32, so one of 0.1 is not quite 0.1.
    if not all(one.low - 1e-6 <= value <= one.high + 1e-6 for one, value in zip(others, given, strict=True)):
        raise InputError(f"sim.actions must lie within the limits of {name}: {listed}.")
    return given
