"""`record` and `capture` with `driver=human`."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager

from drivecl.errors import InputError
from drivecl.sim.simulator import Pilot
from drivecl.store.session import Session
from drivecl.store.session_writer import SessionWriter
from drivecl.store.workspace import Workspace
from drivecl.window.window import Window
from drivecl.workflows.cockpit import Cockpit
from drivecl.workflows.recorder import recording
from drivecl.workflows.settings import CaptureConfig, RecordConfig, Recording
from drivecl.world.course import DrivePlan

_NewSession = AbstractContextManager[SessionWriter]


def record_by_hand(workspace: Workspace, name: str, session: _NewSession, config: RecordConfig) -> Session:
    with _cockpit(name, session, config) as cockpit:
        for number, plan in enumerate(config.plans(), 1):
            cockpit.drive(
                plan, f"Road {number} of {config.drives}", f"Keep to the {plan.lane} lane while it is open"
            )
            if cockpit.quit:
                break
    return _unless_empty(workspace, name)


def capture_by_hand(
    workspace: Workspace, name: str, session: _NewSession, config: CaptureConfig, pilot: Pilot
) -> Session:
    corrected: list[DrivePlan] = []
    with _cockpit(name, session, config) as cockpit:
        for plan in config.takeover_plans():
            title = f"Takeover {len(corrected) + 1} of {config.takeovers}"
            if cockpit.drive(plan, title, "The model drives. Steer to take over", pilot):
                corrected.append(plan)
            if cockpit.quit or len(corrected) == config.takeovers:
                break
        for number, plan in enumerate(config.pass_plans(corrected), 1):
            if not cockpit.quit:
                briefing = f"Now drive the {plan.lane} lane yourself"
                cockpit.drive(plan, f"Pass {number} of {config.passes}", briefing)
    return _unless_empty(workspace, name)


@contextmanager
def _cockpit(name: str, session: _NewSession, config: Recording) -> Iterator[Cockpit]:
    window = Window(f"drivecl: {name}", config.window_px, "driver=expert, the scripted driver, needs none.")
    with closing(window), recording(session, config) as recorder:
        labels = "path" if isinstance(config, CaptureConfig) else "steering"
        yield Cockpit(window, recorder, config.human, labels)


def _unless_empty(workspace: Workspace, name: str) -> Session:
    session = workspace.session(name)
    if not session.frame_count:
        workspace.remove(name)
        raise InputError(f"None of your own steering was kept, so there is no session {name}.")
    return session
