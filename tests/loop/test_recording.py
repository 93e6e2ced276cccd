import numpy as np
import pytest

from drivecl.loop.settings import CaptureConfig
from drivecl.policies.kinds import load_network
from drivecl.sim.kinds import new_environment
from drivecl.sim.settings import SimSettings
from drivecl.world.course import build_course
from drivecl.world.expert import expert_steering
from drivecl.world.scenarios import Scenario


def labelled_by_expert(session):
    """Each frame, with the car's station and the expert's steering from the frame's pose."""
    for number, drive in enumerate(session.drives):
        course = build_course(drive.plan)
        station_m = course.zone.warning_m if course.zone else course.start_m
        for frame, _ in session.read(np.flatnonzero(session.index["drive"] == number)):
            if frame.view == "centre":
                station_m, _ = course.road.locate(frame.pose, station_m)
            yield frame, course, station_m, expert_steering(course, frame.pose, station_m)


def test_labels_are_the_experts_without_the_noise_and_side_views_follow_their_frame(tiny_loop):
    rows = list(labelled_by_expert(tiny_loop.session("normal")))
    assert [frame.label for frame, *_ in rows] == pytest.approx([row[-1] for row in rows], abs=1e-4)
    assert np.std([frame.applied - frame.label for frame, *_ in rows if frame.view == "centre"]) > 0.01
    sides = [frame for frame, *_ in rows if frame.view != "centre"]
    assert {frame.view for frame in sides} == {"left", "right"}
    assert all(frame.split == rows[frame.source][0].split for frame in sides)


def test_a_correction_is_one_takeover_to_the_zones_end_and_a_right_lane_pass(tiny_loop):
    session = tiny_loop.session("correction")
    assert [(drive.plan.lane, drive.weather) for drive in session.drives] == [
        ("left", "day"),
        ("right", "day"),
    ]
    assert session.index["train"].all()
    assert session.index["centre"].sum() <= 20 * 30
    rows = [row for row in labelled_by_expert(session) if row[0].drive == 0]
    drivers = [frame.driver for frame, *_ in rows]
    handover = drivers.index("expert")
    assert handover > 0
    assert set(drivers[handover:]) == {"expert"}
    assert [frame.label for frame, *_ in rows] == pytest.approx([row[-1] for row in rows], abs=1e-4)
    _, course, last_station_m, _ = rows[-1]
    assert last_station_m == pytest.approx(course.zone.end_m, abs=0.6)
    approach = np.flatnonzero(session.index["centre"][:handover])
    models_own = load_network(tiny_loop.model("base")).predict(session.images(approach))
    assert [rows[position][0].applied for position in approach] == pytest.approx(models_own, abs=0.005)


def test_the_same_seed_gives_the_same_session_at_any_resolution(cli, workspace):
    small = ("drives=1", "scenario.length_m=30", "camera.width_px=96", "camera.height_px=64")
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        cli("record", name, f"seed={seed}", *small)
    a, b, c = (list(workspace.session(name).read(range(60))) for name in "abc")
    assert a == b != c
    assert workspace.session("a").images([0]).shape == (1, 64, 96, 3)


@pytest.mark.slow
def test_late_views_trail_the_merge_and_steer_harder_into_it(tiny_loop, cli):
    cli("capture", "base", "merges", "side_views_every=5")
    rows = list(labelled_by_expert(tiny_loop.session("merges")))
    late = [(frame, rows[frame.source][0], *rest) for frame, *rest in rows if frame.view == "late"]
    assert {frame.drive for frame, *_ in late} == {0}
    merging = [row for row in late if 20 < row[3] - row[2].zone.start_m < 30]
    assert merging
    for frame, centre, _, _, expert in merging:
        assert centre.pose.sees(frame.x_m, frame.y_m)[1] < -0.3
        assert frame.label == pytest.approx(expert, abs=1e-4)
        assert frame.label > centre.label


def test_several_takeovers_cover_both_sides_from_the_same_lane():
    for seed in range(10):
        request = CaptureConfig(seed, scenario=Scenario("tunnel")).request(3)
        plans = [episode.plan for episode in new_environment(SimSettings()).takeover_episodes(request, 3)]
        bends_right = [np.diff(build_course(plan).road.centre_line[70:72, 2])[0] > 0 for plan in plans]
        assert [plan.lane for plan in plans] == ["left", "right", "left"]
        assert bends_right[::2] == [False, True]


def test_with_latency_a_frame_is_old_and_its_label_is_for_now(cli, workspace):
    for name, latency_s in (("prompt", 0), ("late", 0.1)):
        cli("record", name, "drives=1", "scenario.length_m=30", f"scenario.latency_s={latency_s}")
    prompt, late = (
        [row for row in workspace.session(name).read(range(60)) if row[0].view == "centre"]
        for name in ("prompt", "late")
    )
    assert [image for _, image in late[3:]] == [image for _, image in prompt[:-3]]
    assert [frame.label for frame, _ in late] == pytest.approx([frame.label for frame, _ in prompt])


def test_a_side_view_lies_on_the_side_that_it_is_named_for(tiny_loop):
    frames = tiny_loop.session("normal").frames()
    for side in (frame for frame in frames if frame.view != "centre"):
        _, right_m = frames[side.source].pose.sees(side.x_m, side.y_m)
        assert 0.2 <= right_m * {"left": -1, "right": 1}[side.view] <= 0.9


def test_no_session_is_made_on_the_roads_that_score_a_model(tiny_loop):
    drives = [drive for name in ("normal", "correction") for drive in tiny_loop.session(name).drives]
    assert {drive.plan.roads for drive in drives} == {"recording"}
