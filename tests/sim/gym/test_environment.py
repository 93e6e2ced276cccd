"""Observations, actions and endings as real environments have them."""

import sys
import time
from contextlib import closing

import gymnasium
import numpy as np
import pytest

from drivecl.errors import InputError
from drivecl.sim import probes
from drivecl.sim.environment import Request
from drivecl.sim.kinds import new_environment
from drivecl.sim.settings import SimSettings
from drivecl.world.course import ROAD_STREAMS
from gym_roads import Line


def opened(traits=None, env="gym_roads:White-v0", **settings):
    return closing(new_environment(SimSettings("gymnasium", env=env, kwargs=traits or {}, **settings)))


def driven(traits=None, steer=probes.by_the_expert, **settings):
    with opened(traits, **settings) as environment:
        (episode,) = environment.episodes(Request(1, "dev", 0))
        return probes.traced(environment, episode, steer)


@pytest.fixture(scope="module")
def plain():
    return driven()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("traits", "settings"),
    [
        *(
            ({"picture": one}, {})
            for one in ("float", "float_255", "signed", "channels_first", "alpha", "dict", "tuple")
        ),
        ({"picture": "bgr"}, {"bgr": True}),
        ({"picture": "two"}, {"picture": "front"}),
        ({"picture": "vector"}, {"picture": "render"}),
        ({"actions": "radians"}, {}),
        ({"actions": "pedal"}, {"actions": 0.4}),
        ({"actions": "named"}, {"actions": [1]}),
        ({"left": True}, {"steering_positive": "left"}),
        ({"ends": "both"}, {"success": "arrived"}),
        ({"ends": "both"}, {"failure": "crashed"}),
        ({"ends": "never"}, {"failure": ["hit"]}),
        ({}, {"env": "gym_roads:Line"}),
        ({}, {"env": f"{sys.modules[Line.__module__].__file__}:White-v0", "python": sys.executable}),
    ],
    ids=str,
)
def test_however_it_is_packaged_the_drive_and_its_failure_are_the_same(plain, traits, settings):
    trace = driven(traits, **settings)
    assert (len(trace.frames), trace.event, trace.finished) == (61, None, True)
    assert np.abs(np.subtract(trace.frames, plain.frames, dtype=int)).max() <= 1
    assert trace.steering == pytest.approx(plain.steering, abs=1e-6)
    wild = driven(traits, lambda *_: 7.0, **settings)
    assert (wild.event, wild.finished, len(wild.steering) <= 2) == ("failed the drive", True, True)


def test_a_grey_picture_is_cropped_and_given_three_channels(plain):
    frame = driven({"picture": "grey"}, crop_top_px=2, crop_bottom_px=5).frames[9]
    assert np.array_equal(frame, plain.frames[9][2:-5, :, [1, 1, 1]])


def test_an_expert_that_is_missing_at_the_reset_is_waited_for():
    trace = driven({"bare_reset": True}, lambda drive, _: drive.expert_steering())
    assert (len(trace.steering), trace.event) == (59, None)


def test_a_drive_that_lasts_is_finished_in_time():
    trace = driven(drive_s=2, hz=5)
    assert (len(trace.steering), trace.event, trace.finished) == (10, None, True)


