"""How a person's input becomes steering, and their driving becomes labels."""

from dataclasses import dataclass

from drivecl.errors import require_choice, require_range

WINDOW_PX = 1120


@dataclass
class HumanSettings:
    reach_deg: float | None = None  # at the road wheel, for full input; None: the environment's own
    ramp_s: float = 0.7  # for a held key to get there
    dead_zone: float = 0.08  # of a stick's or a wheel's travel
    labels: str | None = None  # None: steering in `record`, path in `capture`
    lead_s: float = 0.4  # how much earlier `labels=path` moves the driven path

    def __post_init__(self) -> None:
        require_range("human.reach_deg", 1 if self.reach_deg is None else self.reach_deg, 1, 90)
        require_range("human.ramp_s", self.ramp_s, 0.1, 5)
        require_range("human.dead_zone", self.dead_zone, 0, 0.9)
        require_range("human.lead_s", self.lead_s, 0, 2)
        if self.labels is not None:
            require_choice("human.labels", self.labels, ("steering", "path"))
