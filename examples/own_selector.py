"""A memory of your own: each frame kept is the one least like those kept so far.

Run it for a small trial, or give `--plugin examples/own_selector.py memory=farthest` to `train` or `retrain`.
"""

import tempfile

import numpy as np
from numpy.typing import NDArray

import drivecl


def farthest(
    features: NDArray[np.floating], steering: NDArray[np.floating], budget: int, rng: np.random.Generator
) -> list[int]:
    kept = [int(np.abs(steering).argmax())]
    distances = np.full(len(features), np.inf)
    while len(kept) < budget:
        distances = np.minimum(distances, np.linalg.norm(features - features[kept[-1]], axis=1))
        distances[kept] = -1
        kept.append(int(distances.argmax()))
    return kept


drivecl.register_selector("farthest", farthest)

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        workspace = drivecl.Workspace(folder)
        workspace.record("normal", drives=2, weather="day")
        workspace.train("base", "normal", train={"updates": 50}, memory={"method": "farthest", "budget": 40})
        print(workspace.show("base"))
