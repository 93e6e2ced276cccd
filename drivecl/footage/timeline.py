"""A session's centre frames as unbroken runs, and short bursts of them to measure motion on."""

from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from drivecl.arrays import Floats, Indices, Pixels
from drivecl.metrics.recordings_verdict import DRIVE_S
from drivecl.store.session import Session

_BREAK_FRAMES = 4.5  # a longer pause than this many usual ones ends a run
_LEAST_PAIR_S = 0.05  # closer frames move too little to measure
_MOST_PIXELS = 320 * 160
_RUN_GAP_S = 100.0
_LEAST_DRIVE_S = 3.0


class Timeline:
    """Frames are numbered from 0 here. `positions` gives their places in the session."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.positions: Indices = np.flatnonzero(session.usable & session.index["centre"])
        rows = session.index[self.positions]
        self.steering: Floats = np.where(np.isnan(rows["applied"]), rows["label"], rows["applied"])
        pauses_s, same_drive = np.diff(rows["time_s"]), np.diff(rows["drive"]) == 0
        usual_s = pauses_s[same_drive & (pauses_s > 0)]
        self.frame_s = float(np.median(usual_s)) if len(usual_s) else np.inf
        breaks = ~same_drive | (pauses_s < 0) | (pauses_s > _BREAK_FRAMES * self.frame_s)
        self.runs: list[Indices] = np.split(np.arange(len(rows)), np.flatnonzero(breaks) + 1)
        # One clock for the whole session, on which the runs lie far apart.
        self.clock_s: Floats = np.cumsum([0, *np.where(breaks, _RUN_GAP_S, pauses_s)])[: len(rows)]

    @property
    def hz(self) -> float:
        return round(1 / self.frame_s, 3)

    @cached_property
    def stretches(self) -> list[Indices]:
        """The runs that are long enough to drive, cut into parts of about one drive's length."""
        return [
            part
            for run in self.runs
            if (run_s := len(run) / self.hz) >= _LEAST_DRIVE_S
            for part in np.array_split(run, max(1, round(run_s / DRIVE_S)))
        ]

    @property
    def duration_s(self) -> float:
        return sum(map(len, self.stretches)) / self.hz

    @cached_property
    def size_px(self) -> tuple[int, int]:
        """The width and height at which motion is measured."""
        width_px, height_px = self.session.info.rig.working_size_px
        scale = min(1.0, (_MOST_PIXELS / width_px / height_px) ** 0.5)
        return round(width_px * scale), round(height_px * scale)

    def bursts(self, runs: Sequence[Indices], length: int, every: int) -> Indices:
        """Rows of `length` successive pictures. A row begins at every so many pictures of each run."""
        stride = max(1, round(_LEAST_PAIR_S / self.frame_s))
        found = [np.empty((0, length), np.int64)]
        for run in runs:
            # A camera that is slower than its log repeats its pictures.
            spaced = run[::stride]
            digests = self.session.digests[self.positions[spaced]]
            fresh = spaced[np.append(True, digests[1:] != digests[:-1])]
            found.append(fresh[np.arange(0, len(fresh) - length + 1, every)[:, None] + np.arange(length)])
        return np.concatenate(found)

    def greys(self, bursts: Indices) -> Pixels:
        """(bursts, length, height, width)"""
        greys = [
            cv2.resize(
                cv2.cvtColor(self.session.decoded(encoded), cv2.COLOR_RGB2GRAY),
                self.size_px,
                interpolation=cv2.INTER_AREA,
            )
            for _, encoded in self.session.read(self.positions[bursts.ravel()])
        ]
        return np.array(greys, np.uint8).reshape(*bursts.shape, *self.size_px[::-1])
