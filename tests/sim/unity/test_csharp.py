"""unity_env's engine-free C#, run by dotnet on the messages that Python really sends."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from drivecl.sim.mesh import build_mesh
from drivecl.sim.unity import messages
from drivecl.world.corner_cases import CORNER_CASES
from drivecl.world.course import DrivePlan, build_course
from drivecl.world.road import Road
from drivecl.world.scenarios import Scenario
from drivecl.world.scene import Box, Cone, Prop, Shape
from drivecl.world.vehicle import Car, Pose
from stand_in.csharp import Probe, to_world

pytestmark = pytest.mark.slow

FROM_UNITY = [2, 0, 1]  # its z is ahead, its x right and its y up
FINE = messages.Receipt(messages.FORMAT_VERSION, "")


@pytest.fixture
def probe(probe_assembly):
    with Probe(probe_assembly) as running:
        yield running


@pytest.fixture(
    params=[(name, side) for name in CORNER_CASES for side in ("left", "right")],
    ids=" on a bend to the ".join,
)
def scene(request):
    """The scenario's first development road that turns well to that side."""
    name, side = request.param
    for number in range(100):
        course = build_course(DrivePlan(Scenario(name), "shadows", "left", "dev", 0, number))
        if course.road.pose_at(course.end_m).heading_rad * (1 if side == "right" else -1) > 0.5:
            return course.scene
    raise AssertionError("no such road")


def staged(probe, scene):
    answer = probe.tick([messages.scene_message(scene)])
    assert messages.Receipt.read(answer.receipt) == FINE
    return answer.pieces


def pieces_by_shape(probe, scene):
    pieces = [piece for piece in staged(probe, scene) if piece.shader == "Prop"]
    return dict(zip(dict.fromkeys(prop.shape for prop in scene.props), pieces, strict=True))


@pytest.mark.parametrize("speed_mps", [5, 15, 25])
def test_the_car_stays_within_a_centimetre_of_pythons_over_1000_steps(probe, speed_mps):
    car = Car(Pose(12.5, -3.0, 0.4), speed_mps, wheel_rad=-0.1)
    probe.tick([messages.car_message(car)])
    noise = np.random.default_rng(speed_mps).normal(0, 0.3, 1000)
    gaps_m = []
    for steering in (noise + np.sin(np.arange(1000) / 40) ** 9).tolist():  # past both locks at times
        car, (x_m, y_m, heading_rad) = car.step(steering), probe.tick(steering=steering).pose
        gaps_m.append(math.hypot(x_m - car.pose.x_m, y_m - car.pose.y_m))
        assert heading_rad == pytest.approx(car.pose.heading_rad, abs=1e-5)
    assert max(gaps_m) < 0.01


def test_the_ground_mesh_is_every_strip_in_order_and_in_place(probe, scene):
    (ground,) = (piece for piece in staged(probe, scene) if piece.shader == "Ground")
    corners, colours = [], []
    for strip in scene.strips:
        end_m = min(strip.end_m, scene.road.length_m)
        stations_m = [strip.start_m, *range(math.floor(strip.start_m) + 1, math.ceil(end_m)), end_m]
        for near_m, far_m in pairwise(stations_m):
            quad = (
                (near_m, strip.left_m),
                (far_m, strip.left_m),
                (far_m, strip.right_m),
                (near_m, strip.right_m),
            )
            corners += [(*scene.road.pose_at(*corner)[:2], 0) for corner in quad]
            colours += [(*strip.colour, strip.opacity)] * 4
    land, paint = ground.vertices[:4], ground.vertices[4:]
    assert np.abs(paint["position"][:, FROM_UNITY] - corners).max() < 0.001
    assert np.allclose(paint["colour"], colours)
    assert np.allclose(land["colour"], (*scene.ground, 1))


def test_every_prop_stands_and_points_as_in_python(probe, scene):
    for shape, piece in pieces_by_shape(probe, scene).items():
        props = [prop for prop in scene.props if prop.shape is shape]
        assert piece.visible_m == shape.visible_m
        for (_, pose, scale), copy in zip(props, piece.copies, strict=True):
            for ahead_m, right_m, up_m in ((0, 0, 0), (3, -2, 1)):
                found = (to_world(copy) @ [right_m, up_m, ahead_m, 1])[FROM_UNITY]
                expected = (*pose.moved(scale * ahead_m, scale * right_m)[:2], scale * up_m)
                assert found == pytest.approx(expected, abs=0.001)


