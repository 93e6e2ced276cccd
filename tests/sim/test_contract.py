"""What every simulator promises. DRIVECL_UNITY_BUILD names a real build to hold to it too."""

import os
import warnings
from contextlib import closing
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from drivecl.sim.builtin import BuiltinSimulator
from drivecl.sim.camera import MOUNT_HEIGHT_M, Camera
from drivecl.sim.course_drive import CourseDrive
from drivecl.sim.kinds import new_environment
from drivecl.sim.settings import SimSettings
from drivecl.world.corner_cases import CORNER_CASES
from drivecl.world.expert import car_on_path
from drivecl.world.road import Road
from drivecl.world.scenarios import Scenario
from drivecl.world.scene import Billboard, Light, Prop, Scene, Shape, Strip
from drivecl.world.vehicle import Car, Pose
from drivecl.world.weather import WEATHERS

pytestmark = pytest.mark.slow

BLACK, RED, BLUE = (0.0, 0.0, 0.0), (1.0, 0.0, 0.0), (0.0, 0.0, 1.0)


@pytest.fixture(scope="module", params=["builtin", "channel-first", "channel-last", "csharp", "real build"])
def settings(request):
    if request.param == "builtin":
        return SimSettings()
    if request.param == "real build":
        build = os.environ.get("DRIVECL_UNITY_BUILD") or pytest.skip(
            "DRIVECL_UNITY_BUILD names no Unity build"
        )
        return SimSettings("unity", build)
    options = ["--channel-last"] if request.param == "channel-last" else []
    if request.param == "csharp":
        request.getfixturevalue("opengl")
        options = ["--csharp", request.getfixturevalue("probe_assembly")]
    return SimSettings("unity", request.getfixturevalue("stand_in")(*options))


@pytest.fixture(scope="module")
def simulator(settings):
    with closing(new_environment(settings).simulator) as opened:
        yield opened


@pytest.fixture(scope="module")
def env(settings):
    keywords = {"scenario": "construction", "render_mode": "rgb_array"}
    if settings.name == "builtin":
        made = gymnasium.make("drivecl/LaneKeeping-v0", **keywords)
    else:
        made = gymnasium.make("drivecl/UnityLaneKeeping-v0", executable=settings.executable, **keywords)
    with made:
        yield made.unwrapped


def centre_frame(simulator, scene, pose):
    simulator.load(0, scene)
    simulator.place(0, Car(pose, 15))
    return simulator.look([(0, pose)])[0]


def test_gymnasiums_checker_passes_without_warnings(env):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env)
    assert (env.observation_space.shape, env.action_space.shape) == ((66, 200, 3), (1,))


@pytest.mark.parametrize(("expert", "ending"), [(True, (False, True)), (False, (True, False))])
def test_failure_terminates_and_the_end_of_the_road_truncates(env, expert, ending):
    frame, info = env.reset(seed=1)
    terminated = truncated = False
    while not (terminated or truncated):
        before = frame
        steering = np.float32([info["expert_steering"] if expert else 0.3])
        frame, _, terminated, truncated, info = env.step(steering)
        assert not np.shares_memory(frame, before)
        assert not np.array_equal(frame, before)
    assert (terminated, truncated) == ending


def test_only_steps_move_the_car_and_they_follow_the_vehicle_model(simulator, course):
    road = course()
    simulator.load(0, road.scene)
    for station_m in (30, 90):
        car = car_on_path(road, station_m)._replace(speed_mps=21, wheel_rad=0.05)
        simulator.place(0, car)
        for steering in (0.1, -0.4, 1.7, 0.0, -1.0):
            simulator.look([(0, car.pose.moved(right_m=0.5))])
            assert simulator.attend("Paused") == (0, 0, 0)
            car = car.step(steering)
            assert simulator.step(0, steering) == pytest.approx(car.pose, abs=1e-4)


def test_a_step_and_a_side_view_show_what_a_car_placed_there_sees(simulator, course):
    scene = course(weather="shadows").scene
    centre_frame(simulator, scene, scene.road.pose_at(60, -1.8))
    pose = simulator.step(0, 0.2)
    poses = [pose.moved(right_m=-0.7), pose, pose.moved(right_m=0.4, turn_rad=0.05), pose.moved(right_m=0.9)]
    frames = simulator.look([(0, one) for one in poses]).astype(int)
    for frame, one in zip(frames, poses, strict=True):
        errors = np.abs(frames - centre_frame(simulator, scene, one)).mean(axis=(1, 2, 3))
        assert np.abs(frame - centre_frame(simulator, scene, one)).mean() < 0.05
        assert sorted(errors)[1] > 1


