"""The verdict of `compare --on`: by driving where a recording can be driven, and else by steering error."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from drivecl.metrics.evidence import (
    FAILED_DRIVES,
    P_SM,
    RMSE,
    Evidence,
    OpenLoopErrors,
    drive_evidence,
    recording_evidence,
)
from drivecl.metrics.paired_tests import p_more_broke
from drivecl.metrics.pairs import Pair
from drivecl.metrics.throttle import Throttle, throttle_losses
from drivecl.metrics.verdict import ERROR_RATE, Verdict, rounded_up, weighed

BLOCK_S = 2.0
MIN_BLOCKS = 4
DRIVE_S = 10.0

_SHARES = {(FAILED_DRIVES, False): 0.8, (P_SM, False): 0.2, (RMSE, False): 1.0}
_LEAST_GROWTH = 4


class Recording(NamedTuple):
    """What is known of the old and the new model on one session."""

    errors: tuple[OpenLoopErrors, OpenLoopErrors]
    training_errors: tuple[OpenLoopErrors, OpenLoopErrors] | None = None  # where `errors` are held out
    drives: Sequence[Pair] = ()
    throttles: tuple[Throttle, Throttle] | None = None  # where both models have one

    @property
    def only_trained_on(self) -> bool:
        return any(one.trained_on for one in self.errors)


def recordings_verdict(recordings: Mapping[str, Recording]) -> Verdict:
    """Training frames can show a loss, but never a gain, and alone they cannot show a pass."""
    evidence: list[Evidence] = []
    doubts: list[str] = []
    seen: list[str] = []
    for name, recording in recordings.items():
        evidence += (
            _drive_evidence(name, recording.drives) if recording.drives else _error_evidence(name, recording)
        )
        seen += [_seen_title(name)] * any(any(pair.seen) for pair in recording.drives)
    by_error = [one for one in evidence if one.change.measure == RMSE]
    # Driven and undriven sessions share the error rate.
    share = 0.5 if 0 < len(by_error) < len(evidence) else 1.0
    verdict, growth = weighed(evidence, ERROR_RATE, {kind: share * own for kind, own in _SHARES.items()})
    verdict = replace(verdict, unproven=list(dict.fromkeys([*verdict.unproven, *seen])))
    for name, recording in recordings.items():
        if not recording.drives:
            doubts += _too_few_blocks(name, recording)
        elif {name, _seen_title(name)} & {*verdict.unproven}:
            doubts += _unsettled_by_driving(name, recording)
        doubts += _more_disengagements(name, recording.drives)
        for change, p_worse in throttle_losses(name, *recording.throttles) if recording.throttles else ():
            if p_worse <= ERROR_RATE / len(recordings):
                verdict = replace(verdict, regressions=[*verdict.regressions, change])
            else:
                doubts.append(str(change))
    if all(one.only_trained_on for one in recordings.values()):
        doubts.append("every score is training error")
    unproven_s = (
        one.samples * (BLOCK_S if one.change.measure == RMSE else DRIVE_S)
        for one in evidence
        if one.change.where in verdict.unproven
    )
    needed_s = rounded_up(max(growth, _LEAST_GROWTH) * max([MIN_BLOCKS * BLOCK_S, *unproven_s]))
    remedy = (
        f"Record about {needed_s} s of the same driving again, "
        "train on none of it, and give that to --on instead."
    )
    return replace(verdict, doubts=[*verdict.doubts, *doubts], remedy=remedy)


def _seen_title(name: str) -> str:
    return f"{name} (seen in training)"


def _drive_evidence(name: str, drives: Sequence[Pair]) -> Iterator[Evidence]:
    seen = [pair for pair in drives if any(pair.seen)]
    yield from drive_evidence(name, [pair for pair in drives if not any(pair.seen)])
    # Where only the old model trained on a stretch, a loss is to be expected and proves nothing.
    fair = all(new_saw for _, new_saw in (pair.seen for pair in seen))
    for one in drive_evidence(_seen_title(name), seen):
        yield one._replace(p_better=1.0, p_worse=one.p_worse if fair else 1.0)


def _error_evidence(name: str, recording: Recording) -> Iterator[Evidence]:
    for title, errors in ((name, recording.errors), (f"{name} (training frames)", recording.training_errors)):
        if errors is None:
            continue
        one, (old, new) = recording_evidence(title, *errors), errors
        if old.trained_on or new.trained_on:
            if one.past_margin:
                yield one._replace(p_within=1.0, p_worse=one.p_worse if new.trained_on else 1.0)
        elif one.samples < MIN_BLOCKS:
            yield one._replace(got_worse=False, p_within=1.0, p_better=1.0)
        else:
            yield one


def _too_few_blocks(name: str, recording: Recording) -> Iterator[str]:
    one = recording_evidence(name, *recording.errors)
    if not recording.only_trained_on and one.samples < MIN_BLOCKS:
        yield f"{one.change}, on only {one.samples} block(s) of {BLOCK_S:g} s"


def _unsettled_by_driving(name: str, recording: Recording) -> Iterator[str]:
    """A few drives can miss a fault. So a clear rise in the error counts, unless they are clearly better."""
    old, new = _disengagements([pair for pair in recording.drives if not any(pair.seen)])
    if p_more_broke(old, new) > ERROR_RATE:
        rises = weighed(list(_error_evidence(name, recording)), ERROR_RATE, _SHARES)[0].regressions
        yield from (f"{rise}, on too few unseen drives to overrule that" for rise in rises)


def _more_disengagements(name: str, drives: Sequence[Pair]) -> Iterator[str]:
    """A drive that fails already cannot fail any more, though it can fail more often."""
    rises = [new - old for old, new in (pair.disengagements for pair in drives if all(pair.failed))]
    old, new = _disengagements(drives)
    more, fewer = sum(max(one, 0) for one in rises), sum(max(-one, 0) for one in rises)
    if new > old and p_more_broke(more, fewer) <= ERROR_RATE:
        yield f"{name}: disengagements {old} to {new}"


def _disengagements(drives: Sequence[Pair]) -> tuple[int, int]:
    return sum(pair.disengagements[0] for pair in drives), sum(pair.disengagements[1] for pair in drives)
