"""Find the CycleGAN between two weathers: a stored one, or one trained now and stored."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from drivecl.arrays import Pixels
from drivecl.errors import InputError
from drivecl.learning.checkpoint import Checkpoint
from drivecl.learning.frames import trainable
from drivecl.learning.settings import WEATHER_FLOOR, CycleGanSettings
from drivecl.learning.weather.cyclegan import CycleGan, shrink, train_cyclegan
from drivecl.runtime.fingerprint import digest
from drivecl.store.model import Model, SessionNote
from drivecl.store.session import Session
from drivecl.store.workspace import Store

_NAMING_VERSION = 1  # part of every stored CycleGAN's name, so another value would lose them all
_FRAMES_PER_WEATHER = 600


class WeatherTranslator:
    """Trains on the sessions that `like` describes. Where those were removed, `memory` stands in."""

    def __init__(
        self,
        workspace: Store,
        like: Sequence[SessionNote],
        settings: CycleGanSettings,
        seed: int,
        memory: Session | None = None,
    ) -> None:
        self._workspace, self._settings, self._seed, self._memory = workspace, settings, seed, memory
        self._like = [note for note in like if not note.generated]
        self.weathers = list(dict.fromkeys(weather for note in self._like for weather in note.weathers))

    def between(self, session: Session, source: str, target: str) -> CycleGan:
        path, sides = self._find(session, source, target)
        checkpoint = Checkpoint(self._workspace.cache, path.stem)
        gan = self._workspace.staging.made_once(
            path,
            partial(CycleGan.load, generator=self._settings.generator),
            lambda: self._trained(sides, checkpoint).as_bytes(),
        )
        checkpoint.discard()
        return gan

    def has(self, session: Session, source: str, target: str) -> bool:
        return self._find(session, source, target)[0].exists()

    def _find(self, session: Session, source: str, target: str) -> tuple[Path, dict[str, list[Session]]]:
        """Where the CycleGAN is or will be, and the sessions to train it on."""
        # Both sides come from the same sessions where possible. If only one side showed a correction's
        # cones, the generator would be rewarded for hiding them.
        targets = _showing(target, self._like)
        # A memory is not a session of the workspace, so the sessions that it came from are used in its place.
        own = [SessionNote.of(session)] if self._workspace.holds(session) else self._like
        sources = _showing(source, targets) or _showing(source, own)
        notes = {source: sources, target: targets}
        sides = {weather: self._at_hand(side) for weather, side in notes.items()}
        path = self._path({weather: [note.uid for note in side] for weather, side in notes.items()})
        if not path.exists():
            path = self._path({weather: [one.info.uid for one in side] for weather, side in sides.items()})
        return path, sides

    def _path(self, uids_by_weather: dict[str, list[str]]) -> Path:
        data = [(weather, sorted(uids)) for weather, uids in uids_by_weather.items()]
        key = digest(_NAMING_VERSION, data, self._settings, self._seed)[:24]
        return self._workspace.generators / f"{key}.safetensors"

    def _at_hand(self, notes: list[SessionNote]) -> list[Session]:
        sessions = (self._workspace.find(note) or self._memory for note in notes)
        return list(dict.fromkeys(session for session in sessions if session))

    def _trained(self, sides: dict[str, list[Session]], checkpoint: Checkpoint) -> CycleGan:
        source, target = (self._sample(weather, sessions) for weather, sessions in sides.items())
        description = f"CycleGAN {' to '.join(sides)}"
        return train_cyclegan(source, target, self._settings, self._seed, description, checkpoint)

    def _sample(self, weather: str, sessions: list[Session]) -> Pixels:
        candidates = [
            (session, position)
            for session in sessions
            for position in np.intersect1d(trainable(session), session.recorded_in(weather))
        ]
        if len(candidates) < WEATHER_FLOOR:
            raise InputError(
                f"CycleGAN needs {WEATHER_FLOOR} real frames in {weather}, and its sessions and "
                f"memory hold {len(candidates)}. Record that weather, or retrain with augment=false."
            )
        chosen = np.random.default_rng(self._seed).permutation(len(candidates))[:_FRAMES_PER_WEATHER]
        frames = (session.images([position]) for session, position in (candidates[row] for row in chosen))
        return np.concatenate([shrink(frame, self._settings.training_width_px) for frame in frames])


def _showing(weather: str, notes: Sequence[SessionNote]) -> list[SessionNote]:
    return [note for note in notes if weather in note.weathers]


def translator_for(workspace: Store, model: Model, settings: CycleGanSettings) -> WeatherTranslator:
    """A lineage's CycleGANs take its first seed, so that every retraining reuses them."""
    like: list[SessionNote] = []
    for training in model.info.lineage:
        known = {weather for note in like for weather in note.weathers}
        like += [note for note in training.sessions if set(note.weathers) - known]
    return WeatherTranslator(workspace, like, settings, model.info.lineage[0].seed, model.memory())