def test_an_id_that_only_this_process_has_registered_runs(plain, monkeypatch):
    class Dark(Line):
        def render(self):
            return super().render() // 2

    monkeypatch.setitem(gymnasium.registry, "Dark-v0", gymnasium.envs.registration.EnvSpec("Dark-v0", Dark))
    assert np.array_equal(driven(env="Dark-v0").frames[5], plain.frames[5] // 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("traits", "settings", "message"),
    [
        ({"actions": "pedal"}, {}, r"more actions than steering.*sim.actions=\[0.3\]"),
        ({"actions": "pedal"}, {"actions": [1, 1]}, "has 2 value"),
        ({"actions": "pedal"}, {"actions": [2]}, "within the limits"),
        ({"actions": "discrete"}, {}, r"Discrete\(3\)"),
        ({}, {"steering_action": 1}, "counts from 0"),
        ({"picture": "two"}, {}, "sim.picture=front or sim.picture=rear"),
        ({"picture": "dict"}, {"picture": "front"}, r"cameras.front of shape \(24, 48, 3\)"),
        ({"picture": "vector"}, {}, "sim.picture=render"),
        ({"picture": "standardised"}, {}, "values from -2"),
        ({}, {"crop_top_px": 20}, "leave 4 of 24 rows"),
        ({"ends": "never"}, {"failure": "crash"}, "has not held. It has: arrived, crashed"),
        ({"ends": "both"}, {"failure": "collision"}, "sim.failure names collision"),
        ({}, {"env": "no_such_module:Id-v0"}, "No module named 'no_such_module'"),
        ({}, {"env": "gym_roads:Whyte-v0"}, "Did you mean: `White`"),
        ({}, {"env": "nowhere.py:Id-v0"}, "does not exist"),
        ({}, {"env": ["a:Id-v0", "b:Id-v0"]}, "one id twice"),
        ({}, {"python": "/no/python"}, "Cannot run /no/python"),
    ],
    ids=str,
)
def test_what_cannot_be_driven_is_refused_with_its_cause(traits, settings, message):
    with pytest.raises(InputError, match=message):
        driven(traits, **settings)


def test_a_keyword_can_be_given_by_itself(cli):
    words = "sim=gymnasium", "sim.env=a:B-v0", 'sim.kwargs={"port": 1, "map": "CS"}'
    given = cli(
        "config", "record", *words, "sim.kwargs.port=9092", "sim.kwargs.host=a,b", "sim.kwargs.red=True"
    )
    assert given["sim"]["kwargs"] == {"port": 9092, "map": "CS", "host": "a,b", "red": True}


@pytest.mark.slow
def test_recovery_views_come_from_the_recordings_own_calibration(cli, workspace):
    words = (
        "sim=gymnasium",
        "sim.env=drivecl:drivecl/LaneKeeping-v0",
        "sim.hz=30",
        "drives=6",
        "noise_deg=1.5",
    )
    cli("record", "laps", *words)
    cli("train", "base", "laps", "train.updates=1")
    (calibration,) = workspace.model("base").info.calibrations.values()
    assert calibration.camera.horizon_row == pytest.approx(22, abs=1)


def test_no_two_streams_of_roads_share_a_seed():
    with opened() as environment:
        episodes = [one for roads in ROAD_STREAMS for one in environment.episodes(Request(40, roads, 3))]
        drives = {tuple(probes.traced(environment, one, steps=3).steering) for one in episodes}
    assert len(drives) == len(episodes)


@pytest.mark.slow
@pytest.mark.parametrize(("trait", "repeats"), [("red", True), ("unseeded", False), ("clock", False)])
def test_a_probe_tells_whether_a_seed_repeats(trait, repeats):
    with opened({trait: True}) as environment:
        assert probes.repeats(environment, "White-v0") == repeats


def test_flicker_is_the_same_drive_and_a_late_difference_is_not():
    frames = [np.full((8, 8, 3), 10 * (step % 2), np.uint8) for step in range(200)]
    one = probes.Trace(frames, [], None, True, 1)
    assert probes.is_same_drive(one, one._replace(frames=[frame + 2 for frame in frames]))
    assert not probes.is_same_drive(
        one, one._replace(frames=frames[:190] + [frame + 9 for frame in frames[190:]])
    )


@pytest.mark.slow
def test_in_real_time_it_is_stepped_no_faster_than_its_rate():
    began_s = time.monotonic()
    trace = driven({"clock": True}, real_time=True, drive_s=1)
    assert len(trace.steering) == 10
    assert time.monotonic() - began_s > 1
