"""`evaluate --on` and `compare --on`: steering error on recorded frames. Nothing drives."""

import math
from collections.abc import Sequence

import numpy as np

from drivecl.arrays import Floats, Indices, Mask
from drivecl.errors import InputError
from drivecl.learning.lineage import Lineage
from drivecl.loop.inputs import never_changes, open_sessions
from drivecl.metrics.evidence import OpenLoopErrors
from drivecl.metrics.scores import rms
from drivecl.metrics.verdict import BLOCK_S, Verdict, open_loop_verdict
from drivecl.policies.kinds import load_policy
from drivecl.policies.policy import STEERING
from drivecl.report.subjects import BinError, OpenLoopScore
from drivecl.selection.partitions import bin_width, steering_bins
from drivecl.store.model import Model
from drivecl.store.records import GAP_S
from drivecl.store.session import Session
from drivecl.store.workspace import Store

_HELD_OUT = "held-out error"
_BATCH = 100
_BINS = 7
_MAX_TRAINING_FRAMES = 2000


class _Scorer:
    def __init__(self, workspace: Store, model: Model) -> None:
        self.policy, self.lineage = load_policy(model), Lineage(workspace, model)

    def errors(self, session: Session, scored: Mask, trained_on: bool) -> OpenLoopErrors:
        positions = np.flatnonzero(scored)
        batches = (positions[start : start + _BATCH] for start in range(0, len(positions), _BATCH))
        steering = np.concatenate(
            [self.policy.controls(session.images(batch))[STEERING] for batch in batches]
        )
        rows = session.index[positions]
        return OpenLoopErrors(steering - rows["label"], _blocks(rows["drive"], rows["time_s"]), trained_on)


def evaluate_on(workspace: Store, name: str, session_names: Sequence[str]) -> dict[str, OpenLoopScore]:
    model = workspace.model(name)
    sessions, scorer = open_sessions(workspace, session_names, model), _Scorer(workspace, model)
    return {one.name: _scores([scorer], [scorer.lineage.learned(one)], one)[0] for one in sessions}


def compare_on(
    workspace: Store, old_name: str, new_name: str, session_names: Sequence[str]
) -> tuple[dict[str, OpenLoopScore], dict[str, OpenLoopScore], Verdict]:
    models = [workspace.model(old_name), workspace.model(new_name)]
    sessions = open_sessions(workspace, session_names, *models)
    scorers = [_Scorer(workspace, model) for model in models]
    old, new, old_errors, new_errors = {}, {}, {}, {}
    for session in sessions:
        name, learned = session.name, [scorer.lineage.learned(session) for scorer in scorers]
        old[name], new[name] = _scores(scorers, learned, session)
        old_errors[name], new_errors[name] = old[name].errors, new[name].errors
        # Held-out blocks are a tenth of a recording, and may miss the very corner that was forgotten.
        if old[name].measure == _HELD_OUT and (rest := _labelled(session) & np.any(learned, axis=0)).any():
            before, after = (
                scorer.errors(session, _some_blocks(session, rest), bool(own.any()))
                for scorer, own in zip(scorers, learned, strict=True)
            )
            title = f"{name} (training frames)"
            old_errors[title], new_errors[title] = before._replace(held_out_rmse=old[name].rmse), after
    verdict = Verdict() if models[0].steers_as(models[1]) else open_loop_verdict(old_errors, new_errors)
    return old, new, verdict


def _scores(scorers: Sequence[_Scorer], learned: Sequence[Mask], session: Session) -> list[OpenLoopScore]:
    """All models are scored on the same frames: those that none of them trained on, where there are any."""
    labelled, labels = _labelled(session), session.index["label"]
    if never_changes(labels[labelled]):
        raise InputError(f"Every label in {session.name} is the same, so a score on it would mean nothing.")
    unseen = labelled & _apart_from(np.any(learned, axis=0), session)
    scored, scores = unseen if unseen.any() else labelled, []
    sample = session.images([np.flatnonzero(scored)[scored.sum() // 2]])[0]
    for scorer, own in zip(scorers, learned, strict=True):
        errors = scorer.errors(session, scored, trained_on=bool(own.any() and not unseen.any()))
        held_out = unseen.any() and np.any(learned)
        measure = "training error" if errors.trained_on else _HELD_OUT if held_out else "error"
        bins = _bin_errors(labels[scored], labels[scored] + errors.errors, labels[labelled])
        scores.append(
            OpenLoopScore(labels[scored], errors, measure, sample, bins, session.info.rig.steering_unit)
        )
    return scores


def _labelled(session: Session) -> Mask:
    labelled: Mask = session.usable & session.index["centre"]
    return labelled


def _some_blocks(session: Session, frames: Mask) -> Mask:
    """Whole blocks from all through the frames, so that a long recording costs no more than a short one."""
    rows, chosen = session.index[frames], frames.copy()
    chosen[frames] = _blocks(rows["drive"], rows["time_s"]) % math.ceil(len(rows) / _MAX_TRAINING_FRAMES) == 0
    return chosen


def _apart_from(learned: Mask, session: Session) -> Mask:
    """The frames that are neither learned nor, as their near-duplicates, within half a second of one."""
    if not learned.any():
        return ~learned
    index = session.index
    # One clock for the whole session, on which drives lie far apart.
    clock_s = index["time_s"] + index["drive"] * (np.ptp(index["time_s"]) + 2 * GAP_S)
    learned_s, reach_s = np.sort(clock_s[learned]), GAP_S - 1e-6
    near = np.searchsorted(learned_s, clock_s + reach_s) > np.searchsorted(learned_s, clock_s - reach_s)
    apart: Mask = ~near & (index["train"] | index["held_out"])
    return apart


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
        if row_drive != drive or time_s - start_s >= BLOCK_S:
            block, drive, start_s = block + 1, row_drive, time_s
        blocks[number] = block
    return blocks
