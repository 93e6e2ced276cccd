"""The contract that every kind of driver keeps. The person is a scripted keyboard."""

import numpy as np
import pytest

from drivecl.loop.recording import DRIVERS
from keyboard_driver import KeyboardDriver


@pytest.fixture(params=DRIVERS)
def driver(request, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr("drivecl.cockpit.person.Window", KeyboardDriver)
    return request.param


def test_a_recording_has_each_episode_with_its_own_steering_as_labels(cli, workspace, driver):
    recorded = cli("record", "own", f"driver={driver}", "drives=2", "scenario.length_m=30")
    frames = workspace.session("own").frames()
    assert (recorded["drives"], recorded["finished"], recorded["takeovers"]) == (2, True, [])
    assert {frame.driver for frame in frames} == {driver}
    assert all(frame.label is not None for frame in frames)
    steps_s = np.diff([frame.time_s for frame in frames if frame.view == "centre" and frame.drive == 0])
    assert steps_s == pytest.approx(1 / recorded["hz"])


@pytest.mark.slow
def test_a_correction_has_a_takeover_and_a_pass_and_holds_nothing_out(cli, stored, driver):
    captured = cli("capture", "fixed", "own", f"driver={driver}", "side_views_every=0")
    session = stored.session("own")
    assert [takeover["by"] for takeover in captured["takeovers"]][:1] == [driver]
    assert (captured["held_out_frames"], [drive.plan.lane for drive in session.drives[-2:]]) == (
        0,
        ["left", "right"],
    )
    first = session.frames()[0]
    # A script knows what it would have steered on the way there, and a person does not.
    assert (first.driver, first.label is None) == ("model", driver == "human")
