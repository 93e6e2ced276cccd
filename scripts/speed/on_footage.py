"""How many times faster than real time `evaluate --on` is, with and without the recording cached."""

import argparse
import shutil
import time
from pathlib import Path

from drivecl import Workspace
from timing import drivecl

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path, help="its cache is deleted")
    parser.add_argument("session")
    parser.add_argument("models", nargs=2)
    arguments = parser.parse_args()
    root, session, (first, second) = arguments.workspace, arguments.session, arguments.models
    shown = Workspace(root).show(session)
    duration_s = shown.calibration["duration_s"]
    Workspace(root).evaluate(first, on=session, report=False)  # loads torch, for the timing in Python
    shutil.rmtree(root / "cache")
    start_s = time.perf_counter()
    Workspace(root).evaluate(first, on=session, report=False)
    times_s = {"Python, nothing cached": time.perf_counter() - start_s}
    shutil.rmtree(root / "cache")
    for title, model in (("command, nothing cached", first), ("command, a second model", second)):
        run = drivecl("evaluate", model, "--on", session, "report=false", "--json", "-w", root)
        times_s[f"{title} ({run.peak_mb:.0f} MB)"] = run.seconds
    for title, seconds in times_s.items():
        print(f"{duration_s:.0f} s of {session}, {title}: {seconds:.1f} s ({duration_s / seconds:.0f}x)")
