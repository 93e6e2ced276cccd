"""A corner case of your own: the expert drives the props of `own_scenario.yaml`.

The file works as `scenario=` in `record`, `capture`, `evaluate`, `compare` and `hunt`. Give a workspace's
folder to keep the session and its contact sheet.
"""

import sys
import tempfile
from pathlib import Path

import drivecl

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        workspace = drivecl.Workspace(sys.argv[1] if sys.argv[1:] else folder)
        workspace.record("obstacles", scenario=Path(__file__).with_suffix(".yaml"), drives=2)
        print(workspace.show("obstacles"))
