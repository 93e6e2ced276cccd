"""`check` finds each planted trait, and what it says to set mends it."""

import pytest
from PIL import Image

pytestmark = pytest.mark.slow


def unusual(checked):
    return {one["topic"]: one["status"] for one in checked["findings"] if one["status"] != "fine"}


def test_a_sound_environment_is_ready_for_all_but_hunt(cli, sim):
    checked = cli("check", *sim("White", "Red"))
    assert (checked["ready"], unusual(checked), checked["settings"]) == (True, {}, [])
    assert [command for command, works in checked["commands"].items() if not works] == ["hunt"]
    assert len(checked["findings"]) == 12
    assert Image.open(checked["pictures"]).height > 300


def test_it_names_every_missing_setting_at_once_and_they_mend_it(cli, sim):
    words = sim(picture="two", actions="pedal", left=True)
    settings = cli("check", *words, status=1)["settings"]
    assert settings == ["sim.actions=[0.3]", "sim.picture=front", "sim.steering_positive=left"]
    assert unusual(cli("check", *words, *settings)) == {}


@pytest.mark.parametrize(
    ("traits", "more", "found"),
    [
        ({"unseeded": True}, [], {"seeds": "note"}),
        ({"one_road": True}, [], {"seeds": "note"}),
        ({"no_expert": True}, [], {"expert": "note"}),
        ({"ends": "never"}, [], {"endings": "problem"}),
        ({"ends": "both"}, [], {"expert": "problem"}),
        ({"actions": "pedal"}, ["sim.actions=0"], {"pictures": "problem", "endings": "problem"}),
        ({"clock": True}, [], {"rate": "problem"}),
        ({}, ["sim.hz=2"], {"rate": "note"}),
    ],
    ids=str,
)
def test_a_planted_trait_is_found(cli, sim, traits, more, found):
    checked = cli("check", *sim(**traits), *more, "seconds=10", status=int("problem" in found.values()))
    assert found.items() <= unusual(checked).items()
    assert checked["commands"]["record"] == ("no_expert" not in traits)
    assert ("sim.real_time=true" in checked["settings"]) == ("clock" in traits)


def test_the_built_in_simulator_is_ready_for_everything(cli):
    checked = cli("check")
    assert (unusual(checked), all(checked["commands"].values())) == ({}, True)


@pytest.mark.parametrize(("flaw", "topic"), [(None, None), ("dark", "frames"), ("slow", "poses")])
def test_a_unity_player_is_held_against_the_built_in_simulator(cli, stand_in, flaw, topic):
    build = stand_in(*["--flaw", flaw] * bool(flaw))
    checked = cli("check", "sim=unity", f"sim.executable={build}", "seconds=10", status=int(bool(flaw)))
    assert {"poses", "frames"} <= {one["topic"] for one in checked["findings"]}
    assert topic in unusual(checked) if flaw else unusual(checked) == {}
