from dataclasses import replace

import numpy as np
import pytest
from matplotlib.path import Path

from drivecl.sim.builtin import BuiltinSimulator
from drivecl.sim.camera import MOUNT_HEIGHT_M, Camera
from drivecl.sim.mesh import build_mesh
from drivecl.sim.raster import fill_polygon, new_canvas
from drivecl.sim.render import render
from drivecl.world.road import Road
from drivecl.world.scene import Billboard, Box, Light, Prop, Scene, Shape, Strip
from drivecl.world.vehicle import Pose
from drivecl.world.weather import WEATHERS

BLACK, WHITE = (0.0, 0.0, 0.0), (1.0, 1.0, 1.0)
FLAT_LIGHT = Light(BLACK, BLACK, WHITE, BLACK, 1.0, 0.0)


def look(scene, poses, camera=None):
    simulator = BuiltinSimulator(camera or Camera())
    # Whole numbers would have numba compile the renderer again.
    light = Light(*(np.float64(one).tolist() if np.isscalar(one) else one for one in scene.light))
    simulator.load(0, replace(scene, light=light))
    return simulator.look([(0, Pose(*map(float, pose))) for pose in poses])


def projected(camera, pose, x_m, y_m, z_m):
    ahead_m, right_m = pose.sees(x_m, y_m)
    scale = camera.focal_px / ahead_m
    return camera.width_px / 2 + right_m * scale, camera.horizon_px + (MOUNT_HEIGHT_M - z_m) * scale


def centroid(frame):
    weights = frame[..., 0].astype(float)
    rows, columns = np.indices(weights.shape) + 0.5
    return np.average(columns, weights=weights), np.average(rows, weights=weights)


@pytest.mark.parametrize("seed", range(12))
def test_coverage_matches_counting_sample_points_even_off_the_edges(seed):
    triangle_px = np.random.default_rng(seed).uniform(-8, 20, (3, 2))
    image = np.zeros((3, 10, 12), np.float32)
    corners = np.column_stack([np.ones(3), triangle_px[:, 0] - 6, -triangle_px[:, 1]])
    fill_polygon(image, new_canvas(10, 12, 1.0, 0.0, 0.0), corners, 3, WHITE, 1.0)
    rows, columns = (np.indices((400, 480)) + 0.5) / 40
    inside = Path(triangle_px).contains_points(np.column_stack([columns.ravel(), rows.ravel()]))
    assert image[0] == pytest.approx(inside.reshape(10, 40, 12, 40).mean(axis=(1, 3)), abs=0.02)


@pytest.mark.parametrize("camera", [Camera(), Camera(333, 250)])
@pytest.mark.parametrize("curvature_per_m", [-0.015, 0.0, 0.015])
def test_paint_and_props_land_where_projection_puts_them(camera, curvature_per_m):
    road = Road(np.full(100, curvature_per_m))
    pose, spot = road.pose_at(30, -1).moved(turn_rad=0.05), road.pose_at(42, 1)
    square = Shape((Billboard((0, 0, 1), ((-0.2, -0.2), (0.2, -0.2), (0.2, 0.2), (-0.2, 0.2)), WHITE),), 0.2)
    empty = Scene(road, BLACK, (), (), FLAT_LIGHT)
    (painted,) = look(replace(empty, strips=(Strip(41.7, 42.3, 0.7, 1.3, WHITE),)), [pose], camera)
    (propped,) = look(replace(empty, props=(Prop(square, spot),)), [pose], camera)
    assert centroid(painted) == pytest.approx(projected(camera, pose, *spot[:2], 0), abs=0.4)
    assert centroid(propped) == pytest.approx(projected(camera, pose, *spot[:2], 1), abs=0.1)


def test_near_props_hide_far_ones_and_shadows_fall_away_from_the_sun():
    def block(colour):
        return Shape((Box((0, 0, 0), 1, 1, 3, colour),), 1)

    props = (Prop(block((1.0, 0.0, 0.0)), Pose(10, 0, 0)), Prop(block((0.0, 1.0, 0.0)), Pose(12, 0, 0)))
    sun_on_right = Light(BLACK, BLACK, (0.3, 0.3, 0.3), WHITE, 0.7, 0.0, sun_heading_rad=np.pi / 2)
    (frame,) = look(Scene(Road(np.zeros(50)), WHITE, (), props, sun_on_right), [Pose(0, 0, 0)])
    assert frame[30, 100].tolist() == [77, 0, 0]
    assert frame[44, 70, 0] < 0.5 * frame[44, 130, 0]


@pytest.mark.parametrize("weather", WEATHERS)
def test_a_small_frame_is_the_average_of_a_large_one(taper_view, weather):
    small, large = (taper_view(weather, camera=Camera(200 * zoom, 66 * zoom)).frame for zoom in (1, 6))
    assert np.abs(small - large.reshape(66, 6, 200, 6, 3).mean(axis=(1, 3))).mean() < 1.5


@pytest.mark.slow
def test_distant_dashes_do_not_shimmer():
    dashes = tuple(Strip(start, start + 3.0, -0.075, 0.075, WHITE) for start in range(0, 400, 9))
    scene = Scene(Road(np.zeros(500)), BLACK, dashes, (), FLAT_LIGHT)
    poses = [Pose(20 + step / 2, -1.8, 0) for step in range(36)]

    def flicker(frames):
        beyond_40_m = frames[:, 23:27, :, 0].astype(float)
        return np.abs(np.diff(beyond_40_m, axis=0)).max()

    point_sampled = look(scene, poses, Camera(1800, 594))[:, 4::9, 4::9]
    assert flicker(look(scene, poses)) < flicker(point_sampled) / 4


def test_a_batch_equals_its_frames_drawn_one_at_a_time(course):
    scene = course(weather="shadows").scene
    poses = [scene.road.pose_at(20 + 7 * step, -1.8) for step in range(17)]
    assert np.array_equal(look(scene, poses), np.concatenate([look(scene, [pose]) for pose in poses]))


def test_a_large_frame_has_no_seams_between_its_bands(course):
    scene, camera = course(weather="glare").scene, Camera(500, 300)
    pose, whole = scene.road.pose_at(60, -1.8), np.empty((300, 500, 3), np.uint8)
    render(whole, build_mesh(scene), pose, camera.focal_px, camera.horizon_px, MOUNT_HEIGHT_M)
    assert np.abs(look(scene, [pose], camera)[0].astype(int) - whole).max() <= 1


def test_a_picture_narrower_than_a_vector_is_refused():
    with pytest.raises(ValueError, match="8 pixels"):
        new_canvas(10, 7, 1.0, 0.0, 0.0)
