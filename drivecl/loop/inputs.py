"""Open the sessions that a command was given, and refuse those that cannot be used together."""

from collections.abc import Sequence

import numpy as np

from drivecl.arrays import Floats
from drivecl.errors import InputError
from drivecl.learning.frames import trainable
from drivecl.runtime.progress import notice
from drivecl.store.model import Model
from drivecl.store.session import Session
from drivecl.store.workspace import Store

_ROUNDING = 1e-6  # a stuck wheel that was logged through float32 arithmetic still varies by this much


def never_changes(labels: Floats) -> bool:
    return len(labels) < 2 or float(np.ptp(labels)) < _ROUNDING


def open_sessions(workspace: Store, names: Sequence[str], *models: Model) -> list[Session]:
    if not names:
        raise InputError("Name at least one session.")
    sessions = [workspace.session(name) for name in dict.fromkeys(names)]
    for session in sessions:
        workspace.require_at_rest(session)
        if not session.frame_count:
            raise InputError(f"{session.name} has no labelled frames.")
        rigs = {model.name: model.info.session_rig for model in models} or {names[0]: sessions[0].info.rig}
        for other, rig in rigs.items():
            if session.info.rig != rig:
                raise InputError(f"{session.name} ({session.info.rig}) cannot be used with {other} ({rig}).")
    return sessions


def open_for_training(workspace: Store, names: Sequence[str], *parent: Model) -> list[Session]:
    sessions = open_sessions(workspace, names, *parent)
    for session in sessions:
        index = session.index[trainable(session)]
        if never_changes(index["label"][index["centre"]]):
            raise InputError(
                f"The steering never changes in {session.name}, so there is nothing to learn from it."
            )
        if session.info.events:
            events = ", ".join(session.info.events)
            notice(f"The driving in {session.name} had undesirable events ({events}).", style="yellow")
    return sessions
