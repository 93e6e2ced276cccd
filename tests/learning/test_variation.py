from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

from drivecl.learning import variation
from drivecl.learning.variation import Change, seen_with, shake, steered_with, vary_light, vary_view
from drivecl.policies.inputs import Framing
from drivecl.sim.builtin import BuiltinSimulator
from drivecl.sim.camera import Camera
from drivecl.sim.courses import simulated_rig
from drivecl.world.course import DrivePlan, build_course
from drivecl.world.expert import car_on_path, expert_steering
from drivecl.world.scenarios import Scenario


def look(course, pose, camera):
    simulator = BuiltinSimulator(camera)
    simulator.load(0, replace(course.scene, props=()))
    fitted = Framing(simulated_rig(camera)).fit(torch.from_numpy(simulator.look([(0, pose)])))
    return fitted.round().byte().numpy()[0]


@pytest.mark.parametrize("camera", [Camera(), Camera(320, 160)])
@pytest.mark.parametrize(("right_m", "turn_rad"), [(0.3, 0.0), (0.0, -0.02), (-0.2, 0.015)])
def test_a_slid_frame_matches_a_render_from_there(course, camera, right_m, turn_rad):
    road = course("normal")
    pose = car_on_path(road, 60).pose
    here, there = (look(road, one, camera) for one in (pose, pose.moved(right_m=right_m, turn_rad=turn_rad)))
    slid, unslid = (
        np.abs(frame.astype(int) - there)[:, 20:-20].mean()
        for frame in (seen_with(here, camera, Change(right_m, turn_rad)), here)
    )
    assert slid < unslid / 3


@pytest.mark.parametrize("speed_mps", [8, 15])
def test_a_varied_label_is_the_experts_from_the_moved_and_mirrored_car(course, monkeypatch, speed_mps):
    def mark(frame, camera, change):
        moves.append(change[:2])
        frame = frame.copy()
        frame[-1, 0] = len(moves)
        return frame

    road, moves = course("sharp_bend"), []
    road = replace(road, plan=replace(road.plan, scenario=replace(road.plan.scenario, speed_mps=speed_mps)))
    station_m = road.zone.start_m
    pose = car_on_path(road, station_m).pose
    monkeypatch.setattr(variation, "seen_with", mark)
    monkeypatch.setattr(variation, "_BENT_SHARE", 0)
    label, frames = expert_steering(road, pose, station_m), np.zeros((60, 66, 200, 3), np.uint8)
    varied, labels, flipped = vary_view(
        frames, np.full(60, label), np.full(60, speed_mps), 0.5, Camera(), np.random.default_rng(0)
    )
    marks = varied[:, -1, [0, -1], 0].astype(int)
    assert marks.any(axis=0).all()
    assert not frames.any()
    assert (flipped == (marks[:, 1] > 0)).all()
    for (plain, mirrored), found in zip(marks[marks.any(axis=1)], labels[marks.any(axis=1)], strict=True):
        right_m, turn_rad = moves[plain + mirrored - 1]
        expected = expert_steering(road, pose.moved(right_m=right_m, turn_rad=turn_rad), station_m)
        # In a bend the expert's aim lies nearer or further than a label alone can tell.
        apart = pose.moved(right_m=right_m), pose.moved(turn_rad=turn_rad)
        tolerance = 0.001 + 0.2 * sum(abs(expert_steering(road, one, station_m) - label) for one in apart)
        assert found == pytest.approx(-expected if mirrored else expected, abs=tolerance)


@pytest.mark.parametrize("bend_per_km", [-10, 6])
def test_a_bent_frame_and_its_label_match_a_road_that_bends_so(bend_per_km):
    def on_the_road(bend):
        road = build_course(
            DrivePlan(Scenario(ranges={"bend_per_km": [bend] * 2}), "day", "left", "dev", 0, 0)
        )
        pose = road.road.pose_at(70, -1.8)
        return look(road, pose, Camera()), expert_steering(road, pose, 70)

    (straight, label), (bent, true_label) = on_the_road(0), on_the_road(bend_per_km)
    change = Change(bend_per_m=bend_per_km / 1000)
    made, unmade = (
        np.abs(one.astype(int) - bent)[30:].mean()
        for one in (seen_with(straight, Camera(), change), straight)
    )
    assert made < unmade / 1.5
    assert steered_with(label, 15, change) == pytest.approx(true_label, rel=0.2)


def test_varied_light_moves_no_edge():
    pixels = np.zeros((40, 66, 200, 3), np.uint8)
    pixels[:, :, 120:] = 120
    lit = vary_light(pixels, np.random.default_rng(0))
    assert (np.abs(np.diff(lit.mean(axis=(1, 3)))).argmax(axis=1) == 119).all()
    assert lit[:, :, 120:].mean(axis=(1, 2, 3)).std() > 10


def test_a_shaken_label_follows_the_picture():
    pixels = np.zeros((50, 66, 200, 3), np.uint8)
    pixels[:, :, 100] = 255
    shaken, targets = shake(pixels, np.zeros(50), np.random.default_rng(0))
    slides_px = shaken[:, 0, :, 0].argmax(axis=1) - 100
    assert slides_px.std() > 2
    assert targets == pytest.approx(0.02 * slides_px)


@pytest.mark.parametrize("size_px", [(120, 160), (33, 100)])
def test_a_frame_of_another_size_is_varied_as_the_usual_one_is(size_px):
    usual = np.broadcast_to(np.linspace(0, 250, 200, dtype=np.uint8)[:, None], (40, 66, 200, 3))
    other = np.stack([cv2.resize(frame, size_px[::-1]) for frame in usual])
    for vary in (
        lambda pixels: vary_light(pixels, np.random.default_rng(0)),
        lambda pixels: shake(pixels, np.zeros(40), np.random.default_rng(0))[0],
        lambda pixels: [seen_with(frame, Camera(), Change(0.3, 0.02, 0.01, 0.5)) for frame in pixels],
    ):
        expected = np.stack([cv2.resize(frame.astype(np.float32), size_px[::-1]) for frame in vary(usual)])
        assert np.abs(vary(other) - expected).mean() < 1


@pytest.mark.parametrize("spread_px", [0.0, 3.0, 300.0])
def test_rows_slide_as_opencv_would_move_them(spread_px):
    rng = np.random.default_rng(0)
    frame = rng.integers(0, 256, (20, 37, 3), np.uint8)
    from_rows, across_px = rng.uniform(-2, 21, 20).clip(0, 19), rng.normal(0, spread_px, 20)
    places = np.broadcast_arrays(np.arange(37) + across_px[:, None], from_rows[:, None])
    expected = cv2.remap(frame, *np.float32(places), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    slid = variation._slid(frame.reshape(20, -1), from_rows, across_px).reshape(frame.shape)
    assert np.abs(slid.astype(int) - expected).max() <= 1
    assert (slid == expected).mean() > 0.99
