"""A person at the window, in an environment that cannot be wound back."""

import pytest

from hands import ERASE, ESCAPE, SPACE, UNDO, tap, until_paused, wait

# isort: split
import pygame

pytestmark = pytest.mark.slow

RIGHT, REDO = [pygame.Event(pygame.KEYDOWN, key=pygame.K_RIGHT)], tap(pygame.K_r)


def test_a_person_records_where_there_is_no_expert_and_can_reach_full_lock(cli, workspace, sim, play):
    boards = play([SPACE, RIGHT], until_paused, [SPACE])
    recorded = cli("record", "mine", *sim(no_expert=True, ends="never"), "driver=human", "drives=1")
    labels = [frame.label for frame in workspace.session("mine").frames()]
    assert (recorded["frames"], recorded["hz"]) == (60, 10)
    assert labels[:8] == pytest.approx([step / 7 for step in range(1, 8)] + [1])
    assert "C" not in boards[0].keys


def test_a_crash_can_be_erased_and_the_road_driven_again(cli, workspace, sim, play):
    boards = play(
        [SPACE, RIGHT], until_paused, [tap(pygame.K_RIGHT), ERASE, UNDO, REDO, SPACE], wait(2), [ESCAPE]
    )
    recorded = cli("record", "mine", *sim(), "driver=human")
    headlines = [board.banner.headline for board in boards if board.banner]
    assert "You failed the drive" in headlines
    assert sum(headline.startswith("Erased") for headline in headlines) == 2
    frames = workspace.session("mine").frames()
    assert [frame.erased for frame in frames] == [frame.drive == 0 for frame in frames]
    assert (recorded["frames"], recorded["events"]) == (2, {})


def test_a_person_takes_over_from_a_model(cli, line_follower, sim, play):
    play([SPACE], wait(9), [RIGHT], until_paused, [SPACE])
    (takeover,) = cli("capture", "base", "mine", *sim(), "driver=human")["takeovers"]
    assert (takeover["by"], takeover["time_s"]) == ("human", pytest.approx(0.9))


def test_in_real_time_a_pause_starts_the_road_again(cli, workspace, sim, play):
    play([SPACE], wait(2), [SPACE, SPACE], wait(2), [ESCAPE])
    cli("record", "mine", *sim(), "sim.real_time=true", "driver=human")
    session = workspace.session("mine")
    assert [frame.drive for frame in session.frames()] == [0, 0, 1, 1]
    assert session.digests[0] == session.digests[2]
