"""`train` and `retrain`: learn, then choose the memory that the new model keeps."""

from collections.abc import Collection, Sequence
from concurrent.futures import Executor
from dataclasses import asdict
from pathlib import Path

import numpy as np

from drivecl.arrays import Floats
from drivecl.errors import InputError
from drivecl.jobs import IN_TURN
from drivecl.learning.batches import replay_chances, surprises
from drivecl.learning.features import Features
from drivecl.learning.frames import FrameSet, trainable
from drivecl.learning.hardware import seeded
from drivecl.learning.memory import SELECTORS, choose_memory, write_memory
from drivecl.learning.pilotnet import PilotNet
from drivecl.learning.settings import DEFAULT_MEMORY_SHARE, CycleGanSettings
from drivecl.learning.training import Replay, fit
from drivecl.progress import notice, progress_bar
from drivecl.store.model import MEMORY_FILE, Model, ModelInfo, SessionNote, Training
from drivecl.store.session import Session, SessionWriter
from drivecl.store.workspace import Workspace
from drivecl.workflows.augment import copies_info, write_copies
from drivecl.workflows.inputs import open_sessions
from drivecl.workflows.settings import RetrainConfig, TrainConfig
from drivecl.workflows.translator import WeatherTranslator

# Neighbouring frames are near-duplicates, and a retraining draws only a few thousand.
_MAX_COPIES_PER_SESSION = 1500


def train(
    workspace: Workspace,
    name: str,
    session_names: Sequence[str],
    config: TrainConfig,
    executor: Executor = IN_TURN,
) -> Model:
    sessions = _open_for_training(workspace, session_names)
    with workspace.new_model(name) as (folder, _):
        frames = FrameSet(sessions)
        with seeded(config.seed):
            network = PilotNet(sessions[0].info.rig, steering_scale=float(frames.labels.std()))
        fit(network, frames, config.train, config.seed, f"training {name}")

        lineage = [Training(name, config.seed, [SessionNote.of(session) for session in sessions])]
        budget = config.memory.budget or budget_for(lineage[0], DEFAULT_MEMORY_SHARE)
        method = config.memory.method or "submodular"
        save_with_memory(folder, Features(network, frames), lineage, method, budget, config, executor)
    return workspace.model(name)


def retrain(
    workspace: Workspace,
    parent_name: str,
    name: str,
    session_names: Sequence[str],
    config: RetrainConfig,
    executor: Executor = IN_TURN,
) -> Model:
    parent = workspace.model(parent_name)
    sessions, network = _open_for_training(workspace, session_names, parent), PilotNet.load(parent)
    method = config.memory.method or parent.info.memory_method
    budget = config.memory.budget or parent.info.memory_budget
    with workspace.new_model(name) as (folder, scratch):
        old, first_origins = _replayed(workspace, parent, method), parent.info.lineage[0].origins
        old_copies, new_copies = [], []
        if config.augment:
            translator = translator_for(workspace, parent, config.cyclegan)
            old_copies = _weather_copies(old, first_origins, translator, scratch / "old", config)
            new_copies = _weather_copies(sessions, (), translator, scratch / "new", config)
        frames = FrameSet([*old, *old_copies, *sessions, *new_copies])
        replayed = frames.of([*old, *old_copies])
        notice(f"  {(~replayed).sum():,} new images, {replayed.sum():,} replayed")

        distilled = config.train.distil and not _rereads_ancestors(parent, method)
        weights = surprises(network, frames, ~replayed)
        chances = replay_chances(frames, replayed, weights, first_origins, config.train.replay_share)
        # The first layer's edges and colours serve every corner case, and cost a third of an update.
        network.convolutions[0].requires_grad_(False)
        replay = Replay(chances, replayed, PilotNet.load(parent) if distilled else None)
        fit(network, frames, config.train, config.seed, f"retraining {name}", replay)

        lineage = [
            *parent.info.lineage,
            Training(name, config.seed, [SessionNote.of(session) for session in sessions]),
        ]
        # The next retraining makes its own copies, so no place in the memory is spent on these.
        weights = weights * frames.of([*old, *sessions])
        save_with_memory(
            folder, Features(network, frames), lineage, method, budget, config, executor, weights
        )
    return workspace.model(name)


