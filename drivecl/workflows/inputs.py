"""Open the sessions that a command was given, and refuse those that cannot be used together."""

from collections.abc import Sequence

from drivecl.errors import InputError
from drivecl.store.model import Model
from drivecl.store.session import Session
from drivecl.store.workspace import Workspace


def open_sessions(workspace: Workspace, names: Sequence[str], model: Model | None = None) -> list[Session]:
    if not names:
        raise InputError("Name at least one session.")
    sessions = [workspace.session(name) for name in dict.fromkeys(names)]
    reference = model or sessions[0]
    for session in sessions:
        if not session.frame_count:
            raise InputError(f"{session.name} has no labelled frames.")
        if session.info.rig != reference.info.rig:
            raise InputError(
                f"{session.name} ({session.info.rig}) cannot be used with "
                f"{reference.name} ({reference.info.rig})."
            )
    return sessions
