"""The frames that a model may train on, decoded once and cut to PilotNet's input."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from drivecl.arrays import Floats, Indices, Mask, Pixels
from drivecl.learning.pilotnet import INPUT_SIZE_PX, fit_to_input
from drivecl.progress import progress_bar
from drivecl.store.session import Session
from drivecl.store.workspace import Workspace

_CACHE_VERSION = 1
_FRAME_SHAPE = (*INPUT_SIZE_PX, 3)
_DECODE_BATCH = 64
_STEADYING_S = 0.35
_STEADYING_REACH_FRAMES = 30


def trainable(session: Session) -> Indices:
    return np.flatnonzero(session.usable & session.index["train"])


class FrameSet:
    """Several sessions' training frames under one numbering. Held-out blocks are never in it."""

    def __init__(self, workspace: Workspace, sessions: Sequence[Session]) -> None:
        self.sessions = list(sessions)
        self._pixels = [_decoded(workspace, session) for session in sessions]
        positions = [trainable(session) for session in sessions]
        self._starts = np.cumsum([0, *map(len, positions)])
        self.positions: Indices = np.concatenate(positions)
        self.owners: Indices = np.repeat(np.arange(len(sessions)), np.diff(self._starts))
        rows = [session.index[chosen] for session, chosen in zip(sessions, positions, strict=True)]
        self.labels: Floats = np.concatenate([index["label"] for index in rows])
        drives = [
            session.drives[number]
            for session, index in zip(sessions, rows, strict=True)
            for number in index["drive"].tolist()
        ]
        self.origins = np.array([drive.origin for drive in drives], object)
        self.weathers = np.array([drive.weather for drive in drives], object)
        self.speeds_mps: Floats = np.array(
            [drive.plan.scenario.speed_mps if drive.plan else np.nan for drive in drives]
        )
        self.open_road: Mask = np.array(
            [bool(drive.plan and not drive.plan.scenario.case.build) for drive in drives], bool
        )

    def __len__(self) -> int:
        return len(self.labels)

    def of(self, sessions: Collection[Session]) -> Mask:
        return np.isin(self.owners, [owner for owner, one in enumerate(self.sessions) if one in sessions])

    def steadied_labels(self) -> Floats:
        return np.concatenate([steadied(session.index[trainable(session)]) for session in self.sessions])

    def pixels(self, numbers: Indices) -> Pixels:
        owners = self.owners[numbers]
        rows = numbers - self._starts[owners]
        return np.stack([self._pixels[owner][row] for owner, row in zip(owners, rows, strict=True)])


def steadied(index: NDArray[Any]) -> Floats:
    """Labels averaged over nearby moments of their drive: key taps become the curve that they add up to."""
    centres = index[index["centre"]]
    totals, weights = np.zeros((2, len(centres)))
    for shift in range(-_STEADYING_REACH_FRAMES, _STEADYING_REACH_FRAMES + 1):
        other = np.arange(len(centres)) + shift
        neighbours = centres.take(other, mode="clip")
        weight = np.exp(-(((neighbours["time_s"] - centres["time_s"]) / _STEADYING_S) ** 2) / 2)
        weight *= (neighbours["drive"] == centres["drive"]) & (other >= 0) & (other < len(centres))
        totals, weights = totals + weight * neighbours["label"], weights + weight
    # A side view is stored just after its centre frame, and moves with it.
    changes = np.concatenate([[0.0], totals / weights - centres["label"]])
    centre_times_s = np.concatenate([[np.nan], centres["time_s"]])
    latest = np.cumsum(index["centre"])
    labels: Floats = index["label"] + np.where(centre_times_s[latest] == index["time_s"], changes[latest], 0)
    return labels


def _decoded(workspace: Workspace, session: Session) -> Pixels:
    """A workspace session's frames are mapped from the cache. A memory's or a scratch copy's stay in RAM."""
    count = len(trainable(session))
    if not workspace.holds(session):
        return np.concatenate([np.empty((0, *_FRAME_SHAPE), np.uint8), *_decode(session)])
    path = workspace.cache / session.name / f"{session.info.uid}-v{_CACHE_VERSION}.rgb"
    if not path.exists() or path.stat().st_size != count * np.prod(_FRAME_SHAPE):
        with (
            workspace.new_file(path) as staged,
            staged.open("wb") as file,
            progress_bar(f"decoding {session.name}", count) as advance,
        ):
            for batch in _decode(session):
                file.write(batch.tobytes())
                advance(len(batch))
    return np.memmap(path, np.uint8, "r", shape=(count, *_FRAME_SHAPE))


def _decode(session: Session) -> Iterator[Pixels]:
    positions = trainable(session)
    for start in range(0, len(positions), _DECODE_BATCH):
        raw = torch.from_numpy(session.images(positions[start : start + _DECODE_BATCH]))
        yield fit_to_input(raw, session.info.rig).round().byte().numpy()
