"""What a session says about itself, its drives and its frames."""

import math
import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, NamedTuple

from pydantic import model_validator

from drivecl.world.course import DrivePlan
from drivecl.world.vehicle import Pose


def new_uid() -> str:
    return uuid.uuid4().hex


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Kind(StrEnum):
    RECORDING = "recording"
    IMPORT = "import"
    CORRECTION = "correction"
    COPIES = "copies"
    MEMORY = "memory"


class Split(StrEnum):
    TRAIN = "train"
    GAP = "gap"
    HELD_OUT = "held_out"


_SPLIT_PERIOD_S = 19.0
_HELD_OUT_S = (3.0, 5.0)
GAP_S = 0.5

_ENOUGH_COLUMNS_PX, _ENOUGH_ROWS_PX = 320, 66
_MAX_WORKING_SIDE_PX = 1024


def split_at(session_time_s: float) -> Split:
    """Hold out one block per period, with gaps, since neighbouring frames are near-duplicates."""
    phase_s, (start_s, end_s) = session_time_s % _SPLIT_PERIOD_S, _HELD_OUT_S
    if start_s <= phase_s < end_s:
        return Split.HELD_OUT
    return Split.GAP if start_s - GAP_S <= phase_s < end_s + GAP_S else Split.TRAIN


@dataclass(frozen=True)
class Rig:
    """The camera and the steering scale. A model and all its sessions share one."""

    camera: str
    width_px: int
    height_px: int
    crop_top_px: int
    crop_bottom_px: int
    steering_unit: str
    degrees_per_unit: float | None  # at the road wheel; None where the source is uncalibrated
    known_geometry: bool = False  # it is the simulators' level camera, so a frame can be redrawn from aside

    @model_validator(mode="before")
    @classmethod
    def _with_geometry(cls, stored: Any) -> Any:
        """Formats 1 and 2 did not note it. There, only the simulators' rigs were calibrated."""
        if isinstance(stored, dict):
            return {"known_geometry": stored.get("degrees_per_unit") is not None, **stored}
        return stored

    @property
    def working_size_px(self) -> tuple[int, int]:
        """The width and height at which frames are decoded: a large picture is shrunk by a whole factor.

        A network sees far fewer pixels than that, and a batch of 4K frames would take gigabytes.
        """
        kept_px = self.height_px - self.crop_top_px - self.crop_bottom_px
        factor = max(
            min(self.width_px // _ENOUGH_COLUMNS_PX, kept_px // _ENOUGH_ROWS_PX),
            math.ceil(max(self.width_px, self.height_px) / _MAX_WORKING_SIDE_PX),
        )
        return math.ceil(self.width_px / factor), math.ceil(self.height_px / factor)

    def __str__(self) -> str:
        picture, crop = f"{self.width_px}x{self.height_px}", (self.crop_top_px, self.crop_bottom_px)
        if any(crop):
            picture += " less {} rows at the top and {} at the bottom".format(*crop)
        return f"{self.camera} camera, {picture}, steering in {self.steering_unit}"


@dataclass(frozen=True)
class LoggedSteering:
    """A session's steering is about zero, with right positive. Its log held `centre + sign * steering`."""

    centre: float = 0.0
    sign: int = 1


@dataclass(frozen=True)
class SessionInfo:
    kind: Kind
    rig: Rig
    hz: float | None
    config: dict[str, Any]
    skipped: dict[str, int] = field(default_factory=dict)
    finished: bool = False
    uid: str = field(default_factory=new_uid)
    created: str = field(default_factory=now)
    events: dict[str, int] = field(default_factory=dict)  # undesirable ones, in a person's own driving

    @property
    def has_exact_labels(self) -> bool:
        """A scripted expert's labels answer each frame as it is. A person's come late, and in taps."""
        return self.config.get("driver") == "expert"

    @property
    def logged_as(self) -> LoggedSteering:
        given = self.config.get("steering", {})
        return LoggedSteering(given.get("centre") or 0.0, -1 if given.get("positive") == "left" else 1)


@dataclass(frozen=True)
class DriveInfo:
    origin: str  # the uid of the session that first recorded it; copies and memories keep it
    weather: str | None
    simulator: str | None = None
    plan: DrivePlan | None = None
    generated: bool = False
    episode: str | None = None  # its id, where it has no plan to tell that
    log: str | None = None  # the tub or table that it was imported from


class Frame(NamedTuple):
    drive: int
    time_s: float  # since the drive began
    label: float | None
    split: str = Split.TRAIN
    view: str = "centre"
    source: int | None = None  # a side view's centre frame, or a generated frame's original in its origin
    applied: float | None = None
    driver: str | None = None
    speed_mps: float | None = None
    x_m: float | None = None
    y_m: float | None = None
    heading_rad: float | None = None
    erased: bool = False
    throttle: float | None = None  # on its source's own scale
    unscaled_speed: float | None = None  # in place of speed_mps, where the source names no unit
    record: int | None = None  # its number in the log that it was imported from

    @property
    def pose(self) -> Pose | None:
        """The camera's pose, which for a side view is beside the car's."""
        if self.x_m is None or self.y_m is None or self.heading_rad is None:
            return None
        return Pose(self.x_m, self.y_m, self.heading_rad)
