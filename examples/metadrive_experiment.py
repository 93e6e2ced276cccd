"""The paper's experiment in MetaDrive: learn normal roads, fail at cones, take over, and retrain three ways.

Run it from the repository's root, with drivecl's Python. After a stop, the same command goes on.
"""

import argparse
import json
from pathlib import Path

import drivecl

NORMAL, CLOSURE = (f"examples/metadrive_roads.py:{name}-v0" for name in ("Normal", "Closure"))
# Each retraining's parent and memory. The two parents have equal weights, and differ in what they remember.
RETRAININGS = {
    "fixed": ("base", "submodular"),
    "random": ("base_random", "random"),
    "finetuned": ("base", "none"),
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("python", help="the Python that has MetaDrive")
parser.add_argument("--workspace", type=Path, default=Path("metadrive_workspace"))
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--drives", type=int, default=50, help="on each kind of road, for each model")
parser.add_argument("--roads", default="test", help="dev, to try out a change")
options = parser.parse_args()

workspace, seed = drivecl.Workspace(options.workspace), options.seed
sim = {"config": "examples/metadrive_sim.yaml", "sim.python": options.python, "seed": seed}
scoring = {**sim, "drives": options.drives, "roads": options.roads}


def is_missing(name: str) -> bool:
    stored = workspace.list()
    whole = [one["session"] for one in stored.sessions if one["finished"]]
    return name not in whole + [one["model"] for one in stored.models]


if is_missing("normal"):
    workspace.record("normal", f"sim.env={NORMAL}", drives=50, noise_deg=3, **sim)
for name, memory in (("base", "submodular"), ("base_random", "random")):
    if is_missing(name):
        workspace.train(name, "normal", memory=memory, seed=seed)
takeovers = ["left", "right"]  # named for the lane that is closed
for side in takeovers:
    if is_missing(side):
        workspace.capture("base", side, f"sim.env={CLOSURE}", f'sim.kwargs.closed=["{side}"]', **sim)
# The third takeover is made where a model that has learned the first two still fails, if it does.
if is_missing("trial"):
    workspace.retrain("base", "trial", *takeovers, seed=seed)
if is_missing("third") and is_missing("fixed"):
    try:
        workspace.capture("trial", "third", f"sim.env={CLOSURE}", **sim)
    except drivecl.InputError as error:
        if "nothing to correct" not in str(error):
            raise
takeovers += [] if is_missing("third") else ["third"]

for name, (parent, memory) in RETRAININGS.items():
    if is_missing(name):
        workspace.retrain(parent, name, *takeovers, memory=memory, seed=seed)
    saved = options.workspace / f"{name}-{options.roads}-{options.drives}.json"
    if not saved.exists():
        # Only the method itself is compared, so that `base` drives once.
        result = (
            workspace.compare("base", name, **scoring)
            if name == "fixed"
            else workspace.evaluate(name, **scoring)
        )
        saved.with_suffix(".part").write_text(json.dumps(result.to_dict()))
        saved.with_suffix(".part").replace(saved)
    found = json.loads(saved.read_text())
    for scores in (found["before"], found["after"]) if "verdict" in found else (found,):
        for kind, score in scores["scenarios"].items():
            failed = f"{score['failed_drives']:3} of {score['drives']} failed"
            print(f"{scores['model']:10} {kind:11} {failed}, p_sm {score['p_sm'] or 0:.2f}")
    print(found["headline"])
