"""The experiments' protocols, which default to the papers' own, and what is tuned. No torch here."""

from dataclasses import dataclass
from typing import NamedTuple

from drivecl.errors import InputError, require_choice, require_range

MAX_UPDATES = 10_000_000
MAX_IMAGES = 1_000_000


class Knobs(NamedTuple):
    """What is tuned. `strength` is a penalty's weight, GEM's margin, or the images replayed per batch."""

    learning_rate: float
    strength: float = 0


@dataclass
class SessionsProtocol:
    updates: int  # per session
    batch_size: int  # of the new session's examples

    def __post_init__(self) -> None:
        require_range("protocol.updates", self.updates, 1, MAX_UPDATES)
        require_range("protocol.batch_size", self.batch_size, 1, 4096)


@dataclass
class PermutedProtocol(SessionsProtocol):
    updates: int = 300
    batch_size: int = 10
    sessions: int = 7
    examples: int = 1000  # per session
    budget: int = 100  # per session

    def __post_init__(self) -> None:
        super().__post_init__()
        require_range("protocol.sessions", self.sessions, 2, 100)
        require_range("protocol.examples", self.examples, 1, 60_000)
        require_range("protocol.budget", self.budget, 1, self.examples)


@dataclass
class LongSessionsProtocol(PermutedProtocol):
    updates: int = 1000
    sessions: int = 3


@dataclass
class DigitsProtocol(SessionsProtocol):
    updates: int = 1000
    batch_size: int = 32
    generator_updates: int = 3000
    generator_width: int = 64  # it decides the generator's bytes, and so the subsets' budget

    def __post_init__(self) -> None:
        super().__post_init__()
        require_range("protocol.generator_updates", self.generator_updates, 1, MAX_UPDATES)
        require_range("protocol.generator_width", self.generator_width, 1, 4096)


@dataclass
class SignsProtocol(SessionsProtocol):
    updates: int = 150
    batch_size: int = 32
    first_updates: int = 2400  # of 64 images, on the first 40 classes
    budget: int = 200

    def __post_init__(self) -> None:
        super().__post_init__()
        require_range("protocol.first_updates", self.first_updates, 1, MAX_UPDATES)
        require_range("protocol.budget", self.budget, 1, MAX_IMAGES)


@dataclass
class StreamProtocol:
    stream: str = "gtsrb"
    backbone: str = "resnet50d"
    pretrained: bool = True
    image_px: int = 64
    images: int = 22_249  # of GTSRB. CLAD-C has as many, and is always whole.
    scored_per_class: int | None = None  # None: every image
    batch_size: int = 10
    replayed: int = 5
    admitted: int = 5
    admission: str = "most_uncertain"
    capacity: int = 1000
    swept_to: int = 500
    sweep_every: int = 1000  # updates
    passes: int = 12  # of a Monte-Carlo sweep

    def __post_init__(self) -> None:
        require_choice("protocol.stream", self.stream, ("gtsrb", "clad"))
        require_choice("protocol.admission", self.admission, ("most_uncertain", "least_uncertain"))
        require_range("protocol.image_px", self.image_px, 16, 1024)
        require_range("protocol.batch_size", self.batch_size, 2, 4096)
        require_range("protocol.passes", self.passes, 1, 1000)
        for name in (
            "images",
            "scored_per_class",
            "replayed",
            "admitted",
            "capacity",
            "swept_to",
            "sweep_every",
        ):
            if (count := getattr(self, name)) is not None:
                require_range(f"protocol.{name}", count, 1, MAX_IMAGES)
        if self.swept_to >= self.capacity:
            raise InputError(
                "protocol.swept_to must be less than protocol.capacity, or a sweep frees nothing."
            )

    @property
    def may_mirror(self) -> bool:
        return self.stream == "clad"
