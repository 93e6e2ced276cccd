"""Leave out the frames that teach the wrong thing: reversing, standing still and a frozen camera.

The controls alone cannot tell. A car coasts at zero throttle, stands under a little, and on most model cars
negative throttle is also the brake. So the pictures have their say.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from enum import Enum, auto
from itertools import groupby, islice
from typing import TypeVar

import numpy as np

from drivecl.arrays import Pixels
from drivecl.store.importing.rows import Row, Shot

REVERSING, STANDING, FROZEN = "reversing", "standing still", "frozen camera"
REASONS = {"reversing": REVERSING, "standing_still": STANDING, "frozen_camera": FROZEN}  # by their settings

_PIECE_S = 0.5  # the frames of this long are judged together, and no shorter stillness counts
_MIN_PIECE_FRAMES = 3
_NOISE_LEVELS = 4  # of 255, in a thumbnail
_NOISY_PX = 7  # a hundredth of a thumbnail may change by more, as where someone walks far away
_IDLE_SHARE = 0.02  # of the usual throttle
_STOPPED_SHARE, _SLOW_SHARE = 0.01, 0.25  # of the usual speed
_NEGATED_SHARE = 0.97  # nobody reverses this much, so such a log writes forwards as negative

Item = TypeVar("Item")
_Judged = tuple[Shot, str | None]  # with the reason to leave it out


class _Claim(Enum):
    """What a row's controls and speed say about its direction."""

    POSITIVE_THROTTLE = auto()
    ROLLING = auto()  # on in the same direction
    EITHER_WAY = auto()
    NEGATIVE_THROTTLE = auto()
    NEGATIVE_SPEED = auto()
    STOPPED = auto()


