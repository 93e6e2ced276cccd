"""Whole commands: the demo, one more correction, a chain of them, and ten times the frames."""

import argparse
from pathlib import Path

from timing import drivecl


def report(title: str, workspace: Path, *command: str) -> None:
    run = drivecl(*command, "-w", workspace)
    print(f"{title}: {run.seconds:.1f} s, {run.peak_mb:,.0f} MB", flush=True)


def demo(workspace: Path) -> None:
    report("demo", workspace, "demo")
    report("retrain", workspace, "retrain", "base", "again", "correction", "seed=1")
    report("compare", workspace, "compare", "base", "again")
    report("list", workspace, "list")


def chain(workspace: Path) -> None:
    """Every step's correction is one takeover and one pass, on roads of its own."""
    parent = "base"
    for step in range(1, 7):
        drivecl("capture", "base", f"correction-{step}", f"seed={step}", "-w", workspace)
        report(f"retrain {step}", workspace, "retrain", parent, f"step-{step}", f"correction-{step}")
        parent = f"step-{step}"


def scale(workspace: Path) -> None:
    for drives in (80, 800):
        report(f"record {drives} drives", workspace, "record", f"roads-{drives}", f"drives={drives}")
        report("  train", workspace, "train", f"model-{drives}", f"roads-{drives}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (demo, chain, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path, help="a new folder, or for `chain` the one that `demo` left")
    parser.add_argument("part", choices=parts)
    arguments = parser.parse_args()
    parts[arguments.part](arguments.workspace)
