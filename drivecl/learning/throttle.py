"""Say so when a retraining has changed the throttle where it was meant to stay."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from drivecl.learning.frames import FrameSet
from drivecl.metrics.scores import rms
from drivecl.metrics.throttle import LEVEL_MARGIN
from drivecl.policies.network import Network
from drivecl.policies.policy import THROTTLE
from drivecl.store.session import Session

_MOST_FRAMES = 300
_FRAME_MARGIN = 0.2  # of the usual throttle, for the RMS of the change from frame to frame


def throttle_warnings(
    old: Network, new: Network, frames: FrameSet, sessions: Sequence[Session]
) -> Iterator[str]:
    if THROTTLE not in old.control_names:
        return
    numbers = np.flatnonzero(frames.of(sessions))
    numbers = numbers[:: math.ceil(len(numbers) / _MOST_FRAMES)]
    before, after = (frames.controls_of(one, numbers)[THROTTLE] for one in (old, new))
    change, usual = after - before, rms(before)
    if abs(change.mean()) > LEVEL_MARGIN * usual or rms(change) > _FRAME_MARGIN * usual:
        names = ", ".join(one.name for one in sessions)
        yield (
            f"The throttle has changed by {rms(change):.3f} (RMS) on {names}: "
            f"its mean went from {before.mean():.3f} to {after.mean():.3f}. Drive the first lap with care."
        )
