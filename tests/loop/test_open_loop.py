import numpy as np
import pytest

from drivecl.policies.kinds import load_network


@pytest.mark.slow
def test_each_bin_has_the_error_of_its_own_held_out_frames(cli, workspace, make_tub):
    cli("import", make_tub(130), "laps")
    cli("train", "base", "laps", "train.updates=5")
    scored, session = cli("evaluate", "base", "--on", "laps"), workspace.session("laps")
    held_out = np.flatnonzero(session.index["held_out"])
    labels = session.index["label"][held_out]
    errors = load_network(workspace.model("base")).predict(session.images(held_out)) - labels
    bins = scored["sessions"]["laps"]["bins"]
    assert (scored["open_loop"], scored["unit"], len(bins)) == (True, "Donkeycar units (-1..1)", 7)
    assert sum(one["frames"] for one in bins) == len(labels)
    for one in bins:
        own = (one["low"] - 1e-9 <= labels) & (labels <= one["high"] + 1e-9)
        expected = own.sum(), np.sqrt(np.mean(errors[own] ** 2)), np.sqrt(np.mean(labels[own] ** 2))
        assert (one["frames"], one["rmse"], one["straight_rmse"]) == pytest.approx(expected)


@pytest.mark.slow
def test_tagged_imports_are_copied_into_each_others_weather(cli, recordings):
    cli("import", recordings / "udacity_mac", "bright", "weather=sunny")
    cli("import", recordings / "udacity_windows", "dull", "weather=cloudy")
    copies = cli("augment", "bright", "copies", "--like", "dull", "cyclegan.updates=3")
    assert (copies["weathers"], copies["frames"]) == (["cloudy"], 100)
