"""Install drivecl into `.venv` and run `drivecl demo`. Arguments are passed on."""

import subprocess
import sys

from environment import PROGRAMS, install

if __name__ == "__main__":
    install(".")
    try:
        sys.exit(subprocess.run([str(PROGRAMS / "drivecl"), "demo", *sys.argv[1:]]).returncode)
    except KeyboardInterrupt:
        sys.exit(130)
