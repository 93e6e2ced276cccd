"""The evidence on each thing that could have got worse: failed drives, p_sm, and the error on a recording."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from drivecl.arrays import Floats, Indices
from drivecl.metrics.paired_tests import p_mean_reaches_zero, p_more_broke, p_rise_reaches
from drivecl.metrics.pairs import Pair
from drivecl.metrics.scores import rms
from drivecl.metrics.unpaired_tests import p_more_failed, p_rate_rise_reaches, p_share_rise_reaches

FAILED_DRIVES, P_SM, RMSE = "failed drives", "p_sm", "RMSE"
FAILURE_MARGIN = 0.05  # of a scenario's drives
P_SM_MARGIN = 0.10
RMSE_MARGIN = 0.10  # of the old model's RMSE

_MIN_COMPARED_SHARE = 0.1  # of the drives; a few lucky ones say nothing of a scenario's smoothness


@dataclass(frozen=True)
class Change:
    where: str  # a scenario or a session
    measure: str
    old: float
    new: float
    weather: str | None = None  # None: all of them
    lane: str | None = None

    @property
    def is_part(self) -> bool:
        return bool(self.weather or self.lane)

    def __str__(self) -> str:
        digits = 0 if self.measure == FAILED_DRIVES else 3
        weather = f" in {self.weather}" if self.weather else ""
        lane = f" from the {self.lane} lane" if self.lane else ""
        return f"{self.where}{weather}{lane}: {self.measure} {self.old:.{digits}f} to {self.new:.{digits}f}"


def broadest(changes: Sequence[Change]) -> list[Change]:
    """Drop a change in one weather or lane where its whole scenario has changed in the same measure."""
    wholes = {(change.where, change.measure) for change in changes if not change.is_part}
    return [one for one in changes if not one.is_part or (one.where, one.measure) not in wholes]


class Evidence(NamedTuple):
    """A small p-value shows that the change is within its margin, for the worse, or for the better."""

    change: Change
    samples: int  # the scenario's drives, or the recording's blocks
    got_worse: bool  # at all
    past_margin: bool  # as measured, which may be chance
    p_within: float
    p_worse: float
    p_better: float
    least_p: float = 0.0  # the smallest that `p_worse` or `p_better` could have been


class OpenLoopErrors(NamedTuple):
    """A model's steering error on each frame, and the time block that the frame belongs to."""

    errors: Floats
    blocks: Indices
    trained_on: bool = False
    held_out_rmse: float = 0.0  # given with a training error: the same model's on held-out frames


def drive_evidence(scenario: str, pairs: Sequence[Pair]) -> Iterator[Evidence]:
    """Test the whole scenario and each weather and lane, so that a gain in one hides no loss in another."""
    if not all(pair.same_drive for pair in pairs):
        yield from _unpaired_evidence(scenario, pairs)
        return
    weathers, lanes = {pair.weather for pair in pairs}, {pair.lane for pair in pairs}
    parts: dict[tuple[str | None, str | None], list[Pair]] = {}
    for pair in pairs:
        for weather in (None, pair.weather) if len(weathers) > 1 else (None,):
            for lane in (None, pair.lane) if len(lanes) > 1 else (None,):
                parts.setdefault((weather, lane), []).append(pair)
    for (weather, lane), own in parts.items():
        yield _failures(scenario, weather, lane, own, len(pairs))
        compared = [pair for pair in own if all(pair.windows)]
        if lane is None and len(compared) >= _MIN_COMPARED_SHARE * len(own):
            yield _smoothness(scenario, weather, compared, len(pairs))


def _failures(
    scenario: str, weather: str | None, lane: str | None, pairs: Sequence[Pair], all_drives: int
) -> Evidence:
    """A part's margin is the scenario's: its new failures count as a share of `all_drives`."""
    results = [pair.failed for pair in pairs]
    broke, mended, lasting = map(results.count, ((False, True), (True, False), (True, True)))
    return Evidence(
        Change(scenario, FAILED_DRIVES, mended + lasting, broke + lasting, weather, lane),
        all_drives,
        got_worse=broke > 0,
        past_margin=broke - mended > FAILURE_MARGIN * all_drives,
        p_within=p_rise_reaches(FAILURE_MARGIN, broke, mended, all_drives),
        p_worse=p_more_broke(broke, mended),
        p_better=p_more_broke(mended, broke),
        least_p=p_more_broke(broke + mended, 0),
    )


