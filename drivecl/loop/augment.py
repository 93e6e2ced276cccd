"""`augment`: CycleGAN copies of a session in other weathers."""

import math
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import chain
from operator import call

import numpy as np

from drivecl.arrays import Indices
from drivecl.errors import InputError
from drivecl.learning.weather.cyclegan import CycleGan
from drivecl.learning.weather.structure import keeps_structure
from drivecl.learning.weather.translator import WeatherTranslator
from drivecl.loop.inputs import open_sessions
from drivecl.loop.settings import AugmentConfig
from drivecl.runtime.executors import threads
from drivecl.runtime.progress import notice, progress_bar
from drivecl.runtime.torch_threads import cores
from drivecl.store.images import encode
from drivecl.store.model import SessionNote
from drivecl.store.records import Frame, Kind, SessionInfo
from drivecl.store.session import Session
from drivecl.store.session_writer import SessionWriter
from drivecl.store.workspace import Store

LOST_STRUCTURE = "generated frame lost structure"

_BATCH = 32


def augment(
    workspace: Store, name: str, new_name: str, like_names: Sequence[str], config: AugmentConfig
) -> Session:
    workspace.require_free(new_name)
    session, *like = open_sessions(workspace, [name, *like_names])
    for one in (session, *like):
        if not one.weathers:
            raise InputError(f"{one.name} has no weather. Import it again with weather=NAME.")
    translator = WeatherTranslator(
        workspace, [SessionNote.of(one) for one in like], config.cyclegan, config.seed
    )
    targets = [weather for weather in translator.weathers if weather not in session.weathers]
    if not targets:
        raise InputError(f"{name} already has every weather that --like offers, so there is nothing to add.")
    with workspace.new_session(new_name, copies_info(session, config)) as writer:
        write_copies(writer, session, [targets] * len(session.drives), translator)
        if not writer.frame_count:
            raise InputError(
                "Every generated frame lost its structure. Use cyclegan=field, or more cyclegan.updates."
            )
    return workspace.session(new_name)


def copies_info(session: Session, config: AugmentConfig) -> SessionInfo:
    made_from = {"of": session.name, "scenario": session.info.config.get("scenario"), **asdict(config)}
    return SessionInfo(Kind.COPIES, session.info.rig, session.info.hz, made_from)


def write_copies(
    writer: SessionWriter,
    session: Session,
    targets: Sequence[Sequence[str]],
    translator: WeatherTranslator,
    most: float = math.inf,
) -> None:
    """Copy each drive's labelled frames into its `targets`. Past `most` copies, a sample of them."""
    jobs = [
        (drive, drive.weather, target, np.flatnonzero(session.usable & (session.index["drive"] == number)))
        for number, drive in enumerate(session.drives)
        for target in targets[number]
        if drive.weather
    ]
    jobs = [job for job in jobs if len(job[-1])]
    pairs = dict.fromkeys((source, target) for _, source, target, _ in jobs)
    gans = {pair: translator.between(session, *pair) for pair in pairs}
    wanted = sum(len(positions) for *_, positions in jobs)
    rng, share = np.random.default_rng(0), min(1.0, most / max(wanted, 1))
    batches, total = [], 0
    for drive, source, target, positions in jobs:
        chosen = np.sort(rng.permutation(positions)[: math.ceil(share * len(positions))])
        number = writer.add_drive(replace(drive, weather=target, generated=True))
        for batch in np.array_split(chosen, math.ceil(len(chosen) / _BATCH)):
            batches.append(partial(_copies, number, session, batch, gans[source, target], rng.spawn(1)[0]))
        total += len(chosen)
    with progress_bar(f"copying {session.name}", total) as advance, threads() as executor:
        for copy in chain.from_iterable(executor.map(call, batches, buffersize=2 * cores())):
            if copy:
                writer.add_frame(*copy)
            else:
                writer.skipped[LOST_STRUCTURE] += 1
            advance(1)
    notice(
        f"  {writer.skipped[LOST_STRUCTURE]:,} of {total:,} generated images lost structure and were dropped"
    )


def _copies(
    drive: int, session: Session, positions: Indices, gan: CycleGan, rng: np.random.Generator
) -> list[tuple[Frame, bytes] | None]:
    """A copy keeps its original's label and split. One that lost its structure is None."""
    frames, encoded = zip(*session.read(positions), strict=True)
    originals = np.stack([session.decoded(image) for image in encoded])
    relit = gan.relit(originals)
    # The effects add edges of their own, which would read as damage, and can erase none.
    kept = map(keeps_structure, originals, relit, strict=True)
    return [
        (frame._replace(drive=drive, source=position), encode(generated)) if is_kept else None
        for position, frame, is_kept, generated in zip(
            positions.tolist(), frames, kept, gan.with_effects(relit, rng), strict=True
        )
    ]
