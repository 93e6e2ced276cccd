"""The Donkey simulator's side of gym-donkeycar's protocol, on loopback, with drivecl's own car and road.

Like the real one, it runs by the clock, takes its numbers as strings, and keeps a command over a reset.
"""

import base64
import json
import select
import socketserver
import threading
import time
from contextlib import contextmanager, suppress

from drivecl.sim.builtin import BuiltinSimulator
from drivecl.sim.camera import Camera
from drivecl.sim.course_drive import CourseDrive
from drivecl.store.images import encode
from drivecl.world.course import DrivePlan
from drivecl.world.road import LANE_OFFSETS_M
from drivecl.world.scenarios import Scenario

HZ = 20
SCENES = ["generated_road", "generated_track"]


class _Car(socketserver.BaseRequestHandler):
    def handle(self):
        self.drive, self.control, text = None, {"steering": 0.0, "throttle": 0.0, "brake": 0.0}, ""
        self.simulator, due_s = BuiltinSimulator(Camera(160, 120), 1), time.monotonic()
        self.send("scene_selection_ready", loaded="1")
        with suppress(ConnectionError):
            while True:
                if not select.select([self.request], [], [], max(0, due_s - time.monotonic()))[0]:
                    due_s = max(due_s + 1 / HZ, time.monotonic())
                    self.tick()
                    continue
                if not (received := self.request.recv(1 << 16)):
                    return
                text += received.decode()
                with suppress(ValueError):  # the client puts nothing between its messages
                    while text:
                        message, end = json.JSONDecoder().raw_decode(text)
                        text = text[end:]
                        self.obey(message)

    def obey(self, message):
        match message["msg_type"]:
            case "get_scene_names":
                self.send("scene_names", scene_names=SCENES)
            case "load_scene":
                self.place()
                self.send("car_loaded")
            case "reset_car":
                self.place()
            case "control":
                assert all(isinstance(message[key], str) for key in self.control)
                self.control = {key: float(message[key]) for key in self.control}

    def place(self):
        plan = DrivePlan(Scenario(speed_mps=8, length_m=900), "day", "right", "dev", 0, 0)
        self.drive = CourseDrive(self.simulator, 0, plan)

    def tick(self):
        if not self.drive:
            return
        moves = self.control["throttle"] > 0 and not self.control["brake"]
        if moves:
            self.drive.step(self.control["steering"])
        image = base64.b64encode(encode(self.simulator.look([self.drive.view()])[0])).decode()
        error_m = self.drive.offset_m - LANE_OFFSETS_M["right"]
        self.send("telemetry", image=image, cte=error_m, speed=8.0 * moves, hit="none")

    def send(self, kind, **fields):
        self.request.sendall(json.dumps({"msg_type": kind, **fields}).encode() + b"\n")


@contextmanager
def serving():
    """Yields its port."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Car) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()
