"""What is known about the programs that people record with."""

from collections.abc import Mapping
from typing import NamedTuple

UNKNOWN_UNIT = "an unknown unit"
MPS_PER_SPEED_UNIT = {"mps": 1.0, "kmh": 1 / 3.6, "mph": 0.44704}


class Preset(NamedTuple):
    camera: str
    steering_unit: str
    crop_shares: tuple[float, float] = (0, 0)  # of the picture's height: at the top, and at the bottom
    nominal_row_s: float = 1 / 20  # for rows without a time
    limits: Mapping[str, tuple[float, float]] = {}  # of what the program writes in each column
    speed_unit: str | None = None
    side_correction: float | None = None  # what its users add to the left camera's label
    size_px: tuple[int, int] | None = None


UDACITY = Preset(
    "Udacity",
    "Udacity units (-1..1)",
    crop_shares=(60 / 160, 25 / 160),
    nominal_row_s=1 / 15,
    limits={"steering": (-1, 1), "throttle": (-1, 1), "brake": (0, 1), "speed": (0, 500)},
    speed_unit="mph",
    side_correction=0.2,
    size_px=(320, 160),
)
# A joystick's scale or a receiver's trim can take a Donkeycar's steering past 1.
DONKEYCAR = Preset("Donkeycar", "Donkeycar units (-1..1)", (40 / 120, 0), limits={"steering": (-2, 2)})
SULLY_CHEN = Preset(
    "Sully Chen",
    "steering-wheel degrees",
    (106 / 256, 0),
    limits={"steering": (-1080, 1080)},
    size_px=(455, 256),
)
AIRSIM = Preset("AirSim", "AirSim units (-1..1)", speed_unit="mps")
NO_PRESET = Preset("unnamed", UNKNOWN_UNIT)

PRESETS = {
    "udacity": UDACITY,
    "donkeycar": DONKEYCAR,
    "sully_chen": SULLY_CHEN,
    "airsim": AIRSIM,
    "none": NO_PRESET,
}