def test_every_primitive_has_pythons_corners_normals_and_colour(probe, scene):
    parts = dict.fromkeys(part for prop in scene.props for part in prop.shape.parts)
    apart = replace(scene, props=tuple(Prop(Shape((part,), 1), Pose(0, 0, 0)) for part in parts))
    for shape, piece in pieces_by_shape(probe, apart).items():
        (part,), vertices = shape.parts, piece.vertices
        assert np.allclose(vertices["colour"], (*part.colour, 1))
        points = vertices["position"][:, FROM_UNITY]
        if isinstance(part, Cone):  # round here, and a flat outline in the built-in renderer
            ahead_m, right_m, up_m = (points - part.base).T
            radii_m = np.interp(up_m, (0, part.height_m), (part.base_radius_m, part.top_radius_m))
            assert np.hypot(ahead_m, right_m) == pytest.approx(radii_m, abs=1e-4)
            assert (up_m.min(), up_m.max()) == pytest.approx((0, part.height_m), abs=1e-4)
            continue
        mesh = build_mesh(replace(scene, props=(Prop(shape, Pose(0, 0, 0)),)))
        normals = np.repeat(
            mesh.faces[["normal_x", "normal_y", "normal_z"]].tolist(), mesh.faces["count"], axis=0
        )
        expected = np.column_stack([mesh.corners, normals])
        found = np.column_stack([points, vertices["right_m"], vertices["normal"][:, FROM_UNITY]])
        gaps = np.abs(found[:, None] - expected).max(axis=2)
        assert max(gaps.min(axis=0).max(), gaps.min(axis=1).max()) < 1e-4
        assert bool(piece.shadow_shader) == (isinstance(part, Box) or part.facing_rad is None)


def test_faces_wind_clockwise_seen_from_outside_as_unity_culls_them(probe, scene):
    for piece in pieces_by_shape(probe, scene).values():
        corners = piece.vertices[piece.triangles.reshape(-1, 3)]
        # A face that turns to the viewer is laid out for one who looks along +z.
        points = corners["position"] + corners["right_m"][..., None] * [1, 0, 0]
        normals = corners["normal"].sum(axis=1)
        normals[~normals.any(axis=1)] = 0, 0, -1
        fronts = np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0])
        assert (np.sum(fronts * normals, axis=1) > -1e-6).all()


def test_the_longest_road_fits_in_one_of_grpcs_4_mib_messages(probe):
    scene = build_course(
        DrivePlan(Scenario("construction", length_m=10_000), "day", "left", "dev", 0, 0)
    ).scene
    assert len(messages.scene_message(scene)) < 1 << 20
    assert sum(len(piece.copies) for piece in staged(probe, scene) if piece.shader == "Prop") == len(
        scene.props
    )


def test_a_step_with_messages_moves_nothing_and_draws_only_what_changed(probe):
    placed = probe.tick([messages.car_message(Car(Pose(5, 1, 0.1), 15))], steering=0.0)
    beside = probe.tick([messages.side_views_message([Pose(5, 0.5, 0)])], steering=0.0)
    moved = probe.tick(steering=0.0)
    assert placed.pose == beside.pose == [5, 1, 0.1] != moved.pose
    assert [list(tick.views) for tick in (placed, beside, moved)] == [["centre"], ["left"], ["centre"]]
    assert (moved.receipt, moved.channel) == (None, str(messages.CHANNEL_ID))


def test_a_caption_arrives_whole(probe):
    assert probe.tick([messages.caption_message("Paused\nmodèle")]).caption == "Paused\nmodèle"


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda numbers: [messages.FORMAT_VERSION + 1, *numbers[1:]], "Scenario format"),
        (lambda numbers: [numbers[0], 9, *numbers[2:]], "kind 9"),
        (lambda numbers: [*numbers[:2], 1e9, *numbers[3:]], "does not fit"),
        (lambda numbers: numbers[:-1], "end of the stream"),
        (lambda numbers: [*numbers, 0], "too many"),
    ],
)
def test_a_bad_message_gets_a_complaint_and_the_next_good_one_works(probe, course, damage, complaint):
    scene = replace(course().scene, road=Road(np.zeros(20)))
    damaged = np.array(damage(np.frombuffer(messages.scene_message(scene))), "<f8").tobytes()
    receipt = messages.Receipt.read(probe.tick([damaged]).receipt)
    assert receipt.format_version == messages.FORMAT_VERSION
    assert complaint in receipt.complaint
    assert staged(probe, scene)
