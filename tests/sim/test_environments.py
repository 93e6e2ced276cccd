"""The contract that every kind of environment keeps. Unity is the stand-in player."""

from contextlib import closing

import numpy as np
import pytest

from drivecl.sim.camera import Camera
from drivecl.sim.environment import Request
from drivecl.sim.kinds import new_environment
from drivecl.sim.settings import SimSettings
from drivecl.world.scenarios import Scenario

SIMULATORS = ["builtin", pytest.param("unity", marks=pytest.mark.slow), "line", "gymnasium"]
# Footage has only the roads that were recorded, and its expert cannot see where the virtual car is.
simulators_only = pytest.mark.parametrize("environment", SIMULATORS, indirect=True)


@pytest.fixture(params=[*SIMULATORS, "footage"])
def environment(request, toys):
    if request.param == "footage":
        yield request.getfixturevalue("twin_footage")()
        return
    executable = request.getfixturevalue("stand_in")() if request.param == "unity" else None
    env = "gym_roads:White-v0" if request.param == "gymnasium" else None
    with closing(new_environment(SimSettings(request.param, executable, env=env), Camera(64, 32))) as opened:
        yield opened


def episodes(environment, count=2, roads="dev", seed=0):
    return environment.episodes(Request(count, roads, seed, Scenario(length_m=30)))


@simulators_only
def test_more_episodes_begin_with_fewer_and_no_two_streams_share_a_road(environment):
    assert episodes(environment, 5)[:2] == episodes(environment)
    ids = [one.id for own in (("dev", 0), ("dev", 1), ("test", 0)) for one in episodes(environment, 5, *own)]
    assert len(set(ids)) == 15
    assert {one.scenario for one in episodes(environment)} == set(environment.scenarios([Scenario()]))


def test_the_expert_finishes_without_an_event_and_a_replay_gives_the_same_frames(environment):
    def driven():
        drive, frames, stations_m = environment.start(0, episodes(environment)[0]), [], []
        while not drive.finished:
            frames.append(environment.look([drive.view()])[0])
            assert drive.step(drive.expert_steering()) is None
            stations_m.append(drive.station_m)
        assert (np.diff(stations_m) > 0).all()
        assert drive.share_done == 1
        return np.stack(frames)

    frames, rig = driven(), environment.rig
    assert (frames.dtype, frames.shape[1:]) == (np.uint8, (rig.height_px, rig.width_px, 3))
    assert (frames[0] != frames[-1]).any()
    assert (driven() == frames).all()


@simulators_only
def test_steering_right_makes_the_expert_steer_left_and_ends_in_an_event(environment):
    drive = environment.start(0, episodes(environment)[0])
    assert any(drive.step(0.5) for _ in range(2 * round(environment.hz)))
    assert drive.expert_steering() < 0
    if drive.resume_past_hazard():
        assert drive.step(drive.expert_steering()) is None


@pytest.mark.parametrize("environment", [*SIMULATORS[:-1], "footage"], indirect=True)  # Gymnasium has one car
def test_cars_side_by_side_do_not_touch_each_other(environment):
    moved, still = (environment.start(car, one) for car, one in enumerate(episodes(environment)))
    before = environment.look([moved.view(), still.view()])
    for _ in range(3):
        moved.step(0.2)
    after = environment.look([moved.view(), still.view()])
    assert (before != after).any(axis=(1, 2, 3)).tolist() == [True, False]
