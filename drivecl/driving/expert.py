"""An environment's scripted expert, as a `Driver`."""

import math
from collections.abc import Sequence

from drivecl.driving.driver import Correction
from drivecl.driving.recorder import MODEL_WAS_STEERING, Recorder
from drivecl.driving.rollout import Controller, roll_out
from drivecl.errors import InputError
from drivecl.metrics.judge import Event
from drivecl.policies.policy import STEERING
from drivecl.runtime.progress import notice, track
from drivecl.sim.environment import Drive, Environment
from drivecl.world.episode import Episode

_NOISE_MEMORY_S = 0.5
_DEPARTURE_STEPS = 3  # one odd frame is no reason to grab the wheel


class Expert:
    repeats_itself = True

    def __init__(self, session_name: str, environment: Environment) -> None:
        if not environment.has_expert:
            raise InputError(f"sim={environment.name} has no expert to drive it.")
        self._session_name, self._environment = session_name, environment

    def record(self, recorder: Recorder, episodes: Sequence[Episode], noise_deg: float) -> None:
        for episode in track(episodes, f"recording {self._session_name}", len(episodes)):
            drive = self._environment.start(0, episode)
            recorder.begin(drive)
            roll_out([drive], _Demonstration(recorder, noise_deg))

    def correct(self, recorder: Recorder, correction: Correction) -> None:
        """The policy first drives unrecorded. An episode that needed a takeover is then replayed."""
        takeovers = self._takeovers(correction)
        passes = correction.pass_episodes(self._environment, [episode for episode, _ in takeovers])
        for episode, policy_steering in [*takeovers, *((episode, []) for episode in passes)]:
            drive = self._at_the_hazard(episode)
            recorder.begin(drive)
            roll_out([drive], _Replay(recorder, policy_steering))
            drive.note_takeover()
            roll_out([drive], _Demonstration(recorder, noise_deg=None))

    def close(self) -> None:
        pass

    def _takeovers(self, correction: Correction) -> list[tuple[Episode, list[float]]]:
        """Each episode with the policy's steering up to the takeover."""
        found, candidates = [], correction.candidates
        for episode in candidates:
            watch = _SafetyWatch(self._environment, correction)
            roll_out([self._at_the_hazard(episode)], watch)
            if watch.took_over:
                seconds = len(watch.applied) / self._environment.hz
                notice(f"  the expert took over on {episode.id} after {seconds:.1f} s")
                found.append((episode, watch.applied))
            if len(found) == correction.takeovers:
                return found
        if not found:
            raise InputError(
                f"The model drove {len(candidates)} {candidates[0].scenario} roads without a takeover: "
                "nothing to correct. Try another scenario, weather or lane, or a lower departure_deg."
            )
        notice(f"  only {len(found)} of {len(candidates)} roads needed a takeover")
        return found

    def _at_the_hazard(self, episode: Episode) -> Drive:
        drive = self._environment.start(0, episode)
        drive.keep_to_hazard()
        return drive


class _Demonstration(Controller):
    """Noise nudges the car off its path, so that the session shows recoveries too. Labels never have it."""

    def __init__(self, recorder: Recorder, noise_deg: float | None) -> None:
        environment, self._recorder, self._noise = recorder.environment, recorder, 0.0
        self._kept = math.exp(-1 / environment.hz / _NOISE_MEMORY_S)
        self._kick = None
        if noise_deg is not None:
            self._kick = noise_deg / (environment.rig.degrees_per_unit or 1) * math.sqrt(1 - self._kept**2)

    def steer(self, drives: Sequence[Drive]) -> list[float]:
        if self._kick is not None:
            self._noise = self._kept * self._noise + self._recorder.rng.normal(0, self._kick)
        applied = drives[0].expert_steering() + self._noise
        self._recorder.add("expert", applied, drives[0].expert_steering)
        return [applied]


class _SafetyWatch(Controller):
    """The policy drives, until it steers far from the expert or causes an event."""

    def __init__(self, environment: Environment, correction: Correction) -> None:
        self._environment, self._correction, self._departed_steps = environment, correction, 0
        self.applied: list[float] = []
        self.took_over = False

    def is_driving(self, drive: Drive) -> bool:
        return not (drive.finished or self.took_over)

    def steer(self, drives: Sequence[Drive]) -> list[float | None]:
        (drive,), policy = drives, self._correction.policy
        self._steering = float(policy.controls(self._environment.look([drive.view()]))[STEERING][0])
        away_deg = abs(self._steering - drive.expert_steering()) * (policy.rig.degrees_per_unit or 1)
        self._departed_steps = self._departed_steps + 1 if away_deg > self._correction.departure_deg else 0
        self.took_over = self._departed_steps == _DEPARTURE_STEPS
        return [None if self.took_over else self._steering]

    def after_step(self, drive: Drive, event: Event | None) -> None:
        if event:  # the expert takes over just before the step that caused it
            self.took_over = True
        else:
            self.applied.append(self._steering)


class _Replay(Controller):
    def __init__(self, recorder: Recorder, steering: Sequence[float]) -> None:
        self._recorder, self._left = recorder, list(reversed(steering))

    def is_driving(self, drive: Drive) -> bool:
        return bool(self._left)

    def steer(self, drives: Sequence[Drive]) -> list[float]:
        self._recorder.add("model", self._left[-1], label=None)
        self._recorder.writer.skipped[MODEL_WAS_STEERING] += 1
        return [self._left.pop()]
