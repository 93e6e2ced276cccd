"""The settings of `import`."""

from dataclasses import dataclass, field

from drivecl.errors import InputError, require_range

MAX_IMAGE_SIDE_PX = 4096


@dataclass
class CropSettings:
    """The rows that a model does not see. None: what is usual for the format."""

    top_px: int | None = None
    bottom_px: int | None = None

    def __post_init__(self) -> None:
        require_range("crop.top_px", self.top_px or 0, 0, MAX_IMAGE_SIDE_PX)
        require_range("crop.bottom_px", self.bottom_px or 0, 0, MAX_IMAGE_SIDE_PX)


@dataclass
class ImportConfig:
    weather: str | None = None  # any word; `augment` translates between differently tagged sessions
    side_correction: float = 0.2  # added to the left camera's label and taken from the right's
    correction: bool = False  # a short recording of one place, of which nothing is held out
    camera: str | None = None  # any word, to keep two cars apart; None: the format's name
    crop: CropSettings = field(default_factory=CropSettings)
    accept_lost_deletions: bool = False  # import a tub whose manifest no longer says what was deleted

    def __post_init__(self) -> None:
        require_range("side_correction", self.side_correction, 0, 1)
        for name, word in (("weather", self.weather), ("camera", self.camera)):
            if word is not None:
                require_range(f"The length of {name}", len(word), 1, 60)
                if not word.isprintable():
                    raise InputError(f"{name} must be one line of plain text, not {word!r}.")
