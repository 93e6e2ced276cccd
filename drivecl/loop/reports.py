"""Write reports and contact sheets into the workspace."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from drivecl.arrays import Pixels
from drivecl.errors import DriveclError
from drivecl.learning.settings import CycleGanSettings
from drivecl.report.contact_sheet import contact_sheet
from drivecl.report.subjects import Reproduction
from drivecl.runtime.fingerprint import digest
from drivecl.runtime.progress import notice
from drivecl.store.calibration import Calibration
from drivecl.store.model import Model
from drivecl.store.session import Session
from drivecl.store.workspace import Store


def save_report(
    workspace: Store,
    models: Sequence[Model],
    reproduction: Reproduction,
    page: Callable[[Mapping[str, Pixels]], str],
) -> Path | None:
    """Write a report. Its name follows from its models and settings, so it replaces only its own copy."""
    identity = digest([model.info.uid for model in models], reproduction.config)
    stem = "-vs-".join(model.name[:30] for model in models)
    path = workspace.reports / f"{stem}-{identity[:6]}.html"
    return save_file(workspace, path, lambda: page(_generated_samples(workspace, models[-1])).encode())


def _generated_samples(workspace: Store, model: Model) -> dict[str, Pixels]:
    """Two remembered frames of the last correction, in each weather that has a stored CycleGAN."""
    from drivecl.learning.weather.translator import translator_for

    memory, settings = model.memory(), model.info.config.get("cyclegan")
    if not (memory and settings):
        return {}
    translator, last = translator_for(workspace, model, CycleGanSettings(**settings)), memory.drives[-1]
    positions = np.flatnonzero(memory.index["drive"] == len(memory.drives) - 1)[[0, -1]]
    return {
        target: translator.between(memory, last.weather, target).translate(memory.images(positions))
        for target in translator.weathers
        if last.weather and target != last.weather and translator.has(memory, last.weather, target)
    }


def save_contact_sheet(
    workspace: Store, name: str, session: Session, calibration: Calibration | None = None
) -> Path | None:
    if not session.usable.any():
        return None
    return save_file(workspace, workspace.contact_sheet(name), lambda: contact_sheet(session, calibration))


def save_file(workspace: Store, path: Path, make: Callable[[], bytes]) -> Path | None:
    """The scores are still given where nothing can be written, as in a read-only workspace."""
    try:
        workspace.require_writable()
        workspace.staging.write(path, make())
    except (OSError, DriveclError) as error:
        notice(f"{path.name} was not written: {error}", style="yellow")
        return None
    return path.resolve()
