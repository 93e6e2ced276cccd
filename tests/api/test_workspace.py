import inspect
import pickle
import signal
import subprocess
import sys

import hydra
import numpy as np
import pytest
from hydra.core.global_hydra import GlobalHydra

import drivecl
from drivecl.cli.commands import app

SHORT = {"scenario": {"name": "normal", "length_m": 30}, "drives": 2, "report": False}


@pytest.fixture
def loop(stored):
    return drivecl.Workspace(stored.root)


def test_each_command_is_a_method_with_its_arguments():
    methods = {name.rstrip("_"): one for name, one in vars(drivecl.Workspace).items() if name[0] != "_"}
    assert {command.name for command in app.registered_commands} == set(methods)
    shared = {"root", "plugin", "json", "multirun", "config", "yes", "overrides", "arguments"}
    for command in app.registered_commands:
        own = inspect.signature(command.callback).parameters.keys() - shared
        assert own <= inspect.signature(methods[command.name]).parameters.keys()


@pytest.mark.parametrize("name", drivecl.__all__)
def test_every_public_name_shows_its_signature(name):
    public = getattr(drivecl, name)
    members = vars(public).values() if inspect.isclass(public) else [public]
    for function in filter(inspect.isfunction, members):
        assert str(inspect.signature(function)).startswith("(")


@pytest.mark.slow
def test_a_method_gives_what_its_command_prints(loop, cli):
    result = loop.compare("fixed", "fixed", weather=["day", "night"], seed=np.int64(3), **SHORT)
    words = ["weather=[day,night]", "seed=3", "scenario=normal", "scenario.length_m=30", "drives=2"]
    assert result.to_dict() == cli("compare", "fixed", "fixed", *words)
    assert (result.verdict, result.exit_status) == ("no change", 0)
    assert loop.evaluate("fixed", on="dusk", report=False).to_dict() == cli(
        "evaluate", "fixed", "--on", "dusk"
    )
    assert loop.list().to_dict() == cli("list")
    assert [run["swept"] for run in loop.evaluate("fixed", "seed=1,2", **SHORT).runs] == [
        {"seed": s} for s in "12"
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "names", "settings", "words"),
    [
        ("record", ["new"], {"drives": 0}, ["drives=0"]),
        ("record", ["new"], {"weathr": "fog"}, ["weathr=fog"]),
        ("record", ["dusk"], {}, []),
        ("train", ["new", "dusk"], {"memory": {"bins": 4}}, ["memory.bins=4"]),
        ("show", ["absent"], {}, []),
        ("export", ["fixed", "sessions/tub.sqlite/new.onnx"], {}, []),
    ],
)
def test_a_method_raises_what_its_command_says(loop, cli, monkeypatch, method, names, settings, words):
    monkeypatch.chdir(loop.root)
    with pytest.raises(drivecl.InputError) as error:
        getattr(loop, method)(*names, **settings)
    assert str(error.value) == cli(method, *names, *words, status=2)["error"]


@pytest.mark.parametrize("tag", ["a, b", "[red]", "1.10", "it's", "soirée"])
def test_a_keyword_stays_the_text_that_was_given(loop, make_tub, tag):
    assert loop.import_(make_tub(), "laps", weather=tag).weathers == [tag]


def test_a_result_shows_itself_and_keeps_text_as_text(loop, make_tub):
    loop.import_(make_tub(), "laps", weather="<script>")
    result = loop.list()
    assert "&lt;script&gt;" in result._repr_html_()
    assert "<script>" not in result._repr_html_()
    assert "laps" in repr(result)
    assert "sessions" in dir(result)
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()  # noqa: S301
    with pytest.raises(AttributeError, match="It has: sessions"):
        _ = result.verdict


def test_a_call_leaves_the_callers_hydra_and_signals_alone(loop, tmp_path):
    (tmp_path / "theirs.yaml").write_text("rate: 3")
    handler = signal.getsignal(signal.SIGINT)
    with hydra.initialize_config_dir(str(tmp_path), version_base="1.3"):
        loop.evaluate("fixed", **SHORT)
        assert hydra.compose("theirs").rate == 3
    assert not GlobalHydra.instance().is_initialized()
    assert signal.getsignal(signal.SIGINT) is handler


@pytest.mark.slow
def test_the_interface_loads_neither_torch_nor_numba(tmp_path):
    code = "import sys, drivecl; drivecl.Workspace().config('train');"
    code += "sys.exit('torch' in sys.modules or 'numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 0


def test_no_lock_outlives_its_command(loop):
    loop.record("new", drives=1, scenario={"length_m": 30})
    loop.remove("new")
    assert not list(loop.root.rglob("*.lock"))
