"""Run a real `manage.py` in donkeycar's own environment, with stand-ins for the car's hardware alone.

In the car's folder: donkey_vehicle.py FRAMES.npy ARGUMENTS_OF_MANAGE_PY

The camera plays the frames. On a real joystick controller, a script switches to full auto, presses record,
and takes over halfway. What reached the drive train is written to driven.json.
"""

import json
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import donkeycar
import numpy as np
from donkeycar.parts import camera, controller
from donkeycar.parts.transform import Lambda

STOP_SIGN_FRAME = 5

frames, driven = np.load(sys.argv[1]), []


class Camera:
    def __init__(self, **_):
        self.number = -1

    def update(self):
        pass

    def run_threaded(self):
        self.number += 1
        if self.number == 0:
            joystick.toggle_mode()
            joystick.toggle_mode()
            joystick.toggle_manual_recording()
        elif self.number == len(frames) // 2:
            joystick.toggle_mode()
            joystick.set_steering(0.25)
            joystick.set_throttle(0.5 / joystick.throttle_dir / joystick.throttle_scale)
        return frames[self.number]


class StopSignDetector:
    """The real one needs a Coral. Like it, this gives the pilot's throttle, or 0 at a sign."""

    def __init__(self, *_):
        self.number = -1

    def run(self, image, throttle):
        self.number += 1
        return 0 if self.number == STOP_SIGN_FRAME else throttle, image


def start(vehicle, real_start=donkeycar.Vehicle.start, **_):
    global joystick
    (joystick,) = (
        one["part"] for one in vehicle.parts if isinstance(one["part"], controller.JoystickController)
    )
    vehicle.add(Lambda(lambda *both: driven.append(list(map(float, both)))), inputs=["steering", "throttle"])
    real_start(vehicle, rate_hz=20, max_loop_count=len(frames))


camera.MockCamera, donkeycar.Vehicle.start = Camera, start
controller.JoystickController.update = lambda self: None  # there is no device to poll
controller.LocalWebController.update = lambda self: None  # it would listen on every interface
sys.modules["donkeycar.parts.object_detector.stop_sign_detector"] = SimpleNamespace(
    StopSignDetector=StopSignDetector
)
sys.argv = ["manage.py", *sys.argv[2:]]
sys.path.insert(0, "")
runpy.run_path("manage.py", run_name="__main__")
Path("driven.json").write_text(json.dumps(driven))
