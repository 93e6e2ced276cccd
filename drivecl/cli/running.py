"""The commands whose work is jobs: where those run, and a sweep's runs."""

import re
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

from drivecl.cli import items
from drivecl.cli.config import CLUSTER_KEY, Config
from drivecl.cli.results import Result
from drivecl.cli.sweeps import Run, combined
from drivecl.errors import InputError, require_extra
from drivecl.jobs import IN_TURN, run_all
from drivecl.paths import expanded
from drivecl.sim.settings import SimSettings
from drivecl.store.model import Model
from drivecl.store.workspace import Workspace
from drivecl.workflows.settings import HOST

_ADDRESS = rf"(\w+://)?\[?({HOST})]?(:\d{{1,5}})?/?"


class Place:
    """This machine, or the cluster that the overrides name. No result depends on which."""

    def __init__(self, root: Path, overrides: Sequence[str] | None) -> None:
        given = [word for word in overrides or () if word.startswith(f"{CLUSTER_KEY}=")]
        self.overrides = [word for word in overrides or () if word not in given]
        self.address = given[-1].partition("=")[2] if given else None
        if self.address is not None and not re.fullmatch(_ADDRESS, self.address):
            raise InputError(f"{CLUSTER_KEY} must be like tcp://HOST:8786, not {self.address!r}.")
        # A worker has another current folder.
        self.workspace = Workspace(expanded(root).resolve() if self.address else root)

    def require_reachable(self, sim: SimSettings) -> None:
        if self.address and sim.name != "builtin":
            raise InputError(f"sim={sim.name} runs on this machine, so {CLUSTER_KEY} would have no effect.")

    def threads(self) -> AbstractContextManager[Executor]:
        from drivecl.workflows.executors import threads

        return self._cluster() or threads()

    def processes(self, count: int | None = None) -> AbstractContextManager[Executor]:
        from drivecl.workflows.executors import processes

        return self._cluster() or processes(count)

    def _cluster(self) -> AbstractContextManager[Executor] | None:
        if not self.address:
            return None
        require_extra("cluster", "distributed")
        from drivecl.workflows.cluster import cluster

        return cluster(self.address, self.workspace)


def train_each(
    place: Place,
    name: str,
    sessions: Sequence[str],
    runs: Sequence[Run[Config]],
    learn: Callable[[str, Sequence[str], Config, Executor], Model],
) -> Result:
    """A lone training runs here, with its bins as jobs. In a sweep, each training is a job."""
    names = [run.named(name) for run in runs]
    for own in names:
        place.workspace.require_free(own)
    if not runs[0].swept:
        with place.threads() as executor:
            return items.model_result(learn(name, sessions, runs[0].config, executor))
    with place.processes() as executor:
        jobs = {
            own: partial(learn, own, sessions, run.config, IN_TURN)
            for own, run in zip(names, runs, strict=True)
        }
        return combined(runs, map(items.model_result, run_all(executor, jobs, "the sweep")))
