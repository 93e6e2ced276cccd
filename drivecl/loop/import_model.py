"""`import` for a model that was trained elsewhere: open it, try it on its sessions, and choose its memory."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from drivecl.errors import InputError
from drivecl.learning.features import Features
from drivecl.learning.frames import FrameSet
from drivecl.learning.lineage import trained_digests
from drivecl.learning.memory_budget import first_budget
from drivecl.loop.calibrations import calibrations_for
from drivecl.loop.inputs import open_for_training
from drivecl.loop.model_trial import Sample, Trial, sample_of, tried
from drivecl.loop.settings import ModelImportConfig
from drivecl.loop.train import save_with_memory
from drivecl.metrics.scores import rms
from drivecl.policies.imported.description import preprocessing_of, readouts_of, wanted_of
from drivecl.policies.imported.formats import read_model_file
from drivecl.policies.imported.network import network_of
from drivecl.policies.imported.policy import ImportedPolicy, read_out
from drivecl.policies.imported.settings import ModelSettings
from drivecl.policies.imported.traced_core import trace_module
from drivecl.policies.kinds import save_weights
from drivecl.policies.policy import STEERING
from drivecl.runtime.jobs import INLINE
from drivecl.runtime.paths import printable
from drivecl.runtime.progress import progress_bar
from drivecl.store.imported import TORCH_SUFFIX, Imported
from drivecl.store.model import Model, ModelInfo, SessionNote, Training
from drivecl.store.recipe import recipe_for_imported
from drivecl.store.records import LoggedSteering
from drivecl.store.session import Session
from drivecl.store.workspace import Store

_KIND = "imported model"  # no registered network can have this name
_FIRST_FRAMES = 40


class ModelImport(NamedTuple):
    model: Model
    trial: Trial


def import_model(
    workspace: Store,
    source: Path | nn.Module,
    name: str,
    like: Sequence[str],
    config: ModelImportConfig,
    executor: Executor = INLINE,
) -> ModelImport:
    sessions = open_for_training(workspace, like)
    with workspace.new_model(name) as (folder, _):
        with progress_bar(f"trying {name}", None):
            sample = sample_of(sessions)
            policy = _opened(source, config.model, sessions[-1], sample)
            trial = tried(policy, sample, name)
        rig, lineage = policy.rig, [Training(name, config.seed, list(map(SessionNote.of, sessions)))]
        budget, recipe = first_budget(lineage[0], config.memory.budget), recipe_for_imported(rig)
        if network := network_of(policy):
            save_with_memory(
                folder,
                Features(network, FrameSet(sessions, network.framing)),
                lineage,
                config.memory.method or "submodular",
                budget,
                config,
                executor,
                warnings=trial.warnings,
                kind=_KIND,
                recipe=recipe,
                calibrations=calibrations_for(workspace, recipe, sessions, {}),
                imported=policy.imported,
            )
        else:
            save_weights(policy, folder)
            info = ModelInfo(
                rig, lineage, "none", 0, 0, asdict(config), warnings=trial.warnings, network=_KIND
            )
            info = replace(info, controls=list(policy.imported.readouts), imported=policy.imported)
            info.write(folder, trained_digests(sessions))
    return ModelImport(workspace.model(name), trial)


def _opened(
    source: Path | nn.Module, settings: ModelSettings, session: Session, sample: Sample
) -> ImportedPolicy:
    rig = session.info.rig
    wanted = wanted_of(settings, rig)
    if isinstance(source, Path):
        core, title, suffix = read_model_file(source, wanted), printable(source.name), source.suffix.lower()
    else:
        core, title, suffix = trace_module(source, wanted), type(source).__name__, TORCH_SUFFIX
    imported = Imported(title, suffix, core.layout, preprocessing_of(settings, core), {})
    few = sample.spread(_FIRST_FRAMES)
    try:
        outputs = ImportedPolicy(core, imported, rig).outputs(few.frames)
    except Exception as error:  # each runtime has its own kinds
        raise InputError(
            f"{title} does not run on pictures of {core.layout.shape(1)}: {error!s:.300}"
        ) from error
    if not (outputs and all(np.isfinite(one).all() for one in outputs)):
        raise InputError(f"What {title} gives for the frames of {session.name} is not a number.")
    logged = session.info.logged_as if core.steers_as_logged else LoggedSteering()
    readouts = readouts_of(settings, outputs, few.throttles, logged)
    controls = read_out(torch.from_numpy(np.concatenate(outputs, axis=1, dtype=np.float32)), readouts)
    sizes = {name: rms(values.numpy()) for name, values in controls.items()}
    sizes[STEERING] = float(sample.labels.std())
    # A throttle that is always zero is only there because a car's loader wants two outputs.
    readouts = {name: replace(one, typical_size=sizes[name]) for name, one in readouts.items() if sizes[name]}
    return ImportedPolicy(core, replace(imported, readouts=readouts), rig)
