import subprocess
import sys
from importlib.resources import files

import pytest

from drivecl.api.config import compose
from drivecl.cli.dispatch import run
from drivecl.learning.settings import GENERATORS, MEMORY_METHODS
from drivecl.loop.settings import EvaluateConfig, RecordConfig, RetrainConfig
from drivecl.sim.settings import SIMULATORS
from drivecl.world.corner_cases import CORNER_CASES


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("fly", "No such command"),
        ("record", "session"),
        ("record s weathr=fog", "Did you mean weather"),
        ("record s weather=snow", "snow"),
        ("record s weather=day,fog", "weather=[day,fog]"),
        ("record s drives=0", "drives must be"),
        ("record s drives=many", "many"),
        ("record s noise_deg=nan", "noise_deg"),
        ("record s seed=-1", "seed"),
        ("record s scenario=../x", "construction, normal"),
        ("record s scenario=absent.yaml", "No such file"),
        ("record s scenario=sharp_bend scenario.speed_mps=20", "between 5 and 15"),
        ("record s scenario.latency_s=2", "latency_s"),
        ("hunt m search=grid", "guided, random"),
        ("hunt m scenario.latency_s=0.1", "scenario=NAME"),
        ("study table2", "corner_case, gauntlet"),
        ("study gauntlet size=huge", "full, quick"),
        ("study gauntlet budgets=[0.1]", "Did you mean budget"),
        ("study gauntlet scenarios=[normal]", "scenarios must be"),
        ("study corner_case weather=fog", "must include day"),
        ("study corner_case budgets=[288]", "A budget"),
        ("study corner_case jobs=0", "jobs"),
        ("record s driver=${oc.env:HOME}", "interpolation"),
        ("record s sim=carla", "builtin, gymnasium, unity"),
        ("record s sim.executable=build/drivecl.exe", "needs sim=unity"),
        ("record s sim=unity sim.timeout_s=nan", "sim.timeout_s"),
        ("record s sim=unity sim.port=70000", "sim.port"),
        ("record s human.lead_s=1", "driver=human"),
        ("record s driver=human human.labels=expert", "steering, path"),
        ("record s driver=human window_px=10", "window_px"),
        ("evaluate m --on s --watch", "no simulator runs"),
        ("evaluate m clips=-1", "clips"),
        ("record s stray", "key=value"),
        ("record ../s", "cannot be a name"),
        ("train m", "session"),
        ("train m seed=1", "at least one session"),
        ("train m absent", "absent"),
        ("train m s memory.bins=4", "odd"),
        ("retrain m n s memory.budget=0", "memory.budget"),
        ("evaluate m scenario.speed_mps=20", "scenario=NAME"),
        ("evaluate m --on s drives=3", "no simulator runs"),
        ("demo weather=[]", "weather"),
        ("show absent", "absent"),
    ],
)
def test_bad_input_exits_with_2_names_the_cause_and_writes_nothing(cli, workspace, command, cause):
    assert cause in cli(*command.split(), status=2)["error"]
    assert workspace.session_names() == workspace.model_names() == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "schema", "group", "field", "names"),
    [
        ("evaluate", EvaluateConfig, "scenario", "name", [*CORNER_CASES, "all"]),
        ("record", RecordConfig, "sim", "name", SIMULATORS),
        ("retrain", RetrainConfig, "memory", "method", MEMORY_METHODS),
        ("retrain", RetrainConfig, "cyclegan", "generator", GENERATORS),
    ],
)
def test_config_groups_and_code_offer_the_same_choices(command, schema, group, field, names):
    assert {path.name for path in (files("drivecl.configs") / group).iterdir()} == {
        f"{name}.yaml" for name in names
    }
    for name in names:
        needed = ["sim.env=Id-v0"] * (name == "gymnasium")
        assert getattr(getattr(compose(schema, [f"{group}={name}", *needed]), group), field) == name


@pytest.mark.parametrize("path", [r"C:\Program Files (x86)\drivecl.exe", "~/a=b, [1]/é's.app", "1.0", "null"])
def test_a_path_setting_is_taken_as_typed(path):
    assert compose(RecordConfig, ["sim=unity", f"sim.executable={path}"]).sim.executable == path


def test_remove_needs_consent(tiny_loop, cli):
    assert "--yes" in cli("remove", "normal", status=2)["error"]
    for name in ("normal", "base"):
        cli("remove", name, "--yes")
    assert (tiny_loop.session_names(), tiny_loop.model_names()) == (["correction"], [])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("list", "memory of 60 images"),
        ("show normal", "day (36"),
        ("show normal", "), evening (36"),
        ("show correction", "takeover by the expert"),
        ("show base", "learned from"),
        ("evaluate base drives=2 roads=recording report=false", "Seen roads"),
        ("compare base base --on normal", "No significant change"),
        ("retrain --help", "memory.budget=auto"),
    ],
)
def test_text_output(tiny_loop, capsys, command, expected):
    assert run([*command.split(), "-w", str(tiny_loop.root)]) == 0
    assert expected in capsys.readouterr().out


@pytest.mark.slow
@pytest.mark.parametrize("command", ["list", "--help"])
def test_list_and_help_load_neither_torch_nor_numba(tiny_loop, command):
    code = (
        f"import sys; from drivecl.cli.dispatch import run; status = run(['{command}']);"
        "sys.exit(status or 'torch' in sys.modules or 'numba' in sys.modules)"
    )
    default = tiny_loop.root.rename(tiny_loop.root.with_name("workspace"))
    assert subprocess.run([sys.executable, "-c", code], cwd=default.parent).returncode == 0
