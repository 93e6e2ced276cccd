"""`evaluate --on` and `compare --on`: steering error on recorded frames. Nothing drives."""

from collections.abc import Sequence

import numpy as np

from drivecl.arrays import Floats, Indices
from drivecl.errors import InputError
from drivecl.learning.pilotnet import PilotNet
from drivecl.metrics.scores import rms
from drivecl.metrics.verdict import OpenLoopErrors, Verdict, open_loop_verdict
from drivecl.report.subjects import BinError, OpenLoopScore
from drivecl.selection.partitions import bin_width, steering_bins
from drivecl.store.model import Model
from drivecl.store.session import Session
from drivecl.store.workspace import Workspace
from drivecl.workflows.inputs import open_sessions

_BLOCK_S = 2.0
_BATCH = 100
_BINS = 7


def evaluate_on(workspace: Workspace, name: str, session_names: Sequence[str]) -> dict[str, OpenLoopScore]:
    model = workspace.model(name)
    sessions, network = open_sessions(workspace, session_names, model), PilotNet.load(model)
    return {session.name: _score(model, network, session) for session in sessions}


def compare_on(
    workspace: Workspace, old_name: str, new_name: str, session_names: Sequence[str]
) -> tuple[dict[str, OpenLoopScore], dict[str, OpenLoopScore], Verdict]:
    old, new = (evaluate_on(workspace, name, session_names) for name in (old_name, new_name))
    old_errors, new_errors = ({name: score.errors for name, score in scores.items()} for scores in (old, new))
    return old, new, open_loop_verdict(old_errors, new_errors)


def _score(model: Model, network: PilotNet, session: Session) -> OpenLoopScore:
    index = session.index
    scored = session.usable & index["centre"]
    if (scored & index["held_out"]).any():
        scored, measure = scored & index["held_out"], "held-out error"
    else:
        learned = {origin for note in model.info.sessions for origin in note.origins}
        measure = "training error" if any(drive.origin in learned for drive in session.drives) else "error"
    all_labels = index["label"][session.usable & index["centre"]]
    if np.ptp(all_labels) == 0:
        raise InputError(f"Every label in {session.name} is the same, so a score on it would mean nothing.")
    positions = np.flatnonzero(scored)
    batches = (positions[start : start + _BATCH] for start in range(0, len(positions), _BATCH))
    steering = np.concatenate([network.predict(session.images(batch)) for batch in batches])
    rows = index[positions]
    return OpenLoopScore(
        rows["label"],
        OpenLoopErrors(steering - rows["label"], _blocks(rows["drive"], rows["time_s"])),
        measure,
        sample=session.images([positions[len(positions) // 2]])[0],
        bins=_bin_errors(rows["label"], steering, all_labels),
        unit=session.info.rig.steering_unit,
    )


def _bin_errors(labels: Floats, steering: Floats, all_labels: Floats) -> list[BinError]:
    """Most frames go straight, so a model that misses every bend can still have a small overall error."""
    bins, width = steering_bins(labels, _BINS, spanning=all_labels), bin_width(all_labels, _BINS)
    members = {number: bins == number for number in np.unique(bins).tolist()}
    return [
        BinError(
            (number - 0.5) * width,
            (number + 0.5) * width,
            int(own.sum()),
            rms((steering - labels)[own]),
            rms(labels[own]),
        )
        for number, own in members.items()
    ]


def _blocks(drives: Indices, times_s: Floats) -> Indices:
    """Number the stretches of at most two seconds that the frames fall into."""
    blocks, block, drive, start_s = np.empty(len(drives), np.int64), -1, -1, 0.0
    for number, (row_drive, time_s) in enumerate(zip(drives, times_s, strict=True)):
        if row_drive != drive or time_s - start_s >= _BLOCK_S:
            block, drive, start_s = block + 1, row_drive, time_s
        blocks[number] = block
    return blocks
