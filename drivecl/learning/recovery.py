"""Recovery views: a recorded frame, redrawn from beside the path, with the steering that leads back to it.

A person seldom leaves the path, so their recording alone hardly shows a model how to return.
"""

import math

import numpy as np

from drivecl.arrays import Pixels
from drivecl.footage.views import Viewer
from drivecl.policies.inputs import Framing
from drivecl.store.calibration import Calibration
from drivecl.world.pursuit import LOOK_AHEAD_S

_MOVED_SHARE = 0.8
_ASIDE_SPREAD = 0.3  # camera heights
_MISTIMING_S = 0.15  # how early or late a model may begin a turn
_MOST_BEND_RAD = 0.7  # between the car and its aim; a tight track needs a nearer one
_LEAST_DELAYS = 3  # to the aim; a slow car that aimed nearer would weave


class Recovery:
    """For one calibration's frames, once they are fitted to a network's input."""

    def __init__(self, calibration: Calibration, framing: Framing) -> None:
        self._calibration, turning_rad_s = calibration, calibration.usual_turn_rad_s
        rig = framing.rig
        rows = rig.crop_top_px, rig.height_px - rig.crop_bottom_px
        self._viewer = Viewer(calibration.camera, framing.size_px[::-1], rows)
        aim_s = max(min(LOOK_AHEAD_S, _MOST_BEND_RAD / turning_rad_s), _LEAST_DELAYS * calibration.delay_s)
        # A model cannot see its speed, so it aims at a fixed distance.
        self._aim = aim_s * calibration.speed_per_s
        self._spreads = _ASIDE_SPREAD, math.hypot(_ASIDE_SPREAD / self._aim, _MISTIMING_S * turning_rad_s)

    def vary(self, frame: Pixels, label: float, rng: np.random.Generator) -> tuple[Pixels, float]:
        if rng.random() > _MOVED_SHARE:
            return frame, label
        right, turn_rad = rng.normal(0, self._spreads).tolist()
        seen = self._viewer.seen_from(frame, right, turn_rad, even_edges=True)
        return seen, self.label(label, right, turn_rad)

    def label(self, recorded: float, right: float, turn_rad: float) -> float:
        """Pure pursuit of the point that the recorded steering was heading for."""
        curvature = -2 * (right + self._aim * turn_rad) / self._aim**2
        lock = self._calibration.lock or math.inf
        return min(max(recorded + curvature / self._calibration.turn_per_unit, -lock), lock)
