"""From an array to 1,000 picks by eq. 12, on one core: drivecl against submodlib and apricot."""

import argparse
import json
import sys
from typing import Any

import numpy as np

from timing import best_s, measured

BUDGET = 1000
SHAPES = ((50_000, 100), (20_000, 1152))


def by_drivecl(scores: Any, budget: int) -> Any:
    from drivecl.selection import select

    return select(scores, budget)


def by_submodlib(scores: Any, budget: int) -> Any:
    from submodlib import FeatureBasedFunction
    from submodlib_cpp import FeatureBased

    # The weights undo its scaling of each column to a maximum of 1.
    options = {"featureWeights": np.sqrt(scores.max(0)).tolist(), "mode": FeatureBased.squareRoot}
    function = FeatureBasedFunction(len(scores), scores, scores.shape[1], sparse=False, **options)
    return [pick for pick, _ in function.maximize(budget, "LazyGreedy", show_progress=False)]


def by_apricot(scores: Any, budget: int) -> Any:
    from apricot import FeatureBasedSelection

    return FeatureBasedSelection(budget, "sqrt", optimizer="lazy").fit(scores).ranking


SELECTORS = {"drivecl": by_drivecl, "submodlib": by_submodlib, "apricot": by_apricot}


def timed(name: str, rows: int, columns: int) -> dict[str, Any]:
    """On activations of which half are zero, as behind a ReLU. A small call first pays for the imports."""
    scores, picks = np.random.default_rng(0).standard_normal((rows, columns), np.float32), []
    np.maximum(scores, 0, out=scores)
    SELECTORS[name](scores[:100], 5)
    seconds = best_s(lambda: picks.append(SELECTORS[name](scores, BUDGET)), 1)
    return {"seconds": seconds, "picks": list(map(int, picks[0]))}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer_python")
    parser.add_argument("--side", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.side:
        print(json.dumps(timed(arguments.side[0], *map(int, arguments.side[1:]))))
        sys.exit()
    for shape in SHAPES:
        runs = {}
        for name in SELECTORS:
            python = sys.executable if name == "drivecl" else arguments.peer_python
            run = runs[name] = measured(python, __file__, python, "--side", name, *shape, one_core=True)
            seconds, ours = run.said["seconds"], runs["drivecl"].said
            same = sum(np.equal(run.said["picks"], ours["picks"]))
            print(
                f"{shape} {name}: {seconds:.2f} s ({seconds / ours['seconds']:.1f}x), "
                f"{run.peak_mb:,.0f} MB, {same} equal picks"
            )
