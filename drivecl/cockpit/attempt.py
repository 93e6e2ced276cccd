"""One road as a person drives it: every step recorded and labelled, with erasing and its undoing."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from drivecl.driving.recorder import MODEL_WAS_STEERING, Recorder
from drivecl.metrics.judge import Event
from drivecl.sim.environment import Drive
from drivecl.world.course import DrivePlan
from drivecl.world.vehicle import STEPS_PER_S, Pose

ERASED = "erased"

# Labels are redone twice a second, so that a killed recording has its final ones. They reach 6 s back.
_RELABEL_EVERY_STEPS, RELABEL_BACK_STEPS = STEPS_PER_S // 2, 6 * STEPS_PER_S


class Moment(NamedTuple):
    """All that is needed to put the car back."""

    plan: DrivePlan | None
    pose: Pose
    station_m: float
    offset_m: float
    steering: float
    human: bool
    event: Event | None = None  # what the judge says of this pose
    resumed: bool = False  # the car was put here, past a hazard


@dataclass
class _Step:
    before: Moment
    after: Moment
    views: dict[int, Pose]  # by position in the session
    labelled: bool


class _Erasure(NamedTuple):
    steps: list[_Step]
    left_at: Moment


class Attempt:
    goes_back = False  # erasing puts the car back
    _labels_later = False

    def __init__(self, recorder: Recorder, drive: Drive, human: bool) -> None:
        self.drive, self._recorder = drive, recorder
        self.now = self._moment(drive.start_steering, human)
        self._steps: list[_Step] = []
        self._erasures: list[_Erasure] = []
        self._rewound = 0  # the number of erasures since the car last moved
        self._restored: list[_Step] = []  # brought back after the car had driven on
        self._new_drive = True

    @property
    def kept_steps(self) -> int:
        return len(self._steps) + len(self._restored)

    @property
    def corrected(self) -> bool:
        return any(step.after.human for step in self._steps + self._restored)

    @property
    def events(self) -> Counter[str]:
        """Count the events that began while the person steered, and none that the model caused."""
        return Counter(
            str(step.after.event)
            for step in self._steps + self._restored
            if step.after.human and step.after.event and step.after.event != step.before.event
        )

    def before_step(self, steering: float, human: bool) -> None:
        if self._new_drive:
            self._recorder.begin(self.drive)
        self._new_drive, self._rewound = False, 0
        views = self._recorder.add(
            "human" if human else "model",
            steering,
            self._label(steering) if human else None,
            labelled_later=self._labels_later,
        )
        self._under_way = steering, human, views

    def after_step(self, event: Event | None) -> None:
        before, (steering, human, views) = self.now, self._under_way
        self.now = self._moment(steering, human)._replace(event=event)
        self._steps.append(_Step(before, self.now, views, labelled=human))
        if len(self._steps) % _RELABEL_EVERY_STEPS == 0:
            self._relabel()

    def resume_past_hazard(self) -> bool:
        if not self.drive.resume_past_hazard():
            return False
        self.now = self._moment(self.drive.start_steering, self.now.human)._replace(resumed=True)
        self._new_drive = True
        return True

    def start_again(self, drive: Drive, human: bool) -> None:
        """On a new drive of the same road. What has been recorded stays."""
        self.drive, self._new_drive, self._rewound = drive, True, 0
        self.now = self._moment(drive.start_steering, human)

    def change_weather(self) -> None:
        """To the next one, where there are several."""

    def erase(self, steps: int) -> int:
        """Mark the last steps as erased, and put the car back if it can be. Returns how many there were."""
        self._relabel()
        gone = self._steps[-steps:]
        if gone:
            del self._steps[-steps:]
            self._mark(gone, erased=True)
            self._erasures.append(_Erasure(gone, self.now))
            self._rewound += 1
            self._go_to(gone[0].before)
            self._relabel()
        return len(gone)

    def undo(self) -> int:
        """Bring back the last erasure, and the car with it unless it has driven on."""
        if not self._erasures:
            return 0
        steps, left_at = self._erasures.pop()
        self._mark(steps, erased=False)
        if self._rewound:
            self._rewound -= 1
            self._steps += steps
            self._go_to(left_at)
            self._relabel(len(steps) + RELABEL_BACK_STEPS)
        else:
            self._restored += steps
        return len(steps)

    def finish(self) -> None:
        self._relabel()
        writer = self._recorder.writer
        writer.events += self.events
        writer.skipped += Counter(
            {
                MODEL_WAS_STEERING: sum(not step.labelled for step in self._steps + self._restored),
                ERASED: sum(len(erasure.steps) for erasure in self._erasures),
            }
        )

    def _label(self, steering: float) -> Callable[[Pose], float]:
        return lambda _: steering

    def _moment(self, steering: float, human: bool) -> Moment:
        drive = self.drive
        return Moment(drive.episode.plan, drive.pose, drive.station_m, drive.offset_m, steering, human)

    def _go_to(self, moment: Moment) -> None:
        """The car stays where it is, so the recording goes on after a gap."""
        self._new_drive = True

    def _mark(self, steps: list[_Step], erased: bool) -> None:
        self._recorder.writer.set_erased([position for step in steps for position in step.views], erased)

    def _relabel(self, count: int = RELABEL_BACK_STEPS) -> None:
        """Redo the labels of the last steps, where they follow from what came after them."""
