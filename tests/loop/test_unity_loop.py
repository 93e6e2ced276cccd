import numpy as np
import pytest

from drivecl.cli.dispatch import run

pytestmark = pytest.mark.slow

SHORT = "drives=2", "weather=[day,evening]", "scenario.length_m=60"


@pytest.mark.parametrize("layout", [(), ("--channel-last",)], ids=["channel-first", "channel-last"])
def test_the_loop_runs_on_the_stand_in_and_agrees_with_the_built_in_simulator(
    cli, workspace, stand_in, layout
):
    unity = "sim=unity", f"sim.executable={stand_in(*layout)}"
    cli("record", "normal", *unity, *SHORT)
    cli("record", "twin", *SHORT)
    normal, twin = workspace.session("normal"), workspace.session("twin")
    everything = range(len(twin.index))
    assert normal.index["label"] == pytest.approx(twin.index["label"], abs=1e-4)
    assert (
        np.abs(normal.images(everything).astype(int) - twin.images(everything)).mean(axis=(1, 2, 3)).max()
        < 0.5
    )

    assert cli("train", "base", "normal", "train.updates=20", "memory.budget=40")["simulators"] == ["unity"]
    assert cli("capture", "base", "correction", *unity, "side_views_every=30")["frames"] > 300
    cli("retrain", "base", "fixed", "correction", "train.updates=5", "augment=false")
    scored = cli("evaluate", "fixed", *unity, "scenario=construction", "drives=1")
    assert (scored["simulator"], scored["learned_on"], scored["warnings"]) == ("unity", ["unity"], [])

    compared, built_in = (
        cli("compare", "base", "fixed", "scenario=normal", *SHORT, *sim, status=(0, 4)) for sim in (unity, ())
    )
    for side in ("before", "after"):
        ours, theirs = (result[side]["scenarios"]["normal"] for result in (compared, built_in))
        assert ours["disengagements"] == theirs["disengagements"]
        assert ours["steering_rmse_deg"] == pytest.approx(theirs["steering_rmse_deg"], rel=0.02)
        assert "learned on sim=unity, and is driving on sim=builtin" in built_in[side]["warnings"][0]


def test_evaluate_and_capture_say_when_the_simulator_is_another(tiny_loop, stand_in, capsys):
    unity = "sim=unity", f"sim.executable={stand_in()}", "-w", str(tiny_loop.root)
    note = "base learned on sim=builtin, and is driving on sim=unity"
    assert run(["evaluate", "base", "scenario=normal", "clips=0", *SHORT, *unity]) == 0
    assert note in capsys.readouterr().out
    assert run(["capture", "base", "mixed", "passes=0", "side_views_every=0", *unity]) == 0
    assert note in capsys.readouterr().err
