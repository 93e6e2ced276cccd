import functools
import json
import os
import shlex
import shutil
import signal
import sys
import time
from ctypes.util import find_library
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import forked
from drivecl.cli.dispatch import run
from drivecl.cockpit.window import Window
from drivecl.driving.footage import footage_of
from drivecl.footage.calibrate import calibrated
from drivecl.metrics.judge import Event
from drivecl.metrics.scores import Disengagement, Outcome
from drivecl.runtime import plugins
from drivecl.runtime.jobs import INLINE
from drivecl.sim.builtin import BuiltinSimulator
from drivecl.sim.camera import Camera
from drivecl.store.importing.importer import import_recording
from drivecl.store.importing.settings import ImportConfig
from drivecl.store.workspace import Store
from drivecl.world.course import DrivePlan, build_course
from drivecl.world.episode import Episode
from drivecl.world.expert import car_on_path
from drivecl.world.scenarios import Scenario
from made_up import write_tub
from stand_in import csharp, shaderlab
from twin_files import write_twin

# isort: split
import pygame

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # some tests load ONNX Runtime themselves
# A run in the background ignores Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    return Path(
        os.environ.get("DRIVECL_TEST_DATA") or pytest.skip("DRIVECL_TEST_DATA names no folder of real data")
    )


@pytest.fixture(scope="session")
def recordings(shared_data):
    return shared_data / "recordings"


@pytest.fixture(autouse=True)
def _forked_workers(monkeypatch):
    """A spawned worker takes seconds to load torch. Commands in processes of their own still spawn theirs."""
    if sys.platform == "linux":
        monkeypatch.setattr("drivecl.runtime.executors._CONTEXT", forked.context())


@pytest.fixture(autouse=True)
def _no_plugins():
    yield
    for registered in (
        plugins.networks,
        plugins.selectors,
        plugins.environments,
        plugins.sources,
        plugins.loaded,
    ):
        registered.clear()


@pytest.fixture
def toys():
    """The networks `columns` and `small`, and the environment `line`."""
    files = "tests/toy_policy.py", "tests/toy_environment.py", "examples/own_network.py"
    plugins.load(str(Path(__file__).parent.parent / file) for file in files)


@pytest.fixture
def workspace(tmp_path):
    return Store(tmp_path / "work space")


@pytest.fixture
def cli(workspace, capsys):
    """Run a command in the test's workspace with --json, check its status, and return the object.

    Reports take seconds, so one is written only where the test asks for it.
    """

    def call(*arguments, status=0, report=False):
        if arguments[0] in ("evaluate", "compare") and not report:
            arguments += ("report=false",)
        found = run([*map(str, arguments), "-w", str(workspace.root), "--json"])
        printed = json.loads(capsys.readouterr().out)
        assert found in (status if isinstance(status, tuple) else [status]), printed
        return printed

    return call


@pytest.fixture(scope="session")
def _tiny_loop(tmp_path_factory):
    root = tmp_path_factory.mktemp("tiny")
    for command in (
        "record normal drives=4 weather=[day,evening] scenario.length_m=90",
        "train base normal train.updates=30 memory.budget=60",
        "capture base correction side_views_every=30",
    ):
        assert run([*command.split(), "-w", str(root)]) == 0
    return root


@pytest.fixture
def tiny_loop(_tiny_loop, workspace):
    """A workspace with `normal`, a barely trained `base`, and its `correction`."""
    shutil.copytree(_tiny_loop, workspace.root)
    return workspace


@pytest.fixture
def stored(workspace):
    """A copy of the workspace in `tests/stored`, whose model `fixed` keeps its lane by day and night."""
    shutil.copytree(Path(__file__).parent / "stored/format_1", workspace.root)
    return workspace


@pytest.fixture
def checksummed(workspace):
    """The same in format 2."""
    shutil.copytree(Path(__file__).parent / "stored/format_2", workspace.root)
    return workspace


@pytest.fixture
def make_tub(tmp_path):
    return lambda *arguments, name="tub", **options: write_tub(tmp_path / name, *arguments, **options)


