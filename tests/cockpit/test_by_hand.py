"""Driving by hand, with pygame events posted frame by frame to a window that is drawn but not shown."""

import numpy as np
import pytest

from drivecl.cli.dispatch import run
from drivecl.policies.pilotnet import PilotNet
from drivecl.world.course import build_course
from hands import ERASE, ESCAPE, SPACE, UNDO, tap, until_paused, wait
from keyboard_driver import KeyboardDriver

# isort: split
import pygame

pytestmark = pytest.mark.slow

SMALL = "driver=human", "window_px=480"
# Slow and gentle, so that the car stays on the road whatever is pressed.
GENTLE = *SMALL, "scenario=normal", "scenario.speed_mps=5", "human.reach_deg=1"


def frames_of(session, view="centre"):
    return [frame for frame, _ in session.read(range(len(session.index))) if frame.view == view]


def test_a_recording_is_labelled_by_its_steering_and_closing_the_window_keeps_it(cli, workspace, play):
    right = [pygame.Event(pygame.KEYDOWN, key=pygame.K_d)]
    play(wait(5), [SPACE], wait(4), [right], wait(11), [SPACE], wait(20), [SPACE], wait(4))
    printed = cli("record", "mine", *SMALL)
    session = workspace.session("mine")
    centres = frames_of(session)
    assert (printed["frames"], printed["finished"], {frame.driver for frame in centres}) == (
        20,
        True,
        {"human"},
    )
    assert [frame.label for frame in centres] == pytest.approx([frame.applied for frame in centres])
    assert 25 * np.diff([frame.applied for frame in centres[4:]]) == pytest.approx(6 / 21)
    assert session.drives[0].plan.scenario.length_m == 900
    everything = [frame for frame, _ in session.read(range(len(session.index)))]
    sides = frames_of(session, "left") + frames_of(session, "right")
    assert len(sides) == 10
    for side in sides:
        centre = everything[side.source]
        shift_m, turn_rad = centre.pose.sees(side.x_m, side.y_m)[1], side.heading_rad - centre.heading_rad
        # Pure pursuit for small angles: back across the shift and the turn within the 12 m look-ahead.
        correction_deg = -np.degrees(2.7 * 2 * (shift_m + 12 * turn_rad) / 13.35**2)
        assert 25 * (side.label - centre.label) == pytest.approx(correction_deg, rel=0.1, abs=0.05)


def test_the_mouse_and_a_gamepad_steer_and_its_buttons_command(cli, workspace, play):
    def event(kind, **fields):
        return [[pygame.Event(kind, **fields)], *wait(11)]

    play(
        event(pygame.JOYBUTTONDOWN, button=0),
        event(pygame.MOUSEMOTION, pos=(400, 90)),
        event(pygame.MOUSEBUTTONDOWN, button=1, pos=(200, 90)),
        event(pygame.MOUSEMOTION, pos=(140, 90)),
        event(pygame.MOUSEBUTTONUP, button=1, pos=(140, 90)),
        event(pygame.JOYAXISMOTION, axis=0, value=1.0),
        event(pygame.JOYAXISMOTION, axis=1, value=-1.0),
        event(pygame.JOYDEVICEREMOVED, instance_id=0),
    )
    cli("record", "mine", *GENTLE)
    applied_deg = [25 * frame.applied for frame in frames_of(workspace.session("mine"))]
    assert applied_deg[22::12] == pytest.approx([0, 0, -0.5, 0, 1, 1, 0], abs=1e-9)


def test_erasing_takes_back_five_seconds_and_the_car_and_can_be_undone(cli, workspace, play):
    drive = [SPACE], wait(200), [ERASE], [SPACE], wait(20)
    play(*drive)
    assert cli("record", "erased", *GENTLE)["skipped"] == {"erased": 150}
    centres = frames_of(workspace.session("erased"))
    assert [frame.erased for frame in centres] == [False] * 50 + [True] * 150 + [False] * 20
    assert centres[200].pose == centres[50].pose
    assert workspace.session("erased").frame_count == 70
    assert sum(frame.erased for frame in frames_of(workspace.session("erased"), "left")) == 37

    play(*drive, [UNDO])
    assert cli("record", "undone_later", *GENTLE)["frames"] == 220

    play([SPACE], wait(200), [ERASE], [ERASE], [UNDO], [UNDO], [UNDO], [SPACE], wait(20))
    cli("record", "undone", *GENTLE)
    play([SPACE], wait(220))
    cli("record", "unbroken", *GENTLE)
    undone, unbroken = (frames_of(workspace.session(name)) for name in ("undone", "unbroken"))
    assert [(frame.pose, frame.erased) for frame in undone] == [(frame.pose, False) for frame in unbroken]


def test_changing_the_weather_changes_the_light_and_nothing_else(cli, workspace, play):
    play([SPACE], wait(10), [tap(pygame.K_c)], wait(9))
    assert cli("record", "mine", *GENTLE, "side_views_every=0")["weathers"] == ["day", "evening"]
    session = workspace.session("mine")
    steps_m = np.hypot(*np.diff([frame.pose[:2] for frame in frames_of(session)], axis=0).T)
    assert steps_m == pytest.approx(5 / 30)
    day, evening = session.images([9, 10]).mean(axis=(1, 2, 3))
    assert evening < 0.7 * day


