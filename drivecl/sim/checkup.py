"""`check`: try an environment without a model, and say what works and what to set."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np

from drivecl.arrays import Pixels
from drivecl.metrics.smoothness import MIN_HZ
from drivecl.sim import probes
from drivecl.sim.environment import Environment
from drivecl.sim.kinds import new_environment
from drivecl.sim.likeness import MOST_FRAME_ERROR, MOST_POSE_ERROR_M, likeness
from drivecl.sim.settings import SimSettings, UnsetError

_EXPERT_DRIVES = 3
_HELD_S = 20.0
_RATE_SPREAD = 0.2  # between a stated rate and a measured one
_LEAST_CHANGE = 0.01  # of 255, from one frame to the next


class Status(StrEnum):
    FINE = "fine"
    NOTE = "note"  # it works, with a limit
    PROBLEM = "problem"  # results would be wrong, or there would be none


@dataclass(frozen=True)
class Finding:
    topic: str
    status: Status
    sentence: str
    setting: str | None = None  # as key=value, if that is the remedy
    scenario: str | None = None  # None: all of them


@dataclass
class Checkup:
    simulator: str
    has_expert: bool
    has_settings_to_search: bool
    findings: list[Finding] = field(default_factory=list)
    pictures: dict[str, list[Pixels]] = field(default_factory=dict)  # rows for a contact sheet, by title


def examine(settings: SimSettings, seconds: float) -> Checkup:
    """`seconds` is shared out among the drives that could go on for long."""
    try:
        with closing(new_environment(settings)) as environment:
            checkup = Checkup(settings.name, environment.has_expert, environment.has_settings_to_search)
            for title in (titles := probes.titles(environment)):
                trial = _Trial(environment, title, seconds / len(titles), checkup.pictures)
                checkup.findings += [replace(one, scenario=title) for one in trial.findings()]
    except UnsetError as unset:
        checkup = examine(replace(settings, **{unset.setting: unset.guess}), seconds)
        sentence, typed = f"{unset} The rest was tried with that.", str(unset.guess).replace(" ", "")
        checkup.findings.insert(
            0, Finding(unset.setting, Status.PROBLEM, sentence, f"sim.{unset.setting}={typed}")
        )
    return checkup


class _Trial:
    """One scenario's checks."""

    def __init__(
        self, environment: Environment, title: str, seconds: float, pictures: dict[str, list[Pixels]]
    ) -> None:
        self._environment, self._title, self._seconds, self._pictures = environment, title, seconds, pictures
        self._episodes = probes.dev_episodes(environment, title, _EXPERT_DRIVES)

    def findings(self) -> Iterator[Finding]:
        environment, drives = self._environment, list[probes.Trace]()
        for episode in self._episodes:
            drives.append(probes.traced(environment, episode, seconds=self._seconds / 3 / _EXPERT_DRIVES))
        self._pictures[self._title] = [
            drives[0].frames[round(at)] for at in np.linspace(0, len(drives[0].steering), 5)
        ]
        repeats = probes.probed_to_repeat(environment, self._title, seconds=self._seconds / 12)
        # One that repeats a drive in spite of a wait has waited too.
        by_the_clock = not repeats and probes.moves_on_while_waiting(environment, self._episodes[0])
        yield self._of_pictures(drives)
        yield self._of_rate(drives, by_the_clock)
        yield self._of_steering(drives)
        yield self._of_seeds(drives, repeats)
        yield self._of_expert(drives)
        yield self._of_endings(drives)
        if reference := environment.reference():
            with closing(reference):
                yield from self._of_likeness(reference)

    def _of_pictures(self, drives: list[probes.Trace]) -> Finding:
        rig, frames = self._environment.rig, [frame for drive in drives for frame in drive.frames]
        size = f"{rig.width_px}x{rig.height_px}"
        if not any(np.ptp(frame, axis=(0, 1)).any() for frame in frames):
            return Finding("pictures", Status.PROBLEM, f"Its {size} pictures are all of one colour.")
        changes = [change for drive in drives for change in probes.changes(drive.frames)]
        if np.mean(changes) < _LEAST_CHANGE:
            sentence = f"Its {size} pictures hardly change. A car that stands still would pass every drive."
            return Finding("pictures", Status.PROBLEM, sentence)
        if (frozen := np.mean(np.equal(changes, 0))) > 1 / 3:
            return Finding(
                "pictures", Status.NOTE, f"{size}, but {frozen:.0%} of them repeat the one before."
            )
        return Finding("pictures", Status.FINE, f"{size}, and they change as the car moves.")

    def _of_rate(self, drives: list[probes.Trace], by_the_clock: bool) -> Finding:
        environment, hz = self._environment, self._environment.hz
        measured = float(np.median([drive.steps_per_s for drive in drives]))
        if by_the_clock and not environment.runs_in_real_time:
            sentence = f"It moves on by the clock, stepped or not. It made {measured:.0f} steps a second."
            rate = f" sim.hz={min(measured, 60):.0f}" * (not environment.states_its_rate)
            return Finding("rate", Status.PROBLEM, sentence, f"sim.real_time=true{rate}")
        if environment.runs_in_real_time:
            sentence = f"It runs in real time, and made {measured:.1f} steps a second of {hz:g}."
            if measured < (1 - _RATE_SPREAD) * hz:
                return Finding("rate", Status.PROBLEM, sentence, f"sim.hz={measured:.2g}")
            return Finding("rate", Status.FINE, sentence)
        sentence = f"It waits for each step, and made {measured:.0f} a second here."
        if not environment.states_its_rate:
            return Finding(
                "rate", Status.NOTE, f"{sentence} It does not say how many make a second: give sim.hz."
            )
        if hz < MIN_HZ:
            return Finding(
                "rate", Status.NOTE, f"{sentence} At its {hz:g} Hz there is no p_sm, which needs {MIN_HZ}."
            )
        return Finding("rate", Status.FINE, f"{sentence} {hz:g} of them make a second of driving.")

    def _of_steering(self, drives: list[probes.Trace]) -> Finding:
        side = probes.turning_side(
            self._environment, self._episodes[:2], min(len(one.steering) for one in drives)
        )
        if side > 0:
            return Finding("steering", Status.FINE, "Steering right turns the view to the right.")
        if side == 0:
            return Finding(
                "steering", Status.NOTE, "The pictures do not show which way the steering turns the car."
            )
        settings = self._environment.settings
        other = "left" if settings.steering_positive == "right" else "right"
        setting = f"sim.steering_positive={other}" if settings.env else None
        return Finding("steering", Status.PROBLEM, "Steering right turns the view to the left.", setting)

    def _of_seeds(self, drives: list[probes.Trace], repeats: bool) -> Finding:
        if not repeats:
            status = Status.PROBLEM if self._environment.repeats_exactly else Status.NOTE
            return Finding(
                "seeds", status, "A seed does not give the same drive twice, so drives cannot be paired."
            )
        steps = min(len(drive.frames) for drive in drives)
        first, *others = (drive._replace(frames=drive.frames[:steps], event=None) for drive in drives)
        if all(probes.is_same_drive(first, other) for other in others):
            sentence = f"{len(drives)} seeds gave one drive. If all do, a model is tested where it learned."
            return Finding("seeds", Status.NOTE, sentence)
        return Finding("seeds", Status.FINE, "A seed gives the same drive twice, and another seed another.")

    def _of_expert(self, drives: list[probes.Trace]) -> Finding:
        environment = self._environment
        if not environment.has_expert:
            sentence = f'It has none: there is no info["{environment.settings.expert}"]. A person can drive.'
            return Finding("expert", Status.NOTE, sentence)
        failed, driven_s = (
            sum(bool(one.event) for one in drives),
            sum(len(one.steering) for one in drives) / environment.hz,
        )
        sentence = f"It failed {failed} of {len(drives)} drives, in {driven_s:.0f} s of driving."
        if failed:
            sentence += " If those ended at their goal, name the key of info that says so as sim.success."
        return Finding(
            "expert",
            Status.PROBLEM if 2 * failed > len(drives) else Status.NOTE if failed else Status.FINE,
            sentence,
        )

    def _of_endings(self, drives: list[probes.Trace]) -> Finding:
        hz = self._environment.hz
        wild = [self._held_at(steering) for steering in (1.0, -0.3)]
        if not (failures_s := [len(one.steering) / hz for one in wild if one.event]):
            sentence = (
                "A drive does not fail with its steering held to one side, so a useless model might pass. "
                "Name the key of info that tells of a failure as sim.failure, or terminate such a drive."
            )
            return Finding("endings", Status.PROBLEM, sentence)
        sentence = f"With its steering held to one side, a drive fails after {failures_s[0]:.1f} s."
        if lengths_s := [len(one.steering) / hz for one in drives if one.finished and not one.event]:
            sentence += f" A good one finishes after about {np.median(lengths_s):.0f} s."
        return Finding("endings", Status.FINE, sentence)

    def _held_at(self, steering: float) -> probes.Trace:
        steps = _HELD_S * self._environment.hz
        return probes.traced(
            self._environment, self._episodes[0], lambda *_: steering, steps, self._seconds / 6
        )

    def _of_likeness(self, reference: Environment) -> Iterator[Finding]:
        found, name = likeness(self._environment, reference), f"sim={reference.name}"
        self._pictures |= {f"sim={self._environment.name}": found.frames, name: found.reference_frames}
        yield Finding(
            "poses",
            Status.FINE if found.pose_error_m <= MOST_POSE_ERROR_M else Status.PROBLEM,
            f"Under equal steering its car is at most {found.pose_error_m:.4f} m from that of {name}. "
            f"{MOST_POSE_ERROR_M} is allowed.",
        )
        weather, error = max(found.frame_errors.items(), key=lambda one: one[1])
        yield Finding(
            "frames",
            Status.FINE if error <= MOST_FRAME_ERROR else Status.PROBLEM,
            f"Its frames differ from those of {name} by at most {error:.1f} of 255, in {weather}. "
            f"{MOST_FRAME_ERROR} is allowed.",
        )