@pytest.fixture(scope="session")
def course():
    def build(scenario="construction", weather="day", lane="left", number=0):
        return build_course(DrivePlan(Scenario(scenario), weather, lane, "dev", 0, number))

    return build


@pytest.fixture(scope="session")
def taper_view(course):
    """The frame from 10 m before a taper's first cone."""

    def look(weather="day", number=0, camera=None):
        taper = course(weather=weather, number=number)
        simulator = BuiltinSimulator(camera or Camera())
        simulator.load(0, taper.scene)
        pose = car_on_path(taper, taper.zone.start_m - 10).pose
        return SimpleNamespace(frame=simulator.look([(0, pose)])[0], course=taper, pose=pose)

    return look


@pytest.fixture(scope="session")
def outcome():
    def build(plan, failed=False, steering_deg=None):
        steering_deg = np.zeros(60) if steering_deg is None else steering_deg
        episode = Episode.of(plan) if plan else Episode("road", "normal", "dev", 0, 0)
        flat = np.zeros_like(steering_deg)
        events = (Disengagement(20, Event.OUT_OF_LANE),) if failed else ()
        stations_m = 20 + np.arange(len(flat)) / 2
        poses = np.column_stack([stations_m, flat, flat])
        return Outcome(episode, False, steering_deg, flat, stations_m, flat, poses, events)

    return build


@pytest.fixture
def play(monkeypatch):
    """Give the events of each frame, and get the list that the dashboards are added to."""
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr("drivecl.cockpit.window.time", SimpleNamespace(perf_counter=float, sleep=float))
    boards, show = [], Window._show

    def script(*parts):
        frames = (events for part in parts for events in (part(boards) if callable(part) else part))

        def scripted(window, board):
            show(window, board)
            boards.append(board)
            for event in next(frames, [pygame.Event(pygame.QUIT)]):
                pygame.event.post(event)

        monkeypatch.setattr(Window, "_show", scripted)
        return boards

    return script


@pytest.fixture(scope="session")
def wait_until():
    def wait(condition):
        deadline_s = time.monotonic() + 90
        while not condition():
            assert time.monotonic() < deadline_s
            time.sleep(0.05)

    return wait


@pytest.fixture(scope="session")
def stand_in(tmp_path_factory):
    """Make an executable that stands in for a Unity build, at a path that trips naive launchers."""
    if sys.platform == "win32":
        pytest.skip("the stand-in player is started by a POSIX shell")

    def build(*options):
        path = tmp_path_factory.mktemp("build") / "my.app [1], (é).exe" / "drivecl.x86_64"
        path.parent.mkdir()
        command = ["env", f"PYTHONPATH={Path(__file__).parent}", sys.executable, "-m", "stand_in", *options]
        path.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
        path.chmod(0o755)
        return str(path)

    return build


@pytest.fixture(scope="session")
def probe_assembly(tmp_path_factory):
    if not shutil.which("dotnet"):
        pytest.skip("running unity_env's C# needs the .NET 8 SDK's dotnet on PATH")
    return csharp.build_probe(tmp_path_factory.mktemp("probe"))


@pytest.fixture(scope="session")
def opengl():
    if not (all(map(shutil.which, shaderlab.PROGRAMS)) and find_library("OSMesa")):
        pytest.skip("running unity_env's shaders needs glslang, spirv-cross and OSMesa")


@pytest.fixture(scope="session")
def twin_files(tmp_path_factory):
    """Make a folder of the twin's frames and steering, once for each set of arguments."""
    return functools.cache(
        lambda *arguments, **options: write_twin(
            tmp_path_factory.mktemp("twin") / "log", *arguments, **options
        )
    )


@pytest.fixture
def imported(workspace):
    def import_(path, name="laps", **settings):
        return import_recording(workspace, path, name, ImportConfig(**settings))

    return import_


@pytest.fixture
def twin_footage(twin_files, imported, workspace):
    def build(*roads):
        session = imported(twin_files("fisheye", *roads))
        return footage_of(session, calibrated(session, workspace.cache).calibration, workspace.cache, INLINE)

    return build
