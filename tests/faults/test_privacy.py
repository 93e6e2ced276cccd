"""Nothing is sent anywhere, and an imported source stays as it was."""

import os
import subprocess
import sys

import pytest


@pytest.mark.slow
@pytest.mark.parametrize("module", ["drivecl.policies.imported.onnx_core", "drivecl.deploy.donkey_part"])
def test_onnx_runtimes_telemetry_is_off_before_it_loads(module):
    code = f"""
import os, sys
def watch(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        os._exit(10 + int(os.environ.get("ORT_DISABLE_TELEMETRY", 0)))
sys.addaudithook(watch)
import {module}
"""
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    assert subprocess.run([sys.executable, "-c", code], env=environment).returncode == 11


def test_an_import_changes_nothing_in_its_source(cli, make_tub):
    def files():
        return {
            path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in tub.rglob("*")
        }

    tub = make_tub(deleted=[1])
    (tub / "images/2_cam_image_array_.jpg").write_bytes(b"torn")
    before = files()
    cli("import", tub, "laps")
    cli("remove", "laps", "--yes")
    assert files() == before