class MotionFilter:
    """Judges one log's frames. `sample` is rows from all through it, for its usual throttle and speed."""

    def __init__(self, sample: Sequence[Row], row_s: float) -> None:
        self._piece_frames = max(_MIN_PIECE_FRAMES, round(_PIECE_S / row_s))
        self._usual_throttle, negative_share = _scale([row.throttle for row in sample])
        # Some cars are wired so that negative throttle drives forwards. The pictures then vote on the sign.
        self._sign_in_doubt = negative_share > 0.5
        self._sign_votes = -1 if negative_share > _NEGATED_SHARE else 1
        self._usual_speed, negative_share = _scale([row.speed for row in sample])
        self._speed_negated = negative_share > _NEGATED_SHARE
        self._anchor: Pixels | None = None
        self._scene = 0
        self._slowed = True  # since the last forward throttle

    def kept(
        self, shots: Iterable[Shot], leave_out: Collection[str], skipped: Counter[str]
    ) -> Iterator[Shot]:
        """`leave_out` holds keys of `REASONS`. The autopilot's frames stay: they mark a takeover."""
        if not leave_out:
            yield from shots
            return
        reasons = {REASONS[key] for key in leave_out}
        for shot, reason in self._with_direction(self._with_stillness(shots)):
            if reason and reason in reasons and not shot.row.autopilot:
                skipped[reason] += 1
            else:
                yield shot

    def _with_stillness(self, shots: Iterable[Shot]) -> Iterator[_Judged]:
        for _, scene in groupby(shots, self._scene_of):
            for piece in _pieces(scene, self._piece_frames):
                if len(piece) < self._piece_frames:
                    yield from ((shot, None) for shot in piece)
                else:
                    yield from self._judged_still(piece)

    def _scene_of(self, shot: Shot) -> int:
        """A number that holds while the picture is like the scene's first, so that even creeping ends it."""
        anchor = self._anchor
        if anchor is None or np.count_nonzero(_change(shot.thumbnail, anchor) > _NOISE_LEVELS) > _NOISY_PX:
            self._anchor, self._scene = shot.thumbnail, self._scene + 1
        return self._scene

    def _judged_still(self, piece: list[Shot]) -> Iterator[_Judged]:
        # A working camera's noise differs from frame to frame. A video's compression adds a little too.
        one_file = len({shot.encoded["centre"] for shot in piece}) <= 1 + len(piece) // 5
        one_picture = all(_change(shot.thumbnail, piece[0].thumbnail).max() <= 1 for shot in piece)
        for shot in piece:
            if (speed := self._relative_speed(shot.row)) is None:
                yield shot, FROZEN if one_file and self._relative_throttle(shot.row) != 0 else STANDING
            elif abs(speed) < _SLOW_SHARE:
                yield shot, STANDING
            else:
                yield shot, FROZEN if one_picture else None  # a bare, straight road also hardly changes

    def _with_direction(self, judged: Iterable[_Judged]) -> Iterator[_Judged]:
        before: list[Shot] = []
        reason = None
        for (stillness, claim), stretch in groupby(judged, lambda one: (one[1], self._claim(one[0].row))):
            for piece in _pieces((shot for shot, _ in stretch), self._piece_frames):
                reason = stillness or self._verdict(claim, reason == REVERSING, [*before, *piece])
                yield from ((shot, reason) for shot in piece)
                before = piece[-1:]

    def _claim(self, row: Row) -> _Claim:
        throttle, speed = self._relative_throttle(row), self._relative_speed(row)
        if speed is not None and abs(speed) < _STOPPED_SHARE and not throttle:
            self._slowed = True
            return _Claim.STOPPED
        if speed is not None and speed <= -_STOPPED_SHARE:
            return _Claim.NEGATIVE_SPEED
        if row.reverse_gear:  # which AirSim also logs while it brakes
            throttle = -1
        # A car cannot reverse without nearly stopping first.
        slow = speed is None or speed < _SLOW_SHARE
        self._slowed = slow or (self._slowed and (throttle or 0) <= 0)
        if row.braking and self._slowed:  # Udacity's brake is also its reverse
            return _Claim.EITHER_WAY
        if not throttle:
            return _Claim.ROLLING
        if throttle > 0:
            return _Claim.POSITIVE_THROTTLE
        return _Claim.NEGATIVE_THROTTLE if self._slowed else _Claim.EITHER_WAY

    def _verdict(self, claim: _Claim, was_reversing: bool, shots: Sequence[Shot]) -> str | None:
        if claim == _Claim.NEGATIVE_SPEED:
            return REVERSING
        throttle_sign = {_Claim.POSITIVE_THROTTLE: 1, _Claim.NEGATIVE_THROTTLE: -1}.get(claim, 0)
        if (throttle_sign > 0 and not self._sign_in_doubt) or (claim == _Claim.ROLLING and not was_reversing):
            return None
        from drivecl.store.importing.flow import direction  # OpenCV is slow to load, and many logs need none

        if seen := direction([shot.encoded["centre"] for shot in shots]):
            self._sign_votes += seen * throttle_sign * self._sign_in_doubt
            return REVERSING if seen < 0 else None
        if claim == _Claim.STOPPED:
            return STANDING
        return REVERSING if throttle_sign * self._sign_votes < 0 else None

    def _relative_throttle(self, row: Row) -> float | None:
        """Give the throttle as a share of the usual one: 0 when idle, and None without a working one."""
        if row.throttle is None or not self._usual_throttle:
            return None
        share = row.throttle / self._usual_throttle
        return share if abs(share) > _IDLE_SHARE else 0

    def _relative_speed(self, row: Row) -> float | None:
        if row.speed is None or not self._usual_speed:
            return None
        return row.speed / self._usual_speed * (-1 if self._speed_negated else 1)


def _scale(values: Sequence[float | None]) -> tuple[float, float]:
    """The usual size of the values that are not zero, and the share of those that are negative."""
    moving = np.array([value for value in values if value])
    if not len(moving):
        return 0.0, 0.0
    return float(np.quantile(np.abs(moving), 0.9)), float((moving < 0).mean())


def _change(thumbnail: Pixels, other: Pixels) -> Pixels:
    return np.maximum(thumbnail, other) - np.minimum(thumbnail, other)


def _pieces[Item](items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Lists of `size`. The last takes the remainder too, so only a sole list can be shorter."""
    items = iter(items)
    piece = list(islice(items, size))
    while len(following := list(islice(items, size))) == size:
        yield piece
        piece = following
    yield piece + following
