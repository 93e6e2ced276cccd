"""Score a generator against true renders of a study's correction, and save a sheet of its frames."""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image

from drivecl.api.config import compose
from drivecl.learning.weather.fidelity import measure_fidelity
from drivecl.learning.weather.structure import keeps_structure
from drivecl.learning.weather.translator import translator_for
from drivecl.loop.settings import AugmentConfig, CaptureConfig
from drivecl.research.studies.seed_store import SeedStore
from drivecl.research.studies.settings import DrivingStudyConfig
from drivecl.runtime.allocator import keep_freed_memory
from drivecl.store.workspace import Store
from drivecl.world.weather import WEATHERS

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("sheet", type=Path, help="a picture: the original, the copy and the true render")
    parser.add_argument("settings", nargs="*", help="such as cyclegan=resnet or seed=1")
    parser.add_argument("--weathers", nargs="+", default=[one for one in WEATHERS if one != "day"])
    given = parser.parse_args()
    keep_freed_memory()
    config = compose(AugmentConfig, given.settings)
    store, rows = SeedStore(Store(given.workspace).studies, DrivingStudyConfig(), config.seed), []
    correction = store.workspace.session(store.correction(CaptureConfig(config.seed)))
    translator = translator_for(store.workspace, store.workspace.model(store.base()), config.cyclegan)
    for weather in given.weathers:
        gan = translator.between(correction, "day", weather)
        fidelity = measure_fidelity(correction, weather, gan)
        frame_error, cone_error = fidelity.errors(fidelity.generated)
        kept = np.mean(
            list(map(keeps_structure, fidelity.originals, gan.relit(fidelity.originals), strict=True))
        )
        print(
            f"{weather}: frame {frame_error:.1f}, cones {cone_error:.1f}, {kept:.0%} keep their structure",
            flush=True,
        )
        shown = fidelity.cone_pixels.sum(axis=(1, 2)).argmax()
        rows.append(
            np.hstack([one[shown] for one in (fidelity.originals, fidelity.generated, fidelity.truths)])
        )
    Image.fromarray(np.vstack(rows)).save(given.sheet)
