from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest

from drivecl.driving.driver import Correction
from drivecl.driving.expert import Expert
from drivecl.driving.recorder import Recorder
from drivecl.errors import InputError
from drivecl.sim.environment import Request
from drivecl.sim.kinds import new_environment
from drivecl.sim.settings import SimSettings
from drivecl.store.records import Kind, SessionInfo


def test_the_expert_takes_over_at_the_third_odd_frame_in_a_row(workspace, toys):
    environment, steps = new_environment(SimSettings("line")), count()

    def controls(frames):
        """The expert's own steering, but for two frames and later for three."""
        odd = next(steps) in (5, 6, 20, 21, 22)
        return {"steering": np.array([environment.drives[0].expert_steering() + 0.1 * odd])}

    policy = SimpleNamespace(rig=environment.rig, controls=controls)
    correction = Correction(
        policy, environment.episodes(Request(1, "recording", 0)), 1, 0, departure_deg=0.05
    )
    with workspace.new_session("own", SessionInfo(Kind.CORRECTION, environment.rig, 10, {})) as writer:
        Expert("own", environment).correct(Recorder(writer, environment, 0, 0), correction)
    assert workspace.session("own").takeovers() == [22]


def test_an_environment_without_an_expert_is_refused(toys):
    environment = new_environment(SimSettings("line"))
    environment.has_expert = False
    with pytest.raises(InputError, match="sim=line has no expert"):
        Expert("own", environment)
