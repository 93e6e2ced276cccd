"""Install drivecl into `.venv` and run every check. Other arguments are passed to pytest."""

import argparse
import os
import subprocess
import sys

from environment import PROGRAMS, ROOT, install

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--quick", action="store_true", help="leave out mypy and the slow tests")
    options, for_pytest = parser.parse_known_args()
    checks = [
        ["ruff", "check", "."],
        ["ruff", "format", "--check", "."],
        ["lint-imports"],
        *([] if options.quick else [["mypy"]]),
        ["pytest", "-n", "auto", "--maxprocesses", "4", *["-m", "not slow"] * options.quick, *for_pytest],
    ]
    install(".[benchmarks,cluster,dev,export,keras,pilot,tflite,unity]")
    # The tests run side by side, so each gets one thread.
    environment, failed = {**os.environ, "OMP_NUM_THREADS": "1"}, []
    for program, *arguments in checks:
        print("$", program, *arguments, flush=True)
        if subprocess.run([str(PROGRAMS / program), *arguments], cwd=ROOT, env=environment).returncode:
            failed.append(program)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
