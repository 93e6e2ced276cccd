"""The results of `export` and `pilot`, as JSON and as text."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from rich.text import Text

import drivecl
from drivecl.api.results import Result
from drivecl.deploy.pilot_figures import PilotFigures, pilot_sentence
from drivecl.store.importing.presets import DONKEYCAR

if TYPE_CHECKING:
    from drivecl.deploy.export import Export


def export_result(export: "Export") -> Result:
    rig = export.model.info.rig
    json = {
        "model": export.model.name,
        "rig": asdict(rig),
        "checked_frames": export.recorded_frames,
        "max_difference": export.max_difference,
    }
    text = (
        f"{export.model.name} takes uint8 RGB frames of (batch, {rig.height_px}, {rig.width_px}, 3), "
        f"and steers in {rig.steering_unit}.\nOn {export.recorded_frames} recorded frames and one of noise, "
        f"it differs from torch by at most {export.max_difference:.1e}."
    )
    part = Path(drivecl.__file__).parent / "deploy/donkey_part.py"
    result = Result(json, [Text(text)]).with_file("path", export.path)
    return result.with_file("donkeycar_part", part if rig.steering_unit == DONKEYCAR.steering_unit else None)


def pilot_result(name: str, drives: Sequence[PilotFigures]) -> Result:
    lines = [f"Drive {number}: {pilot_sentence(drive)}" for number, drive in enumerate(drives, 1)]
    return Result(
        {"model": name, "drives": list(map(asdict, drives))},
        [Text("\n".join(lines) or "No simulator sent a frame.")],
    )
