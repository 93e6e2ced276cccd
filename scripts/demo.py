"""Install drivecl into `.venv` and run `drivecl demo`. Arguments are passed on."""

import signal
import subprocess
import sys

from environment import PROGRAMS, install

if __name__ == "__main__":
    # Ctrl-C reaches pip and drivecl too, and this waits for them to tidy up.
    signal.signal(signal.SIGINT, lambda *_: None)
    install(".")
    sys.exit(subprocess.run([str(PROGRAMS / "drivecl"), "demo", *sys.argv[1:]]).returncode)
