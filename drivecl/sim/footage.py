"""A recording as an environment. The model's steering moves a virtual car off the recorded path.

The virtual car keeps abreast of the recorded one. It is known by how far it is to its right, and how far it
has turned from it. With s the recorded car's distance and k its path's curvature, Frenet's equations give:

    own way per s = (1 - k right) / cos(turn)
    d turn / d s  = own way per s * (k + turn_per_unit * (the model's steering - the recorded)) - k
    d right / d s = own way per s * sin(turn)

Whatever else moved the recorded car, such as a slope or a skid, moves both alike.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from drivecl.arrays import Floats, Indices, Pixels
from drivecl.footage.laps import Laps
from drivecl.footage.response import wheels
from drivecl.footage.timeline import Timeline
from drivecl.footage.views import Viewer
from drivecl.metrics.judge import Event
from drivecl.sim.camera import Camera
from drivecl.sim.environment import Drive, Environment, Request, View
from drivecl.sim.settings import SimSettings
from drivecl.store.calibration import Calibration
from drivecl.store.records import Rig
from drivecl.world.episode import Episode
from drivecl.world.vehicle import Pose

# In camera heights. The margin is about the 1 m that the simulators' judge allows their camera of 1.4 m.
MARGIN = 0.75
WIDEST = 2.0  # further aside, too much of a view is made up
MOST_TURN_RAD = 1.0  # beyond it the recorded camera saw little of what the virtual one would

_LAPS_SHARE, _LEAST_LAP_OFFSETS = 0.75, 10
_WHEELBASE = 2.0  # in camera heights, as on most cars; it only turns the steering into degrees for p_sm
_LEAST_SPEED_SHARE = 0.1  # of the usual speed
_LEAST_OWN_WAY = 0.3  # near the middle of a hairpin the equations break down


class Footage(Environment):
    """`speeds` has one for each frame of the timeline, in camera heights a second."""

    max_cars = 1000
    has_expert = True  # the recorded steering
    can_be_redrawn = True

    def __init__(
        self, timeline: Timeline, calibration: Calibration, speeds: Floats, corridor: float | None = None
    ) -> None:
        super().__init__(SimSettings(), Camera(*timeline.session.info.rig.working_size_px))
        self.name, self.hz = timeline.session.name, timeline.hz
        self.timeline, self.calibration, self.speeds = timeline, calibration, speeds
        self.laps, self._viewer = Laps(timeline, calibration, speeds), Viewer(calibration.camera, self.camera)
        self.corridor = corridor or _corridor(self.laps)  # how far from the recorded path a car may be

    @property
    def rig(self) -> Rig:
        rig = self.timeline.session.info.rig
        estimate = math.degrees(_WHEELBASE * abs(self.calibration.turn_per_unit))
        return replace(rig, degrees_per_unit=rig.degrees_per_unit or estimate)

    def episodes(self, request: Request | None = None, title: str | None = None) -> list[Episode]:
        """One for each stretch, with its number. A stretch in which the car stands is left out."""
        least = _LEAST_SPEED_SHARE * self.calibration.speed_per_s
        return [
            Episode(f"{self.name}/{number}", self.name, "recording", 0, number)
            for number, frames in enumerate(self.timeline.stretches)
            if self.speeds[frames].mean() >= least
        ][: request.episodes if request else None]

    def start(self, car: int, episode: Episode) -> FootageDrive:
        return FootageDrive(self, car, episode)

    def look(self, views: Sequence[View]) -> Pixels:
        poses = [pose for _, pose in views]
        frames = self.timeline.session.images(self.timeline.positions[[int(pose[0]) for pose in poses]])
        return np.stack(
            [self._viewer.seen_from(frame, *pose[1:]) for frame, pose in zip(frames, poses, strict=True)]
        )


def _corridor(laps: Laps) -> float:
    """The recorded path is one of the driver's lines, not the best one. So their other laps widen it."""
    offsets = np.abs(laps.offsets())
    wander = float(np.quantile(offsets, _LAPS_SHARE)) if len(offsets) >= _LEAST_LAP_OFFSETS else 0.0
    return min(MARGIN + wander, WIDEST)


class FootageDrive(Drive):
    """Its stations are seconds into its stretch, and its offsets are the camera's, in camera heights.

    Its pose is the frame's number on the timeline, that offset, and the turn from the recorded heading.
    """

    def __init__(self, footage: Footage, car: int, episode: Episode) -> None:
        super().__init__(car, episode)
        self._footage, timeline, calibration = footage, footage.timeline, footage.calibration
        self._frames: Indices = timeline.stretches[episode.number]
        self._times_s = timeline.clock_s[self._frames] - timeline.clock_s[self._frames[0]]
        self._recorded = timeline.steering[self._frames]
        self._distances = footage.speeds[self._frames[:-1]] * np.diff(self._times_s)
        in_effect = wheels(self._times_s, self._recorded, self._times_s, calibration.delay_s)
        self._curvatures = calibration.turn_per_unit * (in_effect - calibration.straight)
        self._step = 0
        self.resume_past_hazard()

    @property
    def finished(self) -> bool:
        return self._step == len(self._frames) - 1

    @property
    def share_done(self) -> float:
        return self._step / (len(self._frames) - 1)

    def expert_steering(self, pose: Pose | None = None) -> float:
        """What was steered on the recorded path, wherever the virtual car is."""
        return float(self._recorded[self._step])

    def step(self, steering: float) -> Event | None:
        step, calibration = self._step, self._footage.calibration
        lock, so_far = calibration.lock or math.inf, slice(step + 1)
        self._differences[step] = min(max(steering, -lock), lock) - self._recorded[step]
        # Before the stretch began, nobody steered differently.
        times_s, differences = (
            np.append(-1e-3, self._times_s[so_far]),
            np.append(0, self._differences[so_far]),
        )
        difference = float(wheels(times_s, differences, self._times_s[step], calibration.delay_s))
        distance, curvature = float(self._distances[step]), float(self._curvatures[step])
        own_way = distance * max(1 - curvature * self._right, _LEAST_OWN_WAY) / math.cos(self._turn_rad)
        swerve_rad = own_way * (curvature + calibration.turn_per_unit * difference) - distance * curvature
        self._right += own_way * math.sin(self._turn_rad + swerve_rad / 2)
        self._turn_rad += swerve_rad
        self._step += 1
        self._arrive()
        on_path = abs(self.offset_m) <= self._footage.corridor and abs(self._turn_rad) <= MOST_TURN_RAD
        return None if on_path else Event.OFF_PATH

    def resume_past_hazard(self) -> bool:
        self._right = self._turn_rad = 0.0
        self._differences = np.zeros(len(self._frames))  # the model's steering, less the recorded
        self._arrive()
        return True

    def _arrive(self) -> None:
        self.station_m = float(self._times_s[self._step])
        self.offset_m = self._right + self._footage.calibration.camera.lever * math.sin(self._turn_rad)
        self.pose = Pose(float(self._frames[self._step]), self.offset_m, self._turn_rad)