def _smoothness(scenario: str, weather: str | None, pairs: Sequence[Pair], all_drives: int) -> Evidence:
    """Each drive counts by the length that is compared of it."""
    windows = np.array([pair.windows for pair in pairs])
    shares = np.array([pair.non_smooth for pair in pairs]) / windows
    weights, rises = windows.mean(axis=1), shares[:, 1] - shares[:, 0]
    old, new = (weights @ shares / weights.sum()).tolist()
    past_margin = new - old > P_SM_MARGIN
    return Evidence(
        Change(scenario, P_SM, old, new, weather),
        all_drives,
        got_worse=new > old,
        past_margin=past_margin,
        # One weather has too few drives to prove itself, so it is in doubt only when it is past the margin.
        p_within=float(past_margin) if weather else p_mean_reaches_zero(weights * (rises - P_SM_MARGIN)),
        p_worse=p_mean_reaches_zero(weights * (P_SM_MARGIN - rises)),
        p_better=p_mean_reaches_zero(weights * (P_SM_MARGIN + rises)),
    )


def _unpaired_evidence(scenario: str, pairs: Sequence[Pair]) -> Iterator[Evidence]:
    """Only each model's own totals count, so the order of its drives does not matter."""
    drives, (old, new) = len(pairs), np.sum([pair.failed for pair in pairs], axis=0).tolist()
    most = min(old + new, drives)
    yield Evidence(
        Change(scenario, FAILED_DRIVES, old, new),
        drives,
        got_worse=new > 0,  # the old model might have passed any of these
        past_margin=new - old > FAILURE_MARGIN * drives,
        p_within=p_rate_rise_reaches(FAILURE_MARGIN, new, old, drives),
        p_worse=p_more_failed(new, old, drives),
        p_better=p_more_failed(old, new, drives),
        least_p=p_more_failed(most, old + new - most, drives),
    )
    # A drive that failed may have left out the very stretch that is hard to drive smoothly.
    passed = [
        np.array(
            [
                (one.non_smooth[side], one.windows[side])
                for one in pairs
                if one.windows[side] and not one.failed[side]
            ],
            float,
        )
        for side in (0, 1)
    ]
    if min(map(len, passed)) >= _MIN_COMPARED_SHARE * drives:
        before, after = ((counts[:, 0], counts[:, 1]) for counts in passed)
        old, new = (float(counts.sum() / windows.sum()) for counts, windows in (before, after))
        yield Evidence(
            Change(scenario, P_SM, old, new),
            drives,
            got_worse=new > old,
            past_margin=new - old > P_SM_MARGIN,
            p_within=p_share_rise_reaches(P_SM_MARGIN, before, after),
            p_worse=p_share_rise_reaches(-P_SM_MARGIN, after, before),
            p_better=p_share_rise_reaches(-P_SM_MARGIN, before, after),
        )


def recording_evidence(session: str, old: OpenLoopErrors, new: OpenLoopErrors) -> Evidence:
    """Neighbouring frames are near-duplicates, so the tests count time blocks, not frames."""
    change, frames = Change(session, RMSE, rms(old.errors), rms(new.errors)), np.bincount(old.blocks)
    old_squares, new_squares = (np.bincount(old.blocks, one.errors**2) for one in (old, new))
    rises = np.sqrt(new_squares / frames) - np.sqrt(old_squares / frames)
    weights = np.sqrt(frames / frames.max())  # a block of a few frames says little
    return Evidence(
        change,
        len(frames),
        got_worse=change.new > change.old,
        # A model may forget frames that it had memorised, as long as it does no worse than on unseen ones.
        past_margin=change.new > (1 + RMSE_MARGIN) * max(change.old, old.held_out_rmse),
        p_within=p_mean_reaches_zero(new_squares - (1 + RMSE_MARGIN) ** 2 * old_squares),
        p_worse=p_mean_reaches_zero(-weights * rises),
        p_better=p_mean_reaches_zero(weights * (rises + RMSE_MARGIN * change.old)),
    )
