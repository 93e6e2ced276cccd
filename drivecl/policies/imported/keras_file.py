"""Read and write `.keras` and `.h5` files.

Keras takes its backend from the environment as it loads, once for a whole program. So it runs in a process of
its own, which leaves the caller's Keras alone.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from safetensors.torch import load, save_file

from drivecl.errors import InputError
from drivecl.policies.imported.core import FILE, Wanted, as_bytes, as_tensor
from drivecl.policies.imported.keras_vetting import harmless_copy, is_zipped
from drivecl.policies.imported.traced_core import TracedCore

NEW_WEIGHTS, TRACED, PROBLEM = "new.safetensors", "traced.safetensors", "problem.txt"


def read_keras(content: bytes, wanted: Wanted) -> TracedCore:
    harmless_copy(content, wanted.skip_lambda)  # a refusal need not wait for Keras to load
    return _through_keras(content, wanted)


def written_by_keras(core: TracedCore, suffix: str) -> tuple[bytes, TracedCore]:
    """The file that the model came in with its present weights, and what Keras then reads from that."""
    again = _through_keras(as_bytes(core.stored()[FILE]), Wanted(core.layout, skip_lambda=True), core, suffix)
    return as_bytes(again.stored()[FILE]), again


def suffix_of(content: bytes) -> str:
    return ".keras" if is_zipped(content) else ".h5"


def _through_keras(
    content: bytes, wanted: Wanted, new: TracedCore | None = None, suffix: str = ""
) -> TracedCore:
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / FILE).write_bytes(content)
        if new:
            save_file({key: one.contiguous() for key, one in new.own_weights().items()}, folder / NEW_WEIGHTS)
        # A home of its own keeps Keras from reading or writing the user's keras.json.
        environment = {"KERAS_BACKEND": "torch", "KERAS_HOME": name, "CUDA_VISIBLE_DEVICES": "-1"}
        ended = subprocess.run(
            [sys.executable, "-P", "-m", f"{__package__}.keras_process", name, json.dumps(wanted), suffix],
            env={**os.environ, **environment},
            capture_output=True,
            text=True,
            errors="replace",
        )
        if (folder / PROBLEM).exists():
            raise InputError((folder / PROBLEM).read_text("utf-8"))
        if ended.returncode:
            raise ValueError(f"Keras ended with status {ended.returncode}. {ended.stderr[-300:]}")
        return TracedCore(
            {**load((folder / TRACED).read_bytes()), FILE: as_tensor((folder / FILE).read_bytes())}
        )
