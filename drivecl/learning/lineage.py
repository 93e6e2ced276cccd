"""What a model and its ancestors learned from: which frames, and which scenarios."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from drivecl.arrays import Indices, Mask
from drivecl.errors import InputError
from drivecl.learning.frames import trainable
from drivecl.store.model import Model, SessionNote, Training
from drivecl.store.session import Session
from drivecl.store.workspace import Store
from drivecl.world.scenarios import Scenario, distinct


class Lineage:
    """Format 1 noted neither the frames nor every scenario, so those are read from its sessions, if here."""

    def __init__(self, workspace: Store, model: Model) -> None:
        self._model = model
        self._reread: dict[str, Session] = {}
        for note in model.info.sessions:
            # A model works without its sessions, so a damaged one counts as gone.
            with suppress(InputError):
                if note.trained_frames is None and (session := workspace.find(note)):
                    self._reread[note.uid] = session
        notes = {uid: SessionNote.of(session) for uid, session in self._reread.items()}
        self.steps: list[Training] = [
            replace(step, sessions=[notes.get(note.uid, note) for note in step.sessions])
            for step in model.info.lineage
        ]
        self.notes = [note for step in self.steps for note in step.sessions]

    @cached_property
    def digests(self) -> Indices:
        """The digests of all images trained on. Of a lost format 1 session, only the memory's are known."""
        memory = self._model.memory() if self._has_gaps else None
        return np.concatenate(
            [self._model.learned(), trained_digests([*self._reread.values(), *filter(None, [memory])])]
        )

    def learned(self, session: Session) -> Mask:
        """Which of a session's frames were trained on, under any name, or are weather copies of such."""
        index, origins = session.index, {origin for note in self.notes for origin in note.origins}
        known = np.isin(session.digests, self.digests)
        if self._has_gaps and known.any():
            # Remembered frames give away a copy of a lost session. If its split differs, all of it counts.
            return np.where((known & ~index["train"]).any(), True, index["train"])
        related = [number for number, drive in enumerate(session.drives) if drive.origin in origins]
        learned: Mask = known | (np.isin(index["drive"], related) & index["train"])
        return learned

    def may_have_learned(self, session: Session) -> Mask:
        """Also the rest of each drive that an import was said to be like: its trainer held nothing out."""
        learned = self.learned(session)
        if not self._model.info.imported:
            return learned
        later, drives = {origin for step in self.steps[1:] for origin in step.origins}, session.index["drive"]
        met = [number for number in np.unique(drives[learned]) if session.drives[number].origin not in later]
        return learned | np.isin(drives, met)

    @property
    def _has_gaps(self) -> bool:
        return any(note.trained_frames is None for note in self.notes)


def trained_digests(sessions: Sequence[Session]) -> Indices:
    return np.concatenate([np.empty(0, np.int64), *(one.digests[trainable(one)] for one in sessions)])


def environments_met(models: Sequence[Model]) -> list[str]:
    """The titles of what the lineages drove outside drivecl's own courses, from their episodes' ids."""
    roads = (
        road for model in models for note in model.info.sessions if not note.scenarios for road in note.roads
    )
    return sorted({road.partition("/")[2].rsplit("/", 2)[0] for road in roads})


def suite(workspace: Store, models: Sequence[Model]) -> list[Scenario]:
    """Every scenario, speed, latency and set of ranges that the lineages learned from, and `construction`.

    One with ranges of its own is driven on the usual ranges too. Each drive has the usual length.
    """
    met = [one for model in models for note in Lineage(workspace, model).notes for one in note.scenarios]
    if met and all(scenario.name != "construction" for scenario in met):
        met.append(Scenario("construction", met[0].speed_mps, latency_s=met[0].latency_s))
    return distinct(replace(one, length_m=None, ranges=ranges) for one in met for ranges in ({}, one.ranges))
