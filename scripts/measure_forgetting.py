"""Train on one Udacity recording, retrain on another with each kind of memory, and print held-out RMSEs.

Every row starts from the same weights; only the memory that was chosen for them differs.
"""

import argparse
import tempfile
from pathlib import Path

from drivecl.learning.frames import FrameSet
from drivecl.learning.pilotnet import PilotNet
from drivecl.learning.settings import MemorySettings
from drivecl.store.udacity import import_udacity
from drivecl.store.workspace import Workspace
from drivecl.workflows.open_loop import evaluate_on
from drivecl.workflows.settings import ImportConfig, RetrainConfig, TrainConfig
from drivecl.workflows.train import retrain, save_with_memory, train

BUDGET = 50
SESSIONS = ("first", "second")


def measure(workspace: Workspace, seed: int) -> None:
    def show(model: str) -> None:
        for session, score in evaluate_on(workspace, model, SESSIONS).items():
            print(
                f"{model:<16} {session:<7} {score.rmse:.4f}  straight {score.straight_rmse:.4f}", flush=True
            )

    config = TrainConfig(seed)
    base = train(workspace, "base", ["first"], config)
    show("base")
    frames = FrameSet(workspace, [workspace.session("first")])
    parents = {"default_budget": "base"}
    for method in ("submodular", "none", "paper", "random"):
        parents[method] = f"base_{method}"
        with workspace.new_model(parents[method]) as (folder, _):
            save_with_memory(folder, PilotNet.load(base), frames, base.info.lineage, method, BUDGET, config)
    for name, parent in parents.items():
        retrain(
            workspace, parent, name, ["second"], RetrainConfig(seed, memory=MemorySettings(budget=BUDGET))
        )
        show(name)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", type=Path, nargs=2)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        scratch = Workspace(Path(root))
        for path, session_name in zip(arguments.recordings, SESSIONS, strict=True):
            import_udacity(scratch, path, session_name, None, ImportConfig.side_correction)
        measure(scratch, arguments.seed)
