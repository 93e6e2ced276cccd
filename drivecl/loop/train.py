"""`train`: learn, then choose the memory that the new model keeps."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import asdict
from pathlib import Path

import numpy as np

from drivecl.arrays import Floats, Indices
from drivecl.errors import InputError
from drivecl.learning.checkpoint import Checkpoint
from drivecl.learning.features import Features
from drivecl.learning.frames import FrameSet
from drivecl.learning.lineage import trained_digests
from drivecl.learning.memory import choose_memory, write_memory
from drivecl.learning.memory_budget import Budget, first_budget
from drivecl.learning.settings import WITHOUT_SELECTOR
from drivecl.learning.training import fit
from drivecl.loop.calibrations import calibrations_for, cropped_rig
from drivecl.loop.inputs import never_changes, open_for_training
from drivecl.loop.settings import ModelImportConfig, RetrainConfig, TrainConfig
from drivecl.policies.inputs import Framing
from drivecl.policies.kinds import load_policy, new_network, save_weights
from drivecl.policies.policy import BUILT_IN_NETWORK
from drivecl.runtime.hardware import seeded
from drivecl.runtime.jobs import INLINE
from drivecl.runtime.progress import progress_bar
from drivecl.store.calibration import Calibration
from drivecl.store.imported import Imported
from drivecl.store.model import MEMORY_FILE, Model, ModelInfo, SessionNote, Training
from drivecl.store.recipe import Recipe, recipe_for
from drivecl.store.workspace import Store


def train(
    workspace: Store,
    name: str,
    session_names: Sequence[str],
    config: TrainConfig,
    executor: Executor = INLINE,
) -> Model:
    teachers = [workspace.model(config.teacher)] if config.teacher else []
    sessions = open_for_training(workspace, session_names, *teachers)
    sources = [one.info for one in sessions], [one.info.uid for one in teachers]
    checkpoint = Checkpoint(
        workspace.cache, name, sources, config.train, config.seed, config.network, config.throttle
    )
    with workspace.new_model(name) as (folder, _):
        recipe = recipe_for(sessions[0].info.rig, all(one.info.has_exact_labels for one in sessions))
        calibrations = calibrations_for(workspace, recipe, sessions, {})
        frames = FrameSet(sessions, Framing(cropped_rig(sessions, calibrations)))
        for teacher in teachers:
            _label(frames, teacher)
        with_throttle = config.throttle and frames.has_throttle
        with seeded(config.seed):
            network = new_network(
                config.network, frames.framing.rig, float(frames.labels.std()), with_throttle
            )
        title = f"training {name}"
        fit(network, frames, config.train, recipe, config.seed, title, checkpoint, calibrations=calibrations)

        lineage = [Training(name, config.seed, [SessionNote.of(session) for session in sessions])]
        budget = first_budget(lineage[0], config.memory.budget)
        method = config.memory.method or "submodular"
        save_with_memory(
            folder,
            Features(network, frames),
            lineage,
            method,
            budget,
            config,
            executor,
            kind=config.network,
            recipe=recipe,
            calibrations=calibrations,
        )
    checkpoint.discard()
    return workspace.model(name)


def _label(frames: FrameSet, teacher: Model) -> None:
    with progress_bar(f"{teacher.name} labels the frames", None):
        frames.label_by(load_policy(teacher))
    if never_changes(frames.labels):
        raise InputError(f"{teacher.name} steers alike on every frame, so there is nothing to learn from it.")


def save_with_memory(
    folder: Path,
    features: Features,
    lineage: list[Training],
    method: str,
    budget: Budget,
    config: TrainConfig | RetrainConfig | ModelImportConfig,
    executor: Executor = INLINE,
    *,
    weights: Floats | None = None,
    learned: Indices | None = None,
    warnings: Sequence[str] = (),
    kind: str = BUILT_IN_NETWORK,
    recipe: Recipe | None = None,
    calibrations: Mapping[str, Calibration] | None = None,
    imported: Imported | None = None,
) -> None:
    """`weights` say how much each frame matters. One of zero is never kept.

    `learned` are the digests of all that the lineage trained on, where that is more than these frames.
    """
    network, frames = features.network, features.frames
    weights = np.ones(len(frames)) if weights is None else weights
    kept = int(np.count_nonzero(weights)) if method == "all" else 0
    if method not in WITHOUT_SELECTOR:
        with progress_bar(f"choosing the memory ({method})", None):
            numbers = choose_memory(
                features,
                weights,
                lineage[0].origins,
                method,
                budget.images,
                config.memory.bins,
                config.seed,
                executor,
            )
        write_memory(folder / MEMORY_FILE, frames, numbers)
        kept = len(numbers)
    save_weights(network, folder)
    ModelInfo(
        network.rig,
        lineage,
        method,
        budget.images,
        kept,
        asdict(config),
        memory_budget_given=budget.given,
        warnings=list(warnings),
        network=kind,
        stored_recipe=recipe or recipe_for(network.rig),
        calibrations=dict(calibrations or {}),
        stored_session_rig=frames.sessions[0].info.rig,
        controls=list(network.control_names),
        imported=imported,
    ).write(folder, trained_digests(frames.sessions) if learned is None else learned)
