"""Install drivecl into `.venv` and run every check. Arguments are passed to pytest."""

import subprocess
import sys

from environment import PROGRAMS, ROOT, install

CHECKS = (
    ["ruff", "check", "."],
    ["ruff", "format", "--check", "."],
    ["mypy"],
    ["lint-imports"],
    ["pytest", *sys.argv[1:]],
)

if __name__ == "__main__":
    install(".[benchmarks,cluster,dev,export,pilot,unity]")
    failed = []
    for program, *arguments in CHECKS:
        print("$", program, *arguments, flush=True)
        if subprocess.run([str(PROGRAMS / program), *arguments], cwd=ROOT).returncode:
            failed.append(program)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
