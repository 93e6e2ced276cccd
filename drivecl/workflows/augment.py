"""`augment`: CycleGAN copies of a session in other weathers."""

import itertools
from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np

from drivecl.errors import InputError
from drivecl.learning.structure import keeps_structure
from drivecl.progress import notice, progress_bar
from drivecl.store.images import decode, encode
from drivecl.store.model import SessionNote
from drivecl.store.records import Kind, SessionInfo
from drivecl.store.session import Session, SessionWriter
from drivecl.store.workspace import Workspace
from drivecl.workflows.inputs import open_sessions
from drivecl.workflows.settings import AugmentConfig
from drivecl.workflows.translator import WeatherTranslator

LOST_STRUCTURE = "generated frame lost structure"

_BATCH = 32


def augment(
    workspace: Workspace, name: str, new_name: str, like_names: Sequence[str], config: AugmentConfig
) -> Session:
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
        write_copies(writer, session, targets, translator)
        if not writer.frame_count:
            raise InputError(
                "Every generated frame lost its structure. Use cyclegan=field, or more cyclegan.updates."
            )
    return workspace.session(new_name)


def copies_info(session: Session, config: AugmentConfig) -> SessionInfo:
    return SessionInfo(Kind.COPIES, session.info.rig, session.info.hz, {"of": session.name, **asdict(config)})


def write_copies(
    writer: SessionWriter,
    session: Session,
    targets: Sequence[str],
    translator: WeatherTranslator,
) -> None:
    """Copy each labelled frame into each target weather. A copy keeps its original's label and split."""
    gans = {pair: translator.between(session, *pair) for pair in itertools.product(session.weathers, targets)}
    total = 0
    with progress_bar(f"copying {session.name}", session.usable.sum() * len(targets)) as advance:
        for target, (number, drive) in itertools.product(targets, enumerate(session.drives)):
            positions = np.flatnonzero(session.usable & (session.index["drive"] == number))
            if drive.weather is None or not len(positions):
                continue
            copy = writer.add_drive(replace(drive, weather=target, generated=True))
            for start in range(0, len(positions), _BATCH):
                batch = positions[start : start + _BATCH].tolist()
                frames, encoded = zip(*session.read(batch), strict=True)
                originals = np.stack([decode(image) for image in encoded])
                copies = gans[drive.weather, target].translate(originals)
                for position, frame, original, generated in zip(
                    batch, frames, originals, copies, strict=True
                ):
                    if keeps_structure(original, generated):
                        writer.add_frame(frame._replace(drive=copy, source=position), encode(generated))
                    else:
                        writer.skipped[LOST_STRUCTURE] += 1
                total += len(batch)
                advance(len(batch))
    notice(
        f"  {writer.skipped[LOST_STRUCTURE]:,} of {total:,} generated images lost structure and were dropped"
    )