def budget_for(first: Training, share: float) -> int:
    return max(1, int(share * sum(note.frames for note in first.sessions if not note.generated)))


def translator_for(workspace: Workspace, model: Model, settings: CycleGanSettings) -> WeatherTranslator:
    """A lineage's CycleGANs take its first seed, so that every retraining reuses them."""
    like: list[SessionNote] = []
    for training in model.info.lineage:
        known = {weather for note in like for weather in note.weathers}
        like += [note for note in training.sessions if set(note.weathers) - known]
    return WeatherTranslator(workspace, like, settings, model.info.lineage[0].seed, model.memory())


def _open_for_training(
    workspace: Workspace, names: Sequence[str], parent: Model | None = None
) -> list[Session]:
    sessions = open_sessions(workspace, names, parent)
    for session in sessions:
        index = session.index[trainable(session)]
        if len(np.unique(index["label"][index["centre"]])) < 2:
            raise InputError(
                f"The steering never changes in {session.name}, so there is nothing to learn from it."
            )
        if session.info.events:
            events = ", ".join(session.info.events)
            notice(f"The driving in {session.name} had undesirable events ({events}).", style="yellow")
    return sessions


def _rereads_ancestors(parent: Model, method: str) -> bool:
    return method != "none" and "all" in (method, parent.info.memory_method)


def _replayed(workspace: Workspace, parent: Model, method: str) -> list[Session]:
    if method == "none":
        return []
    if not _rereads_ancestors(parent, method):
        memory = parent.memory()
        if memory is None:
            raise InputError(
                f"{parent.name} kept no memory, so there is nothing to replay. "
                "Use memory=all to reread its sessions, or memory=none to go without."
            )
        return [memory]
    ancestors = []
    for note in parent.info.sessions:
        session = workspace.find(note)
        if session is None:
            raise InputError(
                f"memory=all rereads every ancestor's session, but {note.name} has been removed."
            )
        ancestors.append(session)
    return ancestors


def _weather_copies(
    sessions: Sequence[Session],
    except_origins: Collection[str],
    translator: WeatherTranslator,
    folder: Path,
    config: RetrainConfig,
) -> list[Session]:
    """Copies of each drive in the weathers that the model knows, and that its origin lacks in `sessions`."""
    folder.mkdir()
    present = {(drive.origin, drive.weather) for session in sessions for drive in session.usable_drives}
    copies = []
    for number, session in enumerate(sessions):
        targets = [
            [weather for weather in translator.weathers if (drive.origin, weather) not in present]
            if drive.weather and not drive.generated and drive.origin not in except_origins
            else []
            for drive in session.drives
        ]
        if any(targets):
            with SessionWriter(folder / str(number), copies_info(session, config)) as writer:
                write_copies(writer, session, targets, translator, _MAX_COPIES_PER_SESSION)
            copies.append(Session(folder / str(number), f"copies of {session.name}"))
    return copies


def save_with_memory(
    folder: Path,
    features: Features,
    lineage: list[Training],
    method: str,
    budget: int,
    config: TrainConfig | RetrainConfig,
    executor: Executor = IN_TURN,
    weights: Floats | None = None,
) -> None:
    """`weights` say how much each frame matters. One of zero is never kept."""
    network, frames = features.network, features.frames
    weights = np.ones(len(frames)) if weights is None else weights
    kept = int(np.count_nonzero(weights)) if method == "all" else 0
    if method in SELECTORS:
        with progress_bar(f"choosing the memory ({method})", None):
            numbers = choose_memory(
                features,
                weights,
                lineage[0].origins,
                method,
                budget,
                config.memory.bins,
                config.seed,
                executor,
            )
        write_memory(folder / MEMORY_FILE, frames, numbers)
        kept = len(numbers)
    network.save(folder)
    ModelInfo(network.rig, lineage, method, budget, kept, asdict(config)).write(folder)
