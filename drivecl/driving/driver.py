"""The driver seam: who records a session, or takes over from a policy."""

from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple, Protocol

from drivecl.driving.recorder import Recorder
from drivecl.policies.policy import Policy
from drivecl.sim.environment import Environment
from drivecl.world.episode import Episode


class Correction(NamedTuple):
    """What `capture` asks of a driver."""

    policy: Policy
    candidates: Sequence[Episode]  # to try in turn, until enough of them have had a takeover
    takeovers: int
    passes: int  # with no policy, to show where the correction does not apply
    departure_deg: float  # a scripted driver takes over when the policy steers this far from its own

    def pass_episodes(self, environment: Environment, corrected: Sequence[Episode]) -> list[Episode]:
        numbers = range(len(self.candidates), len(self.candidates) + self.passes)
        found = (environment.counterpart(one, number) for number, one in zip(numbers, cycle(corrected)))
        return list(filter(None, found))


class Driver(Protocol):
    """Only its own steering becomes labels. A policy's is stored, but never learned from."""

    is_scripted: bool  # if so, a rerun can finish an unfinished session

    def record(self, recorder: Recorder, episodes: Sequence[Episode], noise_deg: float) -> None: ...

    def correct(self, recorder: Recorder, correction: Correction) -> None: ...

    def close(self) -> None: ...
