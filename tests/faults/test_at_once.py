"""Several commands in one workspace."""

import shutil
from contextlib import suppress

import pytest

from drivecl.errors import InputError
from drivecl.policies.kinds import load_network
from forked import Command

RETRAIN = "correction", "train.updates=5", "cyclegan.updates=5"


@pytest.mark.slow
def test_of_several_commands_on_one_name_exactly_one_gets_it(stored, cli, make_tub):
    rivals = [
        Command(stored.root, words)
        for words in (
            ("record", "one", "drives=2"),
            ("record", "one", "drives=2"),
            ("import", make_tub(), "one"),
            ("train", "one", "correction", "train.updates=5"),
            ("retrain", "fixed", "one", *RETRAIN),
        )
    ]
    errors = [rival.result(None).get("error") for rival in rivals]
    assert sorted(rival.process.exitcode for rival in rivals) == [0, 2, 2, 2, 2]
    assert all("'one'" in error for error in filter(None, errors))
    assert (stored.session_names() + stored.model_names()).count("one") == 1
    assert cli("show", "one").get("finished", True)


@pytest.mark.slow
def test_commands_on_other_names_share_a_cyclegan_and_disturb_nothing(stored, cli):
    both = [Command(stored.root, ("retrain", "fixed", name, *RETRAIN)) for name in "ab"]
    while any(command.process.is_alive() for command in both):
        assert cli("list")["unreadable"] == {}
    assert [command.result()["model"] for command in both] == ["a", "b"]
    assert sum("CycleGAN" in command.said for command in both) == 1
    assert stored.model("a").weights().read_bytes() == stored.model("b").weights().read_bytes()


@pytest.mark.slow
def test_a_recording_under_way_can_be_shown_but_not_learned_from_or_removed(stored, cli, wait_until):
    def begun():
        with suppress(InputError):
            return stored.session("long").frame_count

    recording = Command(stored.root, ("record", "long", "drives=1000"))
    try:
        wait_until(begun)
        assert cli("show", "long")["finished"] is False
        for words in (
            ("remove", "long", "--yes"),
            ("train", "new", "long"),
            ("record", "long", "drives=1000"),
        ):
            assert "Another drivecl command" in cli(*words, status=2)["error"]
    finally:
        recording.process.kill()
    recording.result(None)
    cli("train", "new", "long", "train.updates=1", "memory=none")
    cli("remove", "long", "--yes")
    assert not list(stored.root.glob("sessions/long*"))


def test_an_item_that_is_replaced_under_a_command_is_never_read_in_its_place(stored, cli):
    session, model = stored.session("dusk"), stored.model("fixed")
    cli("train", "other", "dusk", "train.updates=1", "memory=none")
    shutil.copytree(stored.model("other").folder, model.folder, dirs_exist_ok=True)
    shutil.copy(stored.session("killed").path, session.path)
    with pytest.raises(InputError, match="replaced while"):
        session.images([0])
    with pytest.raises(InputError, match="replaced while"):
        load_network(model)
