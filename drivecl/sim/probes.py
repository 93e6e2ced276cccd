"""Short drives that find out how an environment behaves. They use `dev` roads, and no model."""

import math
import time
from collections.abc import Callable, Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from drivecl.arrays import Pixels
from drivecl.metrics.judge import Event
from drivecl.sim.environment import Drive, Environment, Request
from drivecl.world.episode import Episode
from drivecl.world.scenarios import Scenario

_SMALL_SIDE_PX = 128
_REPEAT_STEPS, _REPEAT_S, _WINDOW_STEPS = 600, 5.0, 10
_WAIT_S = 0.4
# Physics that differs in its last digits makes edges flicker, and is still the same drive.
_SAME_SHARE = 0.4  # of the change from one frame to the next
_LEAD_IN_S, _TURN_S, _TURN = 1.5, 0.7, 0.3
_BLUR_PX, _LEAST_SLIDE_PX = 3, 0.3
_WAITS, _RUSH_FACTOR = 4, 1.5


class Trace(NamedTuple):
    """One drive, until its first event. There is a frame before each step, and one after the last."""

    frames: list[Pixels]  # shrunk
    steering: list[float]
    event: Event | None
    finished: bool
    steps_per_s: float  # by the clock


def titles(environment: Environment) -> list[str]:
    return list(environment.scenarios([Scenario()]))


def dev_episodes(environment: Environment, title: str, count: int) -> list[Episode]:
    return environment.episodes(Request(count, "dev", 0), title)


def by_the_expert(drive: Drive, step: int) -> float:
    """Straight ahead, where there is none."""
    steering = drive.expert_steering()
    return 0.0 if math.isnan(steering) else steering


def traced(
    environment: Environment,
    episode: Episode,
    steer: Callable[[Drive, int], float] = by_the_expert,
    steps: float = math.inf,
    seconds: float = math.inf,
    waits_before: Collection[int] = (),
) -> Trace:
    """Drive for at most so many steps, and seconds by the clock. `waits_before` are steps that come late."""
    drive, steering, event = environment.start(0, episode), list[float](), None
    frames, began_s = [shrunk(environment.look([drive.view()])[0])], time.perf_counter()
    while not (drive.finished or event) and len(steering) < steps and time.perf_counter() - began_s < seconds:
        if len(steering) in waits_before:
            time.sleep(_WAIT_S)
        steering.append(steer(drive, len(steering)))
        event = drive.step(steering[-1])
        frames.append(shrunk(environment.look([drive.view()])[0]))
    return Trace(frames, steering, event, drive.finished, len(steering) / (time.perf_counter() - began_s))


def repeats(environment: Environment, title: str) -> bool:
    """Whether one seed and equal steering give one drive."""
    if environment.repeats_exactly or environment.runs_in_real_time:
        return environment.repeats_exactly
    return probed_to_repeat(environment, title)


def probed_to_repeat(environment: Environment, title: str, seconds: float = _REPEAT_S) -> bool:
    """The second drive has a wait in it, which shows up a world that moves on by the clock."""
    (episode,) = dev_episodes(environment, title, 1)
    first = traced(environment, episode, steps=_REPEAT_STEPS, seconds=seconds)
    count = len(first.steering)
    again = traced(
        environment,
        episode,
        lambda _, step: first.steering[step],
        count,
        waits_before=[count // 4],
    )
    return is_same_drive(first, again)


def is_same_drive(one: Trace, other: Trace) -> bool:
    """Each stretch must agree by itself, since only a hazard's place may be left to chance."""
    if (len(one.frames), one.event) != (len(other.frames), other.event):
        return False
    gaps = [difference(*pair) for pair in zip(one.frames, other.frames, strict=True)]
    changed = np.array(changes(one.frames))
    return all(
        np.mean(gaps[at : at + _WINDOW_STEPS + 1])
        <= _SAME_SHARE * max(changed[at : at + _WINDOW_STEPS].mean(), changed.mean())
        for at in range(0, len(changed), _WINDOW_STEPS)
    )


def moves_on_while_waiting(environment: Environment, episode: Episode) -> bool:
    """Whether a step that comes late changes the picture by more than the steps around it do."""
    late = range(6, 6 * _WAITS + 1, 6)
    changed = changes(traced(environment, episode, steps=late[-1] + 3, waits_before=late).frames)
    rushed = [
        max(changed[step : step + 2]) > _RUSH_FACTOR * max(*changed[step - 2 : step], changed[step + 2])
        for step in late
        if step + 2 < len(changed)
    ]
    return 2 * sum(rushed) > len(rushed)


def turning_side(environment: Environment, episodes: Sequence[Episode], safe_steps: int) -> int:
    """1 if positive steering turns the car right on all these roads, -1 if left, and 0 if that is unclear.

    A camera that turns or moves to the right sees what is ahead of it slide to the left. The turns begin
    once the car has gathered speed, but well before `safe_steps`, when it may have left the road.
    """
    lead_in, turn = (
        min(round(_LEAD_IN_S * environment.hz), safe_steps // 2),
        max(2, round(_TURN_S * environment.hz)),
    )

    def slide_px(episode: Episode, steering: float) -> float:
        def steer(drive: Drive, step: int) -> float:
            return by_the_expert(drive, step) if step < lead_in else steering

        frames = traced(environment, episode, steer, lead_in + turn).frames[lead_in:]
        return sum(_slide_px(*pair) for pair in pairwise(frames))

    gaps_px = [slide_px(episode, -_TURN) - slide_px(episode, _TURN) for episode in episodes]
    sides = {int(np.sign(gap_px)) for gap_px in gaps_px if abs(gap_px) > _LEAST_SLIDE_PX}
    return sides.pop() if len(sides) == 1 else 0


def _slide_px(before: Pixels, after: Pixels) -> float:
    """How far the upper two thirds slid to the right, by least squares (Lucas and Kanade 1981)."""
    first, second = (
        gaussian_filter(frame[: 2 * len(frame) // 3].astype(float), (1, _BLUR_PX, 0))
        for frame in (before, after)
    )
    slopes = np.gradient((first + second) / 2, axis=1)
    return float(np.vdot(slopes, first - second) / (np.vdot(slopes, slopes) + 1e-9))


def shrunk(frame: Pixels, side_px: int = _SMALL_SIDE_PX) -> Pixels:
    """To at most that many pixels on its longer side."""
    scale = side_px / max(frame.shape)
    if scale >= 1:
        return frame
    size_px = [max(1, round(scale * side)) for side in frame.shape[1::-1]]
    return np.asarray(cv2.resize(frame, size_px, interpolation=cv2.INTER_AREA), np.uint8)


def changes(frames: Sequence[Pixels]) -> list[float]:
    return [difference(*pair) for pair in pairwise(frames)]


def difference(one: Pixels, other: Pixels) -> float:
    """The mean, of 255."""
    return float(cv2.absdiff(one, other).mean())
