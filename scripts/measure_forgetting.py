"""Train on one Udacity recording, retrain on another with each kind of memory, and print what is lost.

Each line gives both recordings' held-out RMSEs and failed drives.

Within a seed every row starts from the same weights; only the memory that was chosen for them differs.
"""

import argparse
import tempfile
from pathlib import Path

from drivecl.learning.features import Features
from drivecl.learning.frames import FrameSet
from drivecl.learning.memory_budget import Budget
from drivecl.learning.settings import MEMORY_METHODS, MemorySettings
from drivecl.loop.on_recordings import score_on
from drivecl.loop.retrain import retrain
from drivecl.loop.settings import RetrainConfig, TrainConfig
from drivecl.loop.train import save_with_memory, train
from drivecl.metrics.estimates import estimate
from drivecl.metrics.scores import score
from drivecl.policies.kinds import load_network
from drivecl.report.subjects import OnRecordings
from drivecl.runtime.allocator import keep_freed_memory
from drivecl.store.importing.importer import import_recording
from drivecl.store.importing.settings import ImportConfig
from drivecl.store.workspace import Store

BUDGET = Budget(50, given=True)
SESSIONS = ("first", "second")


def measure(workspace: Store, seed: int, methods: list[str]) -> dict[str, float]:
    """The first recording's RMSE, before retraining and after it with each memory."""

    def rmse(scored: OnRecordings, model: int) -> float:
        for name, own in scored.sessions.items():
            driven = score(own.outcomes[model])
            failed = f"fails {driven.failed_drives} of {driven.drives}"
            print(scored.models[model].name, name, f"{own.open_loop[model].rmse:.4f}", failed, flush=True)
        return scored.sessions["first"].open_loop[model].rmse

    config = TrainConfig(seed, memory=MemorySettings("all"))
    base = train(workspace, f"before-{seed}", ["first"], config)
    features = Features(
        network := load_network(base), FrameSet([workspace.session("first")], network.framing)
    )
    rmses: dict[str, float] = {}
    for method in methods:
        parent, name = f"{method}-start-{seed}", f"{method}-{seed}"
        with workspace.new_model(parent) as (folder, _):
            save_with_memory(
                folder,
                features,
                base.info.lineage,
                method,
                BUDGET,
                config,
                calibrations=base.info.calibrations,
            )
        retrain(workspace, parent, name, ["second"], RetrainConfig(seed))
        scored = score_on(workspace, [base.name, name], SESSIONS)
        rmses |= {"before": rmse(scored, 0), method: rmse(scored, 1)}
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
