"""How far a daytime correction carries: onto bends, or into the other weathers with each kind of copy.

It shares its base models with `drivecl study` in the same workspace, and a rerun goes on where it stopped.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from drivecl.learning.settings import DEFAULT_MEMORY_SHARE
from drivecl.loop.settings import CaptureConfig
from drivecl.metrics.scores import Tally
from drivecl.research.studies import measures
from drivecl.research.studies.seed_store import SeedStore
from drivecl.research.studies.settings import AUGMENTATIONS, DrivingStudyConfig
from drivecl.runtime.allocator import keep_freed_memory
from drivecl.store.workspace import Store
from drivecl.world.corner_cases import BEND
from drivecl.world.scenarios import Scenario
from drivecl.world.weather import WEATHERS

Rows = dict[str, list[Tally]]


def corrected(store: SeedStore, correction: str, augmentation: str = "cyclegan") -> str:
    (start,) = store.starts([(measures.DEFAULT_METHOD, DEFAULT_MEMORY_SHARE)])
    return store.augmented(start, correction, augmentation)


def bends(store: SeedStore, arguments: argparse.Namespace) -> Rows:
    model, bent = (
        corrected(store, store.correction(CaptureConfig(store.seed))),
        Scenario("construction", ranges={BEND: [-16, 16]}),
    )
    return {
        "bends": store.drives(model, bent, arguments.drives, lanes=["left"]),
        "usual roads": store.drives(model, Scenario("construction"), arguments.drives // 2, lanes=["left"]),
    }


def weathers(store: SeedStore, arguments: argparse.Namespace) -> Rows:
    others, scenario = [one for one in WEATHERS if one != "day"], Scenario(arguments.scenario)
    correction = store.thorough_correction(scenario.name)
    return {
        one: store.drives(
            corrected(store, correction, one),
            scenario,
            arguments.drives,
            weathers=others,
            lanes=scenario.case.hazard_lanes,
        )
        for one in arguments.augmentations
    }


def worded(tallies: Sequence[Tally]) -> str:
    return (
        f"{measures.failed(tallies)} of {len(tallies)} failed, p_sm {measures.p_sm(tallies):.3f}, "
        f"steering error {measures.steering_rmse_deg(tallies):.3f} degrees"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("question", choices=("bends", "weathers"))
    parser.add_argument("--seeds", type=int, nargs="+", default=range(8))
    parser.add_argument("--drives", type=int, default=56)
    parser.add_argument("--roads", choices=("test", "dev"), default="test")
    parser.add_argument("--scenario", default="yellow_lines", help="for weathers")
    parser.add_argument("--augmentations", nargs="+", choices=AUGMENTATIONS, default=AUGMENTATIONS)
    given = parser.parse_args()
    keep_freed_memory()
    studies, by_seed = Store(given.workspace).studies, []
    for seed in given.seeds:
        seed_store = SeedStore(studies, DrivingStudyConfig(roads=given.roads), seed)
        by_seed.append({"bends": bends, "weathers": weathers}[given.question](seed_store, given))
        for title, own in by_seed[-1].items():
            print(f"seed {seed}, {title}: {worded(own)}", flush=True)
    for title in by_seed[0]:
        print(f"all seeds, {title}: {worded([tally for rows in by_seed for tally in rows[title]])}")
    for title in (one for one in by_seed[0] if "cyclegan" in by_seed[0] and one != "cyclegan"):
        ours, theirs = ([rows[one] for rows in by_seed] for one in ("cyclegan", title))
        errors = ([measures.steering_rmse_deg(own) for own in side] for side in (ours, theirs))
        print(f"cyclegan minus {title}: passed {measures.pass_rate_difference(ours, theirs)}")
        print(f"cyclegan minus {title}: steering error {measures.difference(*errors)}")
