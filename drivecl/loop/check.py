"""`check`: try a simulator, and keep a sheet of what its camera saw."""

from pathlib import Path

from drivecl.loop.reports import save_file
from drivecl.loop.settings import CheckConfig
from drivecl.report.contact_sheet import sheet_of_rows
from drivecl.runtime.fingerprint import digest
from drivecl.runtime.progress import progress_bar
from drivecl.sim.checkup import Checkup, examine
from drivecl.store.workspace import Store


def check(workspace: Store, config: CheckConfig) -> tuple[Checkup, Path | None]:
    with progress_bar(f"trying sim={config.sim.name}", None):
        checkup = examine(config.sim, config.seconds)
    path = workspace.reports / f"check-{config.sim.name}-{digest(config.sim)[:6]}.png"
    return checkup, save_file(workspace, path, lambda: sheet_of_rows(checkup.pictures))
