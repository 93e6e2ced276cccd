"""The settings of `import`. None always means that the recording itself decides."""

from dataclasses import asdict, dataclass, field
from typing import Any

from drivecl.errors import InputError, require_choice, require_options, require_range
from drivecl.store.importing.presets import MPS_PER_SPEED_UNIT, PRESETS
from drivecl.store.importing.spans import spans

MAX_IMAGE_SIDE_PX = 4096
MAX_HZ = 1000
SECONDS_PER_TIME_UNIT = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
MOTIONS = ("reversing", "standing_still", "frozen_camera")
NO_COLUMN = "none"


def _require_plain_text(name: str, text: str | None, most_chars: int = 60) -> None:
    if text is not None:
        require_range(f"The length of {name}", len(text), 1, most_chars)
        if not text.isprintable():
            raise InputError(f"{name} must be one line of plain text, not {text!r}.")


@dataclass
class CropSettings:
    """The rows that a model does not see."""

    top_px: int | None = None
    bottom_px: int | None = None

    def __post_init__(self) -> None:
        require_range("crop.top_px", self.top_px or 0, 0, MAX_IMAGE_SIDE_PX)
        require_range("crop.bottom_px", self.bottom_px or 0, 0, MAX_IMAGE_SIDE_PX)


@dataclass
class ColumnSettings:
    """A column's name, its number from 1, or `none`. For a tub, a record's key."""

    image: str | None = None  # an image's path, or a frame's number
    steering: str | None = None
    time: str | None = None
    throttle: str | None = None
    speed: str | None = None

    def __post_init__(self) -> None:
        for role, name in asdict(self).items():
            _require_plain_text(f"columns.{role}", name, 200)


@dataclass
class SteeringSettings:
    """A session stores the logged steering less `centre`, with right positive."""

    unit: str | None = None  # any word; sessions mix only where it is the same
    centre: float | None = None  # what the log holds for straight ahead
    positive: str = "right"  # the way that the log's larger values turn

    def __post_init__(self) -> None:
        _require_plain_text("steering.unit", self.unit)
        require_range("steering.centre", self.centre or 0, -(10**7), 10**7)
        require_choice("steering.positive", self.positive, ("right", "left"))


@dataclass
class VideoSettings:
    file: str | None = None  # its name, where the table's own name does not tell
    first_frame: int | None = None  # the number that the table gives the video's first frame
    offset_s: float | None = None  # where in the video the table's first row lies

    def __post_init__(self) -> None:
        _require_plain_text("video.file", self.file, 255)
        require_range("video.first_frame", self.first_frame or 0, 0, 10**15)
        require_range("video.offset_s", self.offset_s or 0, -86_400, 86_400)


@dataclass
class ImportConfig:
    weather: str | None = None  # any word; `augment` translates between differently tagged sessions
    correction: bool = False  # a short recording of one place, of which nothing is held out
    camera: str | None = None  # any word, to keep two cars apart
    crop: CropSettings = field(default_factory=CropSettings)
    only: Any = field(default_factory=list)  # ranges of records or seconds
    cut: Any = field(default_factory=list)
    leave_out: Any = field(default_factory=lambda: list(MOTIONS))
    preset: str | None = None
    columns: ColumnSettings = field(default_factory=ColumnSettings)
    steering: SteeringSettings = field(default_factory=SteeringSettings)
    hz: float | None = None  # rows a second, in place of the log's own times
    time_unit: str | None = None
    speed_unit: str | None = None
    images: str | None = None  # their folder, from the table's
    video: VideoSettings = field(default_factory=VideoSettings)
    side_correction: float | None = None  # added to the left camera's label and taken from the right's
    accept_lost_deletions: bool = False  # import a tub whose manifest no longer says what was deleted

    def __post_init__(self) -> None:
        _require_plain_text("weather", self.weather)
        _require_plain_text("camera", self.camera)
        _require_plain_text("images", self.images, 255)
        spans("only", self.only)
        spans("cut", self.cut)
        nothing = self.leave_out in ([], "none")
        self.leave_out = [] if nothing else require_options("leave_out", self.leave_out, MOTIONS, "all")
        for name, choices in (
            ("preset", PRESETS),
            ("time_unit", SECONDS_PER_TIME_UNIT),
            ("speed_unit", MPS_PER_SPEED_UNIT),
        ):
            if (value := getattr(self, name)) is not None:
                require_choice(name, value, choices)
        if self.hz is not None:
            require_range("hz", self.hz, 0.01, MAX_HZ)
        require_range("side_correction", self.side_correction or 0, 0, 1000)


# Any text is a value of these, so the command line takes them as they were typed.
FREE_TEXT = (
    "weather",
    "camera",
    "images",
    "steering.unit",
    "video.file",
    *(f"columns.{role}" for role in asdict(ColumnSettings())),
)