@pytest.mark.parametrize("curvature_per_m", [-0.015, 0.015])
def test_paint_and_props_land_where_projection_puts_them_in_their_colours(simulator, curvature_per_m):
    road = Road(np.full(100, curvature_per_m))
    pose, spot = road.pose_at(30, -1).moved(turn_rad=0.05), road.pose_at(42, 1)
    square = Shape((Billboard((0, 0, 1), ((-0.2, -0.2), (0.2, -0.2), (0.2, 0.2), (-0.2, 0.2)), BLUE),), 0.2)
    light = Light(BLACK, BLACK, (1.0, 1.0, 1.0), BLACK, 1.0, 0.0)
    scene = Scene(road, BLACK, (Strip(41.7, 42.3, 0.7, 1.3, RED),), (Prop(square, spot),), light)
    frame, camera = centre_frame(simulator, scene, pose), simulator.camera
    ahead_m, right_m = pose.sees(spot.x_m, spot.y_m)
    rows, columns = np.indices(frame.shape[:2]) + 0.5
    for channel, height_m in ((0, 0), (2, 1)):
        found = [np.average(axis, weights=frame[..., channel]) for axis in (columns, rows)]
        shift_px = np.array([right_m, MOUNT_HEIGHT_M - height_m]) * camera.focal_px / ahead_m
        assert found == pytest.approx(np.add(shift_px, (camera.width_px / 2, camera.horizon_px)), abs=0.4)
    assert not frame[..., 1].any()


@pytest.mark.parametrize("weather", WEATHERS)
def test_every_weather_looks_like_the_built_in_renderers(simulator, taper_view, weather):
    view = taper_view(weather)
    frame = centre_frame(simulator, view.course.scene, view.pose)
    assert np.abs(frame.astype(int) - view.frame).mean() < 5


@pytest.mark.parametrize("name", [name for name in CORNER_CASES if name != "normal"])
def test_every_corner_case_looks_like_the_built_in_renderers(simulator, course, name):
    road = course(name)
    pose = car_on_path(road, road.zone.start_m + 6).pose
    ours, built_in = (centre_frame(one, road.scene, pose) for one in (simulator, BuiltinSimulator(Camera())))
    assert np.abs(ours.astype(int) - built_in).mean() < 5


@pytest.mark.parametrize("latency_s", [0.0, 0.2])
def test_a_camera_with_latency_shows_the_frame_of_that_long_ago(simulator, course, latency_s):
    def frames(scenario):
        drive, seen = CourseDrive(simulator, 0, replace(course().plan, scenario=scenario)), []
        for _ in range(10):
            seen.append(simulator.look([drive.view()])[0].astype(int))
            drive.step(0.1)
        return seen, drive

    prompt, _ = frames(Scenario())
    late, drive = frames(Scenario(latency_s=latency_s))
    steps = round(30 * latency_s)
    for step, frame in enumerate(late):
        assert np.abs(frame - prompt[max(0, step - steps)]).mean() < 0.05
    assert drive.pose_behind(drive.view()[1]) == pytest.approx(drive.pose)


@pytest.mark.parametrize(
    "change",
    [{"rain": 1.0}, {"glare": 1.0}, {"fog_per_m": 0.03}, {"sun_elevation_rad": 0.3, "sun_heading_rad": -1.2}],
    ids=["rain", "glare", "fog", "shadows"],
)
def test_each_number_of_the_light_changes_the_same_pixels_as_built_in(simulator, course, change):
    scene = course(weather="shadows").scene
    pose = scene.road.pose_at(70, -1.8)
    scene = replace(scene, light=scene.light._replace(sun_heading_rad=pose.heading_rad + 0.4))
    changed = replace(scene, light=scene.light._replace(**change))
    ours, built_in = (
        centre_frame(one, changed, pose).astype(int) - centre_frame(one, scene, pose)
        for one in (simulator, BuiltinSimulator(Camera()))
    )
    assert np.abs(ours).mean() > 1
    assert np.corrcoef(ours.ravel(), built_in.ravel())[0, 1] > 0.85


def test_a_new_scene_leaves_nothing_of_the_last(simulator, course):
    first, second = course(weather="glare").scene, course(number=1).scene
    frames = [centre_frame(simulator, scene, Pose(30.0, 1.0, 0.0)) for scene in (second, first, second)]
    assert np.array_equal(frames[0], frames[2])
    assert not np.array_equal(frames[0], frames[1])
