"""Write a log's shots as a session's drives and frames."""

import math
from collections.abc import Iterable, Iterator

from drivecl.store.importing.pace import Pace
from drivecl.store.importing.presets import Preset
from drivecl.store.importing.rows import Row, Shot
from drivecl.store.importing.settings import ImportConfig
from drivecl.store.records import DriveInfo, Frame, Split, split_at
from drivecl.store.session_writer import SessionWriter

AUTOPILOT_WAS_STEERING = "the autopilot was steering"

_NEVER_HELD_OUT_AFTER_TAKEOVER_S = 5.0
_SIDE_SIGNS = {"left": 1, "right": -1}


class DriveWriter:
    """Each log, restart and pause begins a new drive. All of a session's logs have the same `preset`."""

    def __init__(self, writer: SessionWriter, preset: Preset, config: ImportConfig) -> None:
        self._writer, self._config = writer, config
        self._limits = preset.limits.get("steering", (-math.inf, math.inf))
        given = config.side_correction
        self._side_correction = preset.side_correction if given is None else given
        self._session_s = 0.0
        self.labelled_frames = 0

    def with_usable_views(self, rows: Iterable[Row]) -> Iterator[Row]:
        """A side camera's frames have a label only where it is known how much to steer back."""
        for row in rows:
            yield (
                row._replace(images={"centre": row.images["centre"]})
                if self._side_correction is None
                else row
            )

    def add(self, log: str, shots: Iterable[Shot], pace: Pace) -> None:
        before, drive, drive_s, takeover_s = None, -1, 0.0, -math.inf
        for shot in shots:
            row = shot.row
            passed_s = pace.step_s(before, row) if before and before.run == row.run else -1.0
            unbroken = 0 <= passed_s <= pace.pause_s
            self._session_s += passed_s if unbroken else pace.row_s
            # A tub records only under throttle, so a pause can lie between the autopilot and the takeover.
            if takeover := passed_s >= 0 and before and before.autopilot and not row.autopilot:
                takeover_s = self._session_s
            if unbroken or takeover:
                drive_s += passed_s
            else:
                info = DriveInfo(self._writer.info.uid, self._config.weather, log=log)
                drive, drive_s = self._writer.add_drive(info), 0.0
            just_taken_over = self._session_s - takeover_s < _NEVER_HELD_OUT_AFTER_TAKEOVER_S
            split = Split.TRAIN if self._config.correction or just_taken_over else split_at(self._session_s)
            self._write(shot, self._frame(row, drive, drive_s, split))
            before = row

    def _frame(self, row: Row, drive: int, drive_s: float, split: Split) -> Frame:
        steering, settings = row.steering, self._config.steering
        if steering is not None:
            centre = settings.centre or 0
            steering = steering - centre if settings.positive == "right" else centre - steering
        return Frame(
            drive,
            drive_s,
            None if row.autopilot else steering,
            split,
            applied=steering,
            driver="model" if row.autopilot else "human",
            speed_mps=row.speed_mps,
            throttle=row.throttle,
            unscaled_speed=row.unscaled_speed,
            record=row.number,
        )

    def _write(self, shot: Shot, centre: Frame) -> None:
        position = self._writer.add_frame(centre, shot.encoded["centre"])
        if centre.label is None:
            self._writer.skipped[AUTOPILOT_WAS_STEERING] += 1
            return
        self.labelled_frames += 1
        low, high = self._limits
        for view, sign in _SIDE_SIGNS.items():
            if view in shot.encoded:
                label = max(low, min(high, centre.label + sign * (self._side_correction or 0)))
                self._writer.add_frame(
                    centre._replace(label=label, view=view, source=position), shot.encoded[view]
                )
