"""Time the window's frames during a takeover by the scripted keyboard driver. It needs a display."""

import argparse
import shutil
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np

from drivecl.cockpit.dashboard import Dashboard
from drivecl.cockpit.window import Window
from drivecl.loop.capture import capture
from drivecl.loop.settings import CaptureConfig
from drivecl.store.workspace import Store
from keyboard_driver import KeyboardDriver

intervals_s: list[float] = []


class TimedDriver(KeyboardDriver):
    video_driver = None
    _shown_s = 0.0

    def _show(self, dashboard: Dashboard) -> None:
        Window._show(self, dashboard)
        before_s, self._shown_s = self._shown_s, time.perf_counter()
        if dashboard.recording:
            intervals_s.append(self._shown_s - before_s)
        super()._show(dashboard)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a model's folder")
    parser.add_argument("--weather", default="glare")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as root, patch("drivecl.cockpit.person.Window", TimedDriver):
        shutil.copytree(arguments.model, Path(root, "models/model"))
        capture(
            Store(Path(root)),
            "model",
            "timed",
            CaptureConfig(driver="human", weather=arguments.weather),
        )
    intervals_ms = 1000 * np.array(intervals_s)
    low, high = np.percentile(intervals_ms, (1, 99))
    print(f"{len(intervals_ms)} frames at {1000 / intervals_ms.mean():.2f} Hz")
    print(f"98% of intervals from {low:.1f} to {high:.1f} ms; the longest {intervals_ms.max():.1f} ms")
