"""The frames that a model may train on, decoded as they are drawn and cut to a network's input."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from drivecl.arrays import Floats, Indices, Mask, Pixels
from drivecl.policies.inputs import Framing
from drivecl.policies.policy import STEERING, THROTTLE, Policy
from drivecl.store.calibration import Calibration
from drivecl.store.session import Session

_MAX_DECODED_PX = 80_000_000  # 240 MB. A set this small is drawn many times over, so it stays decoded.
_POLICY_BATCH = 50
_STEADYING_S = 0.35
_MOST_STEADIED_RAD = 0.15  # that the car usually turns in that time
_STEADYING_REACH_FRAMES = 30


def trainable(session: Session) -> Indices:
    return np.flatnonzero(session.usable & session.index["train"])


class FrameSet:
    """Several sessions' training frames under one numbering. Held-out blocks are never in it.

    `framing` is the network's, whose crop may differ from the sessions' own.
    """

    def __init__(self, sessions: Sequence[Session], framing: Framing) -> None:
        self.sessions, self.framing = list(sessions), framing
        self._decoded: dict[int, Pixels] = {}
        positions = [trainable(session) for session in sessions]
        self.positions: Indices = np.concatenate(positions)
        self.owners: Indices = np.repeat(np.arange(len(sessions)), list(map(len, positions)))
        rows = [session.index[chosen] for session, chosen in zip(sessions, positions, strict=True)]
        self.labels: Floats = np.concatenate([index["label"] for index in rows])
        self.throttles: Floats = np.concatenate([index["throttle"] for index in rows])  # NaN: none recorded
        drives = [
            session.drives[number]
            for session, index in zip(sessions, rows, strict=True)
            for number in index["drive"].tolist()
        ]
        self.origins = np.array([drive.origin for drive in drives], object)
        self.weathers = np.array([drive.weather for drive in drives], object)
        self.speeds_mps: Floats = np.array(
            [drive.plan.scenario.speed_mps if drive.plan else np.nan for drive in drives]
        )

    def __len__(self) -> int:
        return len(self.labels)

    def of(self, sessions: Collection[Session]) -> Mask:
        return np.isin(self.owners, [owner for owner, one in enumerate(self.sessions) if one in sessions])

    @property
    def has_throttle(self) -> bool:
        """A log whose throttle is always zero never measured it."""
        return bool(np.nan_to_num(self.throttles).any())

    def controls_of(self, policy: Policy, numbers: Indices) -> dict[str, Floats]:
        """What a policy does on these frames, as they were recorded. `numbers` are in ascending order."""
        parts = [
            policy.controls(session.images(own[start : start + _POLICY_BATCH]))
            for owner, session in enumerate(self.sessions)
            for own in [self.positions[numbers[self.owners[numbers] == owner]]]
            for start in range(0, len(own), _POLICY_BATCH)
        ]
        return {name: np.concatenate([one[name] for one in parts]) for name in parts[0]}

    def label_by(self, teacher: Policy) -> None:
        """Take a model's controls in place of the recorded ones."""
        controls = self.controls_of(teacher, np.arange(len(self)))
        self.labels, self.throttles = controls[STEERING], controls.get(THROTTLE, self.throttles)

    def steadied_labels(self, calibrations: Mapping[str, Calibration]) -> Floats:
        """A car that turns fast needs its quick changes of steering, so its labels are averaged less."""
        labels = []
        for owner, session in enumerate(self.sessions):
            calibration = calibrations.get(session.drives[0].origin)
            most_s = _MOST_STEADIED_RAD / calibration.usual_turn_rad_s if calibration else _STEADYING_S
            index = session.index[trainable(session)]
            index["label"] = self.labels[self.owners == owner]
            exact = session.info.has_exact_labels
            labels.append(index["label"] if exact else steadied(index, min(_STEADYING_S, most_s)))
        return np.concatenate(labels)

    def pixels(self, numbers: Indices) -> Pixels:
        found = np.empty((len(numbers), *self.framing.size_px, 3), np.uint8)
        owners = self.owners[numbers]
        for row, number in enumerate(numbers.tolist()):
            if number in self._decoded:
                found[row], owners[row] = self._decoded[number], -1
        for owner in set(owners.tolist()) - {-1}:
            session, rows = self.sessions[owner], np.flatnonzero(owners == owner)
            fitted = self.framing.fit(torch.from_numpy(session.images(self.positions[numbers[rows]])))
            found[rows] = fitted.round().numpy()
            if len(self) * math.prod(self.framing.size_px) <= _MAX_DECODED_PX:
                self._decoded.update(zip(numbers[rows].tolist(), found[rows], strict=True))
        return found


def steadied(index: NDArray[Any], spread_s: float = _STEADYING_S) -> Floats:
    """Labels averaged over nearby moments of their drive: key taps become the curve that they add up to."""
    centres = index[index["centre"]]
    totals, weights = np.zeros((2, len(centres)))
    for shift in range(-_STEADYING_REACH_FRAMES, _STEADYING_REACH_FRAMES + 1):
        other = np.arange(len(centres)) + shift
        neighbours = centres.take(other, mode="clip")
        weight = np.exp(-(((neighbours["time_s"] - centres["time_s"]) / spread_s) ** 2) / 2)
        weight *= (neighbours["drive"] == centres["drive"]) & (other >= 0) & (other < len(centres))
        totals, weights = totals + weight * neighbours["label"], weights + weight
    # A side view is stored just after its centre frame, and moves with it.
    changes = np.concatenate([[0.0], totals / weights - centres["label"]])
    centre_times_s = np.concatenate([[np.nan], centres["time_s"]])
    latest = np.cumsum(index["centre"])
    labels: Floats = index["label"] + np.where(centre_times_s[latest] == index["time_s"], changes[latest], 0)
    return labels