def test_a_crash_is_named_and_a_redo_leaves_no_trace_of_it(tiny_loop, cli, play, capsys):
    left = pygame.Event(pygame.KEYDOWN, key=pygame.K_LEFT)
    crash = [SPACE], wait(5), [[left]], until_paused, [[pygame.Event(pygame.KEYUP, key=pygame.K_LEFT)]]
    boards = play(*crash)
    kept = cli("capture", "base", "kept", *SMALL)
    assert (boards[-1].banner.headline, "R redoes" in boards[-1].banner.advice) == ("You left the road", True)
    assert kept["events"] == {"left its lane": 1, "left the road": 1}
    run(["retrain", "base", "new", "kept", "train.updates=1", "augment=false", "-w", str(tiny_loop.root)])
    assert "kept had undesirable events (left its lane, left the road)" in capsys.readouterr().err

    play(*crash, [tap(pygame.K_r)], [SPACE], wait(3), [tap(pygame.K_RIGHT)], wait(6))
    redone = cli("capture", "base", "redone", *SMALL)
    assert (redone["events"], redone["frames"], redone["skipped"]) == ({}, 10, {"erased": kept["frames"]})
    assert [takeover["time_s"] for takeover in redone["takeovers"]] == [pytest.approx(0.1)]


def test_erasing_a_takeover_takes_its_labels_off_the_models_frames_before_it(tiny_loop, cli, play):
    play([SPACE], wait(60), [tap(pygame.K_RIGHT)], wait(139), [ERASE])
    assert "None of your own steering" in cli("capture", "base", "mine", *GENTLE, status=2)["error"]
    assert not tiny_loop.is_session("mine")


def test_labels_can_follow_the_steering_instead(tiny_loop, cli, play):
    play([SPACE], wait(60), [tap(pygame.K_RIGHT)], wait(9))
    assert cli("capture", "base", "mine", *GENTLE, "human.labels=steering")["frames"] == 10
    frames = frames_of(tiny_loop.session("mine"))[60:]
    assert [frame.label for frame in frames] == pytest.approx([frame.applied for frame in frames])


def test_a_late_keyboard_drivers_labels_lead_and_are_smooth_where_its_steering_is_neither(
    tiny_loop, cli, monkeypatch
):
    monkeypatch.setattr("drivecl.cockpit.person.Window", KeyboardDriver)
    # When the driver takes over should not hang on the whims of a barely trained model.
    monkeypatch.setattr(PilotNet, "predict", lambda network, frames: np.zeros(len(frames)))
    assert cli("capture", "base", "mine", *SMALL)["events"] == {}
    session = tiny_loop.session("mine")
    kept = [frame for frame in frames_of(session) if not frame.erased and frame.label is not None]
    assert [session.drives[number].plan.lane for number in dict.fromkeys(f.drive for f in kept)] == [
        "left",
        "right",
    ]
    merge = [frame for frame in kept if frame.drive == kept[0].drive]
    labels, applied = np.array([(frame.label, frame.applied) for frame in merge]).T
    assert np.abs(np.diff(labels, 2)).mean() < 0.2 * np.abs(np.diff(applied, 2)).mean()
    lead_steps = (
        np.correlate(applied - applied.mean(), labels - labels.mean(), "full").argmax() - len(labels) + 1
    )
    assert lead_steps >= 6
    course = build_course(session.drives[merge[0].drive].plan)
    assert course.road.locate(merge[-1].pose, course.end_m)[1] > 0.8


def test_the_keys_in_unitys_own_window_do_the_same(tiny_loop, cli, play, stand_in, tmp_path):
    held = tmp_path / "held"

    def hold(keys, buttons, frames):
        def part(_):
            held.write_text(f"{keys} 0 {buttons}")
            yield from wait(frames)

        return part

    held.write_text("0 0 0")
    play(wait(3), hold(0, 1, 20), hold(1, 0, 10), hold(0, 2, 10), hold(0, 64, 50))
    cli("capture", "base", "mine", *GENTLE, "sim=unity", f"sim.executable={stand_in('--input', held)}")
    session = tiny_loop.session("mine")
    assert "".join(frame.driver[0] for frame in frames_of(session)) == "m" * 20 + "h" * 10 + "m" * 10
    assert session.drives[0].simulator == "unity"


def test_watching_shows_each_scenario_in_turn_and_changes_no_score(tiny_loop, cli, play):
    boards = play(wait(3), [SPACE], wait(3), [SPACE], wait(250), [tap(pygame.K_RETURN)], wait(5), [ESCAPE])
    settings = "drives=2", "window_px=480"
    watched, unwatched = (
        cli("evaluate", "base", *settings, *flag)["scenarios"] for flag in (["--watch"], [])
    )
    for scenario, scores in unwatched.items():
        assert watched[scenario]["disengagements"] == scores["disengagements"] > 0
        assert watched[scenario]["steering_rmse_deg"] == pytest.approx(scores["steering_rmse_deg"], rel=1e-3)
    assert [board.drive.course.plan.scenario.name for board in (boards[0], boards[-1])] == list(unwatched)
    assert {"Paused", "Disengagement: left its lane"} <= {
        board.banner.headline for board in boards if board.banner
    }
