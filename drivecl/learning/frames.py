"""The frames that a model may train on, decoded once and cut to PilotNet's input."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from drivecl.arrays import Floats, Indices, Pixels
from drivecl.learning.pilotnet import INPUT_SIZE_PX, fit_to_input
from drivecl.progress import progress_bar
from drivecl.store.session import Session
from drivecl.store.workspace import Workspace

_CACHE_VERSION = 1
_FRAME_SHAPE = (*INPUT_SIZE_PX, 3)
_DECODE_BATCH = 64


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
        self.origins = np.concatenate(
            [
                np.array([drive.origin for drive in session.drives], object)[index["drive"]]
                for session, index in zip(sessions, rows, strict=True)
            ]
        )

    def __len__(self) -> int:
        return len(self.labels)

    def pixels(self, numbers: Indices) -> Pixels:
        owners = self.owners[numbers]
        rows = numbers - self._starts[owners]
        return np.stack([self._pixels[owner][row] for owner, row in zip(owners, rows, strict=True)])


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
        yield fit_to_input(raw, session.info.rig).numpy()
