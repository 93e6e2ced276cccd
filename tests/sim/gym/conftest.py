import json
import shutil

import pytest

from drivecl import Workspace


@pytest.fixture(scope="session")
def sim():
    """The settings of `gym_roads.Line` with these traits, as words of a command."""

    def words(*ids, **traits):
        envs = ",".join(f"gym_roads:{one}-v0" for one in ids or ["White"])
        return "sim=gymnasium", f"sim.env=[{envs}]", f"sim.kwargs={json.dumps(traits, default=str)}"

    return words


@pytest.fixture(scope="session")
def _line_follower(tmp_path_factory, sim):
    workspace = Workspace(tmp_path_factory.mktemp("line"))
    workspace.record("white", *sim(), drives=10, noise_deg=3)
    workspace.train("base", "white", train={"updates": 100})
    return workspace.root


@pytest.fixture
def line_follower(_line_follower, workspace):
    """A workspace with the session `white`, and `base`, which follows white lines."""
    shutil.copytree(_line_follower, workspace.root)
    return workspace
