import math
from dataclasses import replace

import cv2
import numpy as np
import pytest

from drivecl.footage.geometry import pixel_grid, pixels_of, rays_of, shifted, turned
from drivecl.footage.motion import Motion
from drivecl.footage.views import Viewer
from drivecl.sim.mesh import build_mesh
from drivecl.sim.twin_cameras import CAMERAS
from drivecl.store.calibration import CameraFit
from drivecl.world.expert import car_on_path

WIDE = CameraFit(160, 120, 100, 0.3, 77, 24, -0.05, lever=0.5)
MOVES = [(0.5, 0.0), (-0.5, 0.0), (0.0, 0.1), (0.4, -0.08)]


def smooth_picture():
    blotches = np.random.default_rng(0).integers(256, size=(8, 10, 3), dtype=np.uint8)
    return cv2.resize(blotches, (160, 120), interpolation=cv2.INTER_CUBIC)


def test_pixels_and_rays_are_inverse_and_the_point_ahead_is_ahead():
    pixels = pixel_grid(np.linspace(0, 160, 9), np.linspace(0, 120, 7))
    assert pixels_of(WIDE, rays_of(WIDE, pixels)) == pytest.approx(pixels, abs=1e-3)
    assert rays_of(WIDE, np.array([77.0, 24.0])) == pytest.approx([0, 0, 1], abs=1e-6)


def test_a_motion_can_be_undone():
    rays = rays_of(WIDE, pixel_grid(np.linspace(0, 160, 9), np.linspace(50, 120, 7)))
    motion = Motion(*np.array([[0.15], [0.4], [0.0], [0.0]]))
    assert motion.undone(motion.moved(rays, 0.5), 0.5) == pytest.approx(rays, abs=1e-5)


@pytest.mark.parametrize("move", MOVES)
def test_the_fast_view_is_the_one_worked_out_for_every_pixel(move):
    frame, pixels = smooth_picture(), pixel_grid(np.arange(160) + 0.5, np.arange(120) + 0.5)
    columns, rows = pixels_of(WIDE, shifted(turned(rays_of(WIDE, pixels), -move[1]), 0.0, -move[0])) - 0.5
    slow = cv2.remap(frame, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    inside = (columns > 8) & (columns < 152) & (rows > 3) & (rows < 117)
    assert np.abs(Viewer(WIDE, (160, 120)).seen_from(frame, *move) - slow.astype(int))[inside].mean() < 1


@pytest.mark.slow
@pytest.mark.parametrize("name", CAMERAS)
@pytest.mark.parametrize("move", MOVES)
def test_a_view_is_what_the_true_world_shows_from_there(name, move, course):
    true, road = CAMERAS[name], course("normal", lane="right")
    lens = (
        true.focal_px,
        0.38 * true.fisheye,
        true.width_px / 2,
        true.horizon_row,
        math.radians(true.roll_deg),
    )
    # The point ahead lies below the picture's middle only along the rolled camera's own vertical.
    fit = CameraFit(true.width_px, true.height_px, *lens, lever=0)
    fit = replace(
        fit, ahead_column=fit.ahead_column - (true.height_px / 2 - fit.horizon_row) * math.tan(fit.roll_rad)
    )
    mesh, pose = build_mesh(road.scene), car_on_path(road, 60).pose
    here, there = (true.picture(mesh, one) for one in (pose, pose.moved(0, move[0] * true.mount_m, move[1])))
    seen = Viewer(fit, (true.width_px, true.height_px)).seen_from(here, *move)
    top = round(true.horizon_row)
    road_part = np.s_[top + 8 : top + 50, true.width_px // 4 : -true.width_px // 4]
    errors = [np.abs(one - there.astype(int))[road_part].mean() for one in (seen, here)]
    assert errors[0] < 0.4 * errors[1]


def test_a_cropped_and_stretched_frame_moves_as_the_whole_one_does():
    frame = smooth_picture()

    def cut(picture):
        return cv2.resize(picture[20:100], (200, 66))

    whole, part = Viewer(WIDE, (160, 120)), Viewer(WIDE, (200, 66), (20, 100))
    difference = cut(whole.seen_from(frame, 0.3, 0.05)) - part.seen_from(cut(frame), 0.3, 0.05).astype(int)
    assert np.abs(difference[3:-3]).mean() < 1.5


def test_the_cars_body_and_a_fisheyes_corners_stay_and_nothing_moves_without_a_move():
    frame, viewer = smooth_picture(), Viewer(replace(WIDE, body_row=100, circle_px=85), (160, 120))
    seen = viewer.seen_from(frame, 0.6, 0.1)
    assert (seen[100:] == frame[100:]).all()
    assert (seen[:5, :5] == frame[:5, :5]).all()
    assert (seen[60:95] != frame[60:95]).mean() > 0.9
    assert np.abs(Viewer(WIDE, (160, 120)).seen_from(frame, 0, 0) - frame.astype(int)).max() <= 1


def test_even_edges_smear_both_sides_alike():
    level = CameraFit(160, 120, 100, 0, 80, 60, 0, lever=0)
    ramp = np.tile(np.arange(160, dtype=np.uint8)[None, :, None], (120, 1, 3))

    def smeared_px(**options):
        row = Viewer(level, (160, 120)).seen_from(ramp, 0.6, 0, **options)[110, :, 0].astype(int)
        flat = np.abs(row[4:] - row[:-4]) <= 1
        return int(flat[:78].sum()), int(flat[78:].sum())

    assert smeared_px() == (0, pytest.approx(26, abs=5))
    assert smeared_px(even_edges=True) == pytest.approx((26, 26), abs=5)


@pytest.mark.parametrize("move", [(1e6, 0), (0, 3), (-50, -1.6), (math.nan, 0)])
def test_no_move_reads_outside_the_frame(move):
    frames = np.zeros((3, 120, 160, 3), np.uint8)
    frames[1] = 77
    assert (Viewer(WIDE, (160, 120)).seen_from(frames[1], *move) == 77).all()
    with pytest.raises(ValueError, match="shape"):
        Viewer(WIDE, (160, 120)).seen_from(frames[1, :60], 0, 0)
