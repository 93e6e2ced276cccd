"""Hold one simulator of drivecl's courses against another: the same roads, under the same steering."""

import math
from typing import NamedTuple

from drivecl.arrays import Pixels
from drivecl.sim.environment import Environment, Request
from drivecl.sim.probes import difference
from drivecl.world.scenarios import Scenario
from drivecl.world.weather import WEATHERS

MOST_POSE_ERROR_M = 0.01
MOST_FRAME_ERROR = 5  # the mean, of 255

_STEPS, _LOOK_EVERY_STEPS = 90, 15
_SWAY = 0.03  # added to the expert's steering, so that the wheel's lag shows in the poses


class Likeness(NamedTuple):
    pose_error_m: float
    frame_errors: dict[str, float]  # the worst, by weather
    frames: list[Pixels]  # one in each weather
    reference_frames: list[Pixels]


def likeness(environment: Environment, reference: Environment) -> Likeness:
    """Drive up to roadworks in each weather."""
    pose_error_m, frame_errors, last_frames = 0.0, dict[str, float](), []
    for episode in environment.episodes(
        Request(len(WEATHERS), "dev", 0, Scenario("construction"), lanes=["left"])
    ):
        drives = own, other = environment.start(0, episode), reference.start(0, episode)
        for drive in drives:
            drive.keep_to_hazard()
        for step in range(1, _STEPS + 1):
            steering = other.expert_steering() + _SWAY * math.sin(step / 5)
            for drive in drives:
                drive.step(steering)
            pose_error_m = max(pose_error_m, math.dist(own.pose[:2], other.pose[:2]))
            if step % _LOOK_EVERY_STEPS == 0:
                frames = environment.look([own.view()])[0], reference.look([other.view()])[0]
                frame_errors[episode.weather] = max(frame_errors.get(episode.weather, 0), difference(*frames))
        last_frames.append(frames)
    return Likeness(pose_error_m, frame_errors, *map(list, zip(*last_frames, strict=True)))
