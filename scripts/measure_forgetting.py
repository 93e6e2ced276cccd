"""Train on one Udacity recording, retrain on another with each kind of memory, and print held-out RMSEs.

Within a seed every row starts from the same weights; only the memory that was chosen for them differs.
"""

import argparse
import tempfile
from pathlib import Path

from drivecl.learning.features import Features
from drivecl.learning.frames import FrameSet
from drivecl.learning.memory_budget import Budget
from drivecl.learning.settings import MEMORY_METHODS, MemorySettings
from drivecl.loop.open_loop import compare_on
from drivecl.loop.retrain import retrain
from drivecl.loop.settings import RetrainConfig, TrainConfig
from drivecl.loop.train import save_with_memory, train
from drivecl.metrics.estimates import estimate
from drivecl.policies.kinds import load_network
from drivecl.report.subjects import OpenLoopScore
from drivecl.runtime.allocator import keep_freed_memory
from drivecl.store.importing.importer import import_recording
from drivecl.store.importing.settings import ImportConfig
from drivecl.store.workspace import Store

BUDGET = Budget(50, given=True)
SESSIONS = ("first", "second")


def measure(workspace: Store, seed: int, methods: list[str]) -> dict[str, float]:
    """The first recording's RMSE, before retraining and after it with each memory."""

    def rmse(model: str, scores: dict[str, OpenLoopScore]) -> float:
        figures = (f"{one.rmse:.4f} (straight {one.straight_rmse:.4f})" for one in scores.values())
        print(model, *figures, flush=True)
        return scores["first"].rmse

    config = TrainConfig(seed, memory=MemorySettings("all"))
    base = train(workspace, f"before-{seed}", ["first"], config)
    features = Features(load_network(base), FrameSet([workspace.session("first")]))
    rmses: dict[str, float] = {}
    for method in methods:
        parent, name = f"{method}-start-{seed}", f"{method}-{seed}"
        with workspace.new_model(parent) as (folder, _):
            save_with_memory(folder, features, base.info.lineage, method, BUDGET, config)
        retrain(workspace, parent, name, ["second"], RetrainConfig(seed))
        before, after, _verdict = compare_on(workspace, base.name, name, SESSIONS)
        rmses |= {"before": rmse(base.name, before), method: rmse(name, after)}
    return rmses


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", type=Path, nargs=2)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    parser.add_argument(
        "--methods", nargs="+", choices=MEMORY_METHODS, default=["submodular", "random", "none"]
    )
    arguments = parser.parse_args()
    keep_freed_memory()
    with tempfile.TemporaryDirectory() as root:
        scratch = Store(Path(root))
        for path, session_name in zip(arguments.recordings, SESSIONS, strict=True):
            import_recording(scratch, path, session_name, ImportConfig())
        by_seed = [measure(scratch, seed, arguments.methods) for seed in arguments.seeds]
    ours = arguments.methods[0]
    for other in ("before", *arguments.methods[1:]):
        print(f"{ours} minus {other}:", estimate([rmses[ours] - rmses[other] for rmses in by_seed]))
