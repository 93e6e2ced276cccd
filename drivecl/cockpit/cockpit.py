"""A person drives a road at the window, alone or as a model's safety driver."""

import math
from collections import Counter
from collections.abc import Sequence

from drivecl.arrays import Pixels
from drivecl.cockpit.attempt import Attempt
from drivecl.cockpit.controls import Command, Wheel
from drivecl.cockpit.course_attempt import CourseAttempt
from drivecl.cockpit.dashboard import Banner, Dashboard
from drivecl.cockpit.settings import HumanSettings
from drivecl.cockpit.window import Window
from drivecl.driving.recorder import Recorder
from drivecl.driving.rollout import Controller, roll_out
from drivecl.errors import InputError
from drivecl.metrics.judge import Event
from drivecl.policies.policy import STEERING, Policy
from drivecl.sim.course_drive import CourseDrive
from drivecl.sim.environment import Drive
from drivecl.world.episode import Episode

_ERASE_S = 5
_CRASHES = (Event.PROP, Event.OFF_ROAD, Event.FAILED)
_WHAT_HAPPENED = {**{event: event.plain for event in Event}, Event.OUT_OF_LANE: "left the lane"}


class Cockpit(Controller):
    """It drives one road after another, until the person quits."""

    def __init__(self, window: Window, recorder: Recorder, settings: HumanSettings, labels: str) -> None:
        self.quit = False
        self._window, self._recorder, self._settings = window, recorder, settings
        self._environment = recorder.environment
        self._lead_s = settings.lead_s if (settings.labels or labels) == "path" else None
        self._resuming = (
            "Space starts the road again." if self._environment.runs_in_real_time else "Space drives on."
        )
        self._earlier_steps = 0
        self._paused: Banner | None = None

    def drive(self, episode: Episode, title: str, briefing: str, policy: Policy | None = None) -> bool:
        """Returns whether any of the person's own steering was kept."""
        self._title, self._policy, self._done = title, policy, False
        self._attempt = self._attempt_at(self._environment.start(0, episode))
        self._stop(Banner(briefing, "Space starts."))
        try:
            while not (self.quit or self._done):
                roll_out([self._attempt.drive], self)
        finally:
            self._attempt.finish()
        self._earlier_steps += self._attempt.kept_steps
        return self._attempt.corrected

    def is_driving(self, drive: Drive) -> bool:
        return drive is self._attempt.drive and not (self.quit or self._done)

    def steer(self, drives: Sequence[Drive]) -> list[float | None]:
        frames = self._environment.look([drives[0].view()])
        model_steering = float(self._policy.controls(frames)[STEERING][0]) if self._policy else None
        given = self._window.exchange(self._dashboard(frames[0], model_steering))
        was_paused = self._paused
        for command in given.commands:
            self._obey(command)
        if was_paused or self._paused or self.quit:
            self._recorder.writer.commit()
            return [None]
        steering = self._wheel.turn(given, model_steering)
        self._attempt.before_step(steering, self._wheel.human)
        return [steering]

    def after_step(self, drive: Drive, event: Event | None) -> None:
        self._attempt.after_step(event)
        if event in _CRASHES or drive.finished:
            self._stop(Banner("Paused"))

    def _attempt_at(self, drive: Drive) -> Attempt:
        if isinstance(drive, CourseDrive):
            return CourseAttempt(self._recorder, drive, self._policy is None, self._lead_s)
        if self._settings.labels == "path":
            raise InputError("human.labels=path needs drivecl's own roads, in sim=builtin or sim=unity.")
        return Attempt(self._recorder, drive, self._policy is None)

    def _start_again(self) -> None:
        attempt = self._attempt
        attempt.start_again(self._environment.start(0, attempt.drive.episode), self._policy is None)
        self._wheel = Wheel(self._settings, self._environment, attempt.now.steering, attempt.now.human)

    def _obey(self, command: Command) -> None:
        attempt, hz = self._attempt, self._environment.hz
        match command:
            case Command.QUIT:
                self.quit = True
            case Command.PAUSE if self._paused:
                self._go_on()
            case Command.PAUSE:
                self._paused = Banner("Paused", self._resuming)
            case Command.HAND_BACK if self._policy:
                self._wheel.hand_back()
            case Command.WEATHER:
                attempt.change_weather()
            case Command.ERASE | Command.REDO:
                steps = attempt.erase(
                    math.ceil(_ERASE_S * hz) if command == Command.ERASE else attempt.kept_steps
                )
                if command == Command.REDO and not attempt.goes_back:
                    self._start_again()
                if steps:
                    self._stop(Banner(f"Erased {steps / hz:.1f} s", f"{self._resuming} U undoes it."))
            case Command.UNDO:
                if steps := attempt.undo():
                    self._stop(Banner(f"Brought back {steps / hz:.1f} s", self._resuming))

    def _stop(self, banner: Banner) -> None:
        """Pause where the car now is. After a crash or at the road's end, their own banner is shown."""
        attempt = self._attempt
        self._wheel = Wheel(self._settings, self._environment, attempt.now.steering, attempt.now.human)
        self._paused = banner
        if attempt.now.event and attempt.now.event in _CRASHES:
            who = "You" if attempt.now.human else "The model"
            back = "goes back" if attempt.goes_back else "erases"
            advice = f"R redoes the road. Backspace {back} 5 s. Space keeps it and goes on."
            headline = f"{who} {_WHAT_HAPPENED[attempt.now.event]}"
            # A car that cannot go back stays where it crashed, so the banner also says what was erased.
            self._paused = Banner(
                headline if attempt.goes_back or not banner.advice else banner.headline, advice, alert=True
            )
        elif attempt.drive.finished:
            self._paused = _at_the_end(attempt.events, attempt.corrected)

    def _go_on(self) -> None:
        attempt = self._attempt
        if attempt.now.event in _CRASHES and not attempt.drive.finished:
            self._done = not attempt.resume_past_hazard()
            self._stop(Banner("Back in the lane", "Space drives on."))
        else:
            if self._environment.runs_in_real_time and not attempt.drive.finished:
                self._start_again()  # the car has not waited
            self._paused, self._done = None, attempt.drive.finished

    def _dashboard(self, frame: Pixels, model_steering: float | None) -> Dashboard:
        attempt, wheel = self._attempt, self._wheel
        banner = self._paused
        if not banner and attempt.now.event:
            advice = "Backspace erases the last 5 s." if wheel.human else "Steer to take over."
            banner = Banner("Out of the lane", advice, alert=True)
        minutes, seconds = divmod(int((self._earlier_steps + attempt.kept_steps) / self._environment.hz), 60)
        state = "Paused" if self._paused else "Recording"
        keys = {"Arrows or drag": "take over" if not wheel.human else "steer"}
        keys |= {"Enter": "hand back"} if self._policy else {}
        keys |= {
            "Space": "pause",
            "Backspace": "erase 5 s",
            "U": "undo",
            "R": "redo",
            **({"C": "weather"} if attempt.now.plan else {}),
            "Esc": "finish",
        }
        return Dashboard(
            self._environment,
            attempt.drive,
            frame,
            self._title,
            f"{state} {minutes}:{seconds:02}",
            recording=not self._paused,
            human=wheel.human,
            steering=wheel.steering,
            model_steering=model_steering,
            reach_deg=wheel.reach_deg,
            keys=keys,
            banner=banner,
        )


def _at_the_end(events: Counter[str], corrected: bool) -> Banner:
    if events:
        happened = " and ".join(_WHAT_HAPPENED[Event(event)] for event in events)
        return Banner(
            f"You {happened}", "A model would learn that. R redoes the road. Space keeps it.", alert=True
        )
    headline = "A clean drive" if corrected else "The model drove it alone"
    return Banner(headline, "Space goes on. R redoes the road.")
