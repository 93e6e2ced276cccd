"""Selection from 1,000,000 x 1,152 features on disk, and what k-medoids loses past its exact size.

The features are those that the demo's `base` gives its frames. The large file repeats them with noise.
"""

import argparse
import threading
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
import torch

from drivecl.arrays import Floats, Indices
from drivecl.learning.features import Features
from drivecl.learning.frames import FrameSet
from drivecl.policies.inputs import Framing
from drivecl.policies.kinds import load_network
from drivecl.selection import select
from drivecl.store.workspace import Store
from timing import best_s

ROWS, BUDGET, SOLVED_ROWS = 1_000_000, 1000, 25_000


def mean_distance(rows: Floats, picks: Floats) -> float:
    nearest = [torch.cdist(chunk, torch.tensor(picks)).amin(1) for chunk in torch.tensor(rows).split(2000)]
    return float(torch.cat(nearest).mean())


def watched(rows: Floats, objective: str) -> Indices:
    """It prints the peak of the whole process's memory, apart from mapped files."""
    process, done, peaks, picks = psutil.Process(), threading.Event(), [0], []

    def watch() -> None:
        while not done.wait(0.05):
            peaks.append((memory := process.memory_info()).rss - memory.shared)

    threading.Thread(target=watch, daemon=True).start()
    seconds = best_s(lambda: picks.append(select(rows, BUDGET, objective=objective)), 1)
    done.set()
    print(f"{objective}: {seconds:.1f} s, {max(peaks) / 2**20:,.0f} MB", flush=True)
    return picks[0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    workspace, rng = Store(parser.parse_args().workspace), np.random.default_rng(0)
    frames = FrameSet([normal := workspace.session("normal")], Framing(normal.info.rig))
    real = Features(load_network(workspace.model("base")), frames)(rng.permutation(len(frames))[:SOLVED_ROWS])

    with TemporaryDirectory(dir=workspace.root) as folder:
        with (path := Path(folder) / "features").open("wb") as file:
            for _ in range(ROWS // 5000):
                some = real[rng.integers(len(real), size=5000)]
                file.write((some * (0.5 + rng.random(some.shape, np.float32))).tobytes())
        rows = np.memmap(path, np.float32, "r", shape=(ROWS, real.shape[1]))
        watched(rows, "feature")
        for name, picks in (
            ("facility", watched(rows, "facility")),
            ("random", rng.permutation(ROWS)[:BUDGET]),
        ):
            print(f"  mean distance to {name}: {mean_distance(rows[::50], rows[picks]):.4f}")

    for size in (SOLVED_ROWS, 10_000, 2000):
        picks = select(real, BUDGET, objective="facility", exact_rows=size)
        print(
            f"{SOLVED_ROWS:,} real rows, exact_rows={size}: {mean_distance(real, real[picks]):.4f}",
            flush=True,
        )
    print(f"{SOLVED_ROWS:,} real rows, random: {mean_distance(real, real[:BUDGET]):.4f}")
