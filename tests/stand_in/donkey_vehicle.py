"""Drive the real donkeycar package's vehicle loop on stored frames, and let it record a tub.

It runs in donkeycar's own environment: donkey_vehicle.py FRAMES.npy TUB LINES_FOR_MANAGE_PY
"""

import sys

import donkeycar
import numpy as np
from donkeycar.parts.tub_v2 import TubWriter
from donkeycar.templates.complete import DriveMode, UserPilotCondition


class CameraAndDriver:
    """No frame at first, as from a camera that is starting. The driver takes over halfway."""

    def __init__(self, frames):
        self.frames, self.number = [None, *frames], -1

    def run(self):
        self.number += 1
        frame, mode = self.frames[self.number], "local" if self.number <= len(self.frames) // 2 else "user"
        return frame, mode, 0.25, 0.5, frame is not None


frames_path, tub_path, manage_lines = sys.argv[1:]
frames, vehicle = np.load(frames_path), donkeycar.Vehicle()
controls = ["user/mode", "user/angle", "user/throttle"]
vehicle.add(CameraAndDriver(frames), outputs=["cam/image_array", *controls, "recording"])
vehicle.add(
    UserPilotCondition(),
    inputs=["user/mode", "cam/image_array", "cam/image_array"],
    outputs=["run_user", "run_pilot", "ui/image_array"],
)
exec(manage_lines, {"V": vehicle})
vehicle.add(
    DriveMode(), inputs=[*controls, "pilot/angle", "pilot/throttle"], outputs=["steering", "throttle"]
)
recorded = {"cam/image_array": "image_array", "user/mode": "str"}
recorded |= dict.fromkeys(["user/angle", "pilot/angle", "steering", "throttle"], "float")
writer = TubWriter(tub_path, list(recorded), list(recorded.values()))
vehicle.add(writer, inputs=list(recorded), outputs=["tub/num_records"], run_condition="recording")
vehicle.start(rate_hz=20, max_loop_count=len(frames) + 1)
