"""Keep the last seconds of a drive for its clip, where its road cannot be drawn again."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from drivecl.arrays import Pixels
from drivecl.driving.rollout import Controller, roll_out
from drivecl.metrics.scores import Film, Outcome
from drivecl.sim.environment import Drive, Environment
from drivecl.sim.probes import shrunk
from drivecl.store.images import encode

_FILM_S = 4.0
_MOST_FRAMES_PER_S = 15
_SIDE_PX = 400


class FilmCamera:
    """Frames are encoded only when the film is taken, so a drive that passes pays almost nothing."""

    def __init__(self, hz: float) -> None:
        self._every = max(1, round(hz / _MOST_FRAMES_PER_S))
        self._frames_per_s = hz / self._every
        self._frames: deque[Pixels] = deque(maxlen=max(2, round(_FILM_S * self._frames_per_s)))

    def add(self, step: int, frame: Pixels) -> None:
        if step % self._every == 0:
            self._frames.append(shrunk(frame, _SIDE_PX))

    def film(self) -> Film:
        return Film([encode(frame) for frame in self._frames], self._frames_per_s)


def filmed_again(environment: Environment, drive: Outcome, last_step: int) -> Outcome:
    """Replay a drive's steering up to a step, in an environment that repeats its seeds."""
    replay = _FilmedReplay(environment, (drive.steering_deg[: last_step + 1] / environment.lock_deg).tolist())
    roll_out([environment.start(0, drive.episode)], replay)
    return replace(drive, film=replay.camera.film())


class _FilmedReplay(Controller):
    def __init__(self, environment: Environment, steering: Sequence[float]) -> None:
        self._environment, self._steering, self._steps = environment, steering, 0
        self.camera = FilmCamera(environment.hz)

    def is_driving(self, drive: Drive) -> bool:
        return self._steps < len(self._steering) and not drive.finished

    def steer(self, drives: Sequence[Drive]) -> list[float]:
        self.camera.add(self._steps, self._environment.look([drives[0].view()])[0])
        self._steps += 1
        return [self._steering[self._steps - 1]]
