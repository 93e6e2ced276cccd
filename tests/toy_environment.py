"""An environment that drivecl does not know: follow a white line, or a red one from its left side.

Sessions are recorded on white lines. `capture` and scored drives meet red ones too: the corner case.
"""

import math

import numpy as np

import drivecl
from drivecl.metrics.judge import Event
from drivecl.sim.environment import Drive, Environment
from drivecl.store.records import Rig

WIDTH_PX, HEIGHT_PX, STEPS = 40, 16, 60


class LineDrive(Drive):
    def __init__(self, car, episode, red):
        super().__init__(car, episode)
        rng = np.random.default_rng(list(episode.id.encode()))
        self.red, self.phase, self.steps = red, rng.uniform(0, 2 * math.pi), 0
        self.line = self.goal = 0.4 * red  # where the line is in the picture, and where it should be

    @property
    def finished(self):
        return self.steps >= STEPS

    def step(self, steering):
        self.steps += 1
        self.station_m = self.steps / 10
        self.line += 0.05 * math.sin(self.steps / 8 + self.phase) - 0.3 * steering
        return Event.OUT_OF_LANE if abs(self.line - self.goal) > 0.3 else None

    def expert_steering(self, pose=None):
        return self.line - self.goal

    def keep_to_hazard(self):
        self.red, self.line, self.goal = True, 0.4, 0.4


class Line(Environment):
    hz, max_cars, has_expert = 10, 8, True
    rig = Rig("toy", WIDTH_PX, HEIGHT_PX, 0, 0, "toy units", degrees_per_unit=1)

    def start(self, car, episode):
        drive = LineDrive(car, episode, red=episode.roads != "recording" and episode.number % 2 == 1)
        vars(self).setdefault("drives", {})[car] = drive
        return drive

    def look(self, views):
        frames = np.zeros((len(views), HEIGHT_PX, WIDTH_PX, 3), np.uint8)
        for frame, (car, _) in zip(frames, views, strict=True):
            drive = self.drives[car]
            glow = np.exp(-(((np.linspace(-1, 1, WIDTH_PX) - drive.line) / 0.2) ** 2))
            frame[:] = np.outer(glow, (255, 0, 0) if drive.red else (255, 255, 255))
        return frames


drivecl.register_environment("line", Line)
