"""Frames of the built-in simulator, whose true direction is known, under each kind of log."""

import numpy as np
import pytest
from PIL import Image

from drivecl.sim.builtin import BuiltinSimulator
from drivecl.sim.camera import Camera
from drivecl.world.expert import car_on_path

FRAMES = 20  # in each stretch, which is a second
STEP_M = 0.4


@pytest.fixture
def left_out(cli, workspace, course, tmp_path):
    """Each stretch is the way that the car truly moves, and then the cells of its rows."""

    def drive(header, *stretches, settings=(), weather="day"):
        road, simulator = course("normal", weather), BuiltinSimulator(Camera(160, 120))
        simulator.load(0, road.scene)
        lines, station_m, rng = [f"image,t,steering,{header}"], 60.0, np.random.default_rng(0)
        for number, (way, *cells) in enumerate(np.repeat(np.array(stretches, object), FRAMES, axis=0)):
            if way != "frozen":
                station_m += STEP_M * way
                frame = simulator.look([(0, car_on_path(road, station_m).pose)])[0]
                frame = (frame + rng.normal(0, 2, frame.shape)).clip(0, 255).astype(np.uint8)
            Image.fromarray(frame).save(tmp_path / f"{number}.jpg")
            lines.append(",".join(map(str, [f"{number}.jpg", number / 20, number % 3 - 1, *cells])))
        (tmp_path / "log.csv").write_text("\n".join(lines))
        skipped = cli("import", tmp_path / "log.csv", "run", *settings)["skipped"]
        kept = np.bincount([frame.record // FRAMES for frame in workspace.session("run").frames()], None, 9)
        # The last frame before a stop looks like the stop, and may go with it.
        assert all(count in (0, FRAMES - 1, FRAMES) for count in kept)
        stretches = np.flatnonzero(kept[: len(stretches)] == 0).tolist()
        return stretches, {reason for reason, count in skipped.items() if count > 1}

    return drive


@pytest.mark.slow
@pytest.mark.parametrize("weather", ["day", "night", "fog"])
def test_coasting_and_braking_stay(left_out, weather):
    assert left_out("throttle", (1, 0.5), (1, 0), (1, -0.5), (1, 0.5), weather=weather) == ([], set())


def test_reversing_goes_and_so_does_rolling_on_backwards(left_out):
    assert left_out("throttle", (1, 0.5), (-1, -0.5), (-1, 0), (1, 0.5)) == ([1, 2], {"reversing"})


def test_a_car_whose_forward_throttle_is_negative_loses_only_its_reversing(left_out):
    assert left_out("throttle", (1, -0.5), (1, -0.5), (-1, 0.5), (1, -0.5)) == ([2], {"reversing"})


@pytest.mark.parametrize("throttle", [0, 0.1])
def test_standing_goes_even_under_some_throttle(left_out, throttle):
    assert left_out("throttle", (1, 0.5), (0, throttle), (1, 0.5)) == ([1], {"standing still"})


@pytest.mark.slow
@pytest.mark.parametrize(("header", "cell"), [("note", "x"), ("throttle", 0), ("speed", 0)])
def test_without_a_working_throttle_or_speed_the_pictures_decide(left_out, header, cell):
    stretches = [(way, cell) for way in (1, 0, 1, "frozen", 1)]
    assert left_out(header, *stretches) == ([1, 3], {"standing still", "frozen camera"})


def test_a_signed_speed_decides(left_out):
    stretches = (1, 0.5, 8), (-1, 0.5, -8), (1, 0.5, 8), ("frozen", 0, 8), (1, 0, 8)
    assert left_out("throttle,speed", *stretches) == ([1, 3], {"reversing", "frozen camera"})


def test_a_speed_that_is_only_the_motors_command_does_not_hide_coasting(left_out):
    assert left_out("speed", (1, 50), (1, 0), (0, 0)) == ([2], {"standing still"})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("header", "off", "on"), [("brake", 0, 1), ("gear", 1, -1), ("reverse", False, True)]
)
def test_a_brake_or_a_gear_reverses_only_after_a_stop(left_out, header, off, on):
    stretches = (1, 0.5, 8, off), (1, 0, 8, on), (0, 0, 0, on), (-1, 0, 8, on)
    assert left_out(f"throttle,speed,{header}", *stretches) == ([2, 3], {"standing still", "reversing"})


def test_where_the_pictures_show_nothing_only_a_throttle_that_is_never_positive_is_negated(cli, make_tub):
    mixed = {index: {"user/throttle": 0.5 if index < 10 else -0.5} for index in range(100)}
    assert cli("import", make_tub(100, mixed), "mixed")["skipped"] == {"reversing": 90}
    negated = {index: {"user/throttle": -0.5} for index in range(100)}
    assert cli("import", make_tub(100, negated, name="negated"), "negated")["skipped"] == {}


def test_each_reason_can_be_switched_off(left_out):
    stretches = (1, 0.5), (-1, -0.5), (1, 0.5), (0, 0)
    assert left_out("throttle", *stretches, settings=["leave_out=reversing"]) == ([1], {"reversing"})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "standing"),
    [("donkey_v2_deleted", 81), ("udacity_linux", 13), ("donkey_v2_mixed_mode", 0), ("donkey_two_tracks", 0)],
)
def test_the_real_cars_stand_and_brake_but_never_reverse(cli, recordings, source, standing):
    skipped = cli("import", recordings / source, "real")["skipped"]
    assert skipped.get("standing still", 0) == pytest.approx(standing, abs=2)
    assert not skipped.keys() & {"reversing", "frozen camera"}
