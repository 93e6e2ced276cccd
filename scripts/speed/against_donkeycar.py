"""`drivecl train` against a real `donkey train` on the same tub: the time that it takes, and the driving.

PYTHON has donkeycar[pc]. Without --tub, the tub is 5 minutes of the twin's fisheye camera, and both models
also drive its true world. What is finished is kept in FOLDER, so a run can be continued.
"""

import argparse
import json
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from drivecl import Workspace
from drivecl.arrays import Floats, Pixels
from drivecl.driving.scored import ScoredPolicy
from drivecl.policies.kinds import load_policy
from drivecl.policies.policy import STEERING, Policy
from drivecl.research.studies.twin.recording import write_recording
from drivecl.research.studies.twin.store import recorded_roads
from drivecl.runtime.executors import threads
from drivecl.sim.twin import TwinWorld
from drivecl.sim.twin_cameras import CAMERAS
from drivecl.store.model import Model
from drivecl.store.records import Rig
from drivecl.store.workspace import Store
from drivecl.world.course import LANES, DrivePlan, plan_drives
from drivecl.world.episode import Episode
from drivecl.world.scenarios import Scenario
from timing import drivecl, measured

CAMERA = CAMERAS["fisheye"]
# A road car steers little. Donkeycar stops training by an absolute loss, so it gets a real tub's spread.
GAIN = 8.0


class InTwinUnits(NamedTuple):
    policy: Policy

    @property
    def rig(self) -> Rig:
        return self.policy.rig

    def controls(self, frames: Pixels) -> Mapping[str, Floats]:
        return {STEERING: self.policy.controls(frames)[STEERING] / GAIN}


def twin_tub(python: Path, tub: Path, plans: Sequence[DrivePlan], hazards_only: bool = False) -> Path:
    if not tub.exists():
        files, draft = tub.with_suffix(".files"), tub.with_suffix(".draft")
        files.mkdir(parents=True, exist_ok=True)
        shutil.rmtree(draft, ignore_errors=True)
        with closing(TwinWorld(CAMERA)) as world:
            noise_seed = plans[0].seed, plans[0].number
            write_recording(world, list(map(Episode.of, plans)), files, noise_seed, hazards_only=hazards_only)
        measured(python, Path(__file__).with_name("twin_tub.py"), files, draft, GAIN)
        draft.rename(tub)
    return tub


def failed_true_drives(model: Model, plans: Sequence[DrivePlan]) -> int:
    def failed(own: Sequence[DrivePlan]) -> int:
        with closing(TwinWorld(CAMERA)) as world:
            scored = ScoredPolicy(world, InTwinUnits(load_policy(model)), until_failure=True)
            return sum(outcome.failed for outcome in scored.drive_all(list(map(Episode.of, own))))

    with threads() as executor:
        return sum(executor.map(failed, [plans[first : first + 25] for first in range(0, len(plans), 25)]))


def side_by_side(
    python: Path, folder: Path, seed: int, tub: Path | None, unseen: Path | None
) -> dict[str, Any]:
    donkey, car, workspace = python.with_name("donkey"), folder / "car", Workspace(folder / "workspace")
    for unfinished in car, workspace.root:
        shutil.rmtree(unfinished, ignore_errors=True)
    laps = tub or twin_tub(python, folder / "laps", recorded_roads(range(25), seed))
    other = unseen or twin_tub(python, folder / "other", recorded_roads(range(25, 37), seed))
    subprocess.run([donkey, "createcar", "--path", car], check=True, capture_output=True)
    (car / "myconfig.py").write_text("SHOW_PLOT = False\n")
    shutil.copytree(laps, car / "tub")  # Donkeycar writes to a tub that it opens

    # Each side goes from the tub to a file for the car.
    command = (
        donkey,
        "train",
        "--config",
        car / "config.py",
        "--tub",
        car / "tub",
        "--model",
        car / "models/m.h5",
    )
    theirs_s, here = measured(*command).seconds, partial(drivecl_in, workspace)
    steps = [here("import", laps, "laps"), here("train", "ours", "laps", f"seed={seed}")]
    steps.append(here("export", "ours", workspace.root / "ours.tflite"))
    figures: dict[str, Any] = {
        "donkeycar": {"seconds": theirs_s},
        "drivecl": {"seconds": sum(steps), "train_s": steps[1]},
    }

    workspace.import_(other, "other")
    for side, file in ("donkeycar", car / "models/m.tflite"), ("drivecl", workspace.root / "ours.tflite"):
        workspace.import_(file, side, like="laps")
        scores = workspace.evaluate(side, on="other", report=False).to_dict()
        figures[side] |= {"rmse": scores["rmse"], **scores["footage"]}
        if not tub:
            plans = plan_drives(Scenario(), 100, ["day"], LANES, "test", seed)
            figures[side]["failed_of_100_true"] = failed_true_drives(Store(workspace.root).model(side), plans)
    return figures


def drivecl_in(workspace: Workspace, *arguments: object) -> float:
    return drivecl(*arguments, "-w", workspace.root).seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=Path, metavar="PYTHON")
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--tub", type=Path, nargs=2, metavar=("TRAINED_ON", "UNSEEN"), default=[None, None])
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    for seed in range(arguments.seeds):
        result = arguments.folder.absolute() / str(seed) / "figures.json"
        if not result.exists():
            result.write_text(json.dumps(side_by_side(arguments.python, result.parent, seed, *arguments.tub)))
        print(f"seed {seed}: {result.read_text()}", flush=True)
