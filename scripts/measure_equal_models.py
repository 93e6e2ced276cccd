"""Compare every ordered pair of some models that differ only in their seed, and count the passes."""

import argparse
from itertools import permutations
from pathlib import Path

from drivecl.loop.compare import compare
from drivecl.loop.on_recordings import score_on
from drivecl.loop.settings import CompareConfig
from drivecl.runtime.allocator import keep_freed_memory
from drivecl.runtime.executors import threads
from drivecl.store.workspace import Store

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--on", nargs="+", help="recordings to drive on, instead of the simulator")
    options = parser.parse_args()
    workspace, passes = Store(options.workspace), []
    keep_freed_memory()
    with threads() as executor:
        for old, new in permutations(options.models, 2):
            if options.on:
                scored = score_on(workspace, [old, new], options.on, executor)
                assert scored.verdict
                verdict, drives = scored.verdict, len(scored.outcomes(1))
            else:
                comparison = compare(workspace, old, new, CompareConfig(), executor)
                verdict, drives = comparison.verdict, len(comparison.new.outcomes)
            passes.append(verdict.passes)
            worse = [*map(str, verdict.regressions), *verdict.doubts]
            print(f"{old} to {new}: {verdict.word} after {drives} drives", *worse, sep="; ", flush=True)
    print(f"{sum(passes)} of {len(passes)} pass")
