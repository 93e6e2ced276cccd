"""The results of `export` and `pilot`, as JSON and as text."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from rich.text import Text

import drivecl
from drivecl.api.results import Result
from drivecl.deploy.pilot_figures import PilotFigures, pilot_sentence
from drivecl.policies.policy import THROTTLE
from drivecl.store.importing.presets import DONKEYCAR
from drivecl.store.records import LoggedSteering

if TYPE_CHECKING:
    from drivecl.deploy.export import Export

_DONKEY_DRIVE = "python manage.py drive --type tflite_linear --model"


def export_result(export: Export) -> Result:
    model, rig, suffix = export.model, export.model.info.rig, export.path.suffix.lower()
    json = {
        "model": model.name,
        "rig": asdict(rig),
        "controls": model.info.controls,
        "checked_frames": export.recorded_frames,
        "max_difference": export.max_difference,
        "mean_rounding": export.mean_rounding,
    }
    lines = [
        _what_it_is(export),
        f"On {export.recorded_frames} recorded frames and one of noise, it differs in {export.runtime} "
        f"from the model by at most {export.max_difference:.1e}.",
    ]
    if export.mean_rounding > export.max_difference:
        lines.append(
            f"It does not round the picture to whole grey levels as OpenCV does, which moves the steering by "
            f"{export.mean_rounding:.1e} on average."
        )
    shown = [Text("\n".join(lines))]
    for_donkeycar = export.is_whole and rig.steering_unit == DONKEYCAR.steering_unit
    if for_donkeycar and suffix == ".tflite":
        shown.append(Text(f"On the car: {_DONKEY_DRIVE} models/{export.path.name}"))
        if export.constant_throttle is None and THROTTLE not in model.info.controls:
            advice = "Drive in auto steer mode, or export with throttle=0.2."
            shown.append(Text(f"{model.name} has no throttle, so the file gives 0. {advice}", "yellow"))
    part = Path(drivecl.__file__).parent / "deploy/donkey_part.py"
    result = Result(json, [*shown]).with_file("path", export.path)
    return result.with_file("donkeycar_part", part if for_donkeycar and suffix == ".onnx" else None)


def _what_it_is(export: Export) -> str:
    name, info = export.model.name, export.model.info
    if info.imported and not export.is_whole:
        return f"{name} takes and gives what {info.imported.source} did."
    size, unit = f"{info.rig.height_px}, {info.rig.width_px}, 3", info.rig.steering_unit
    if export.constant_throttle is not None:
        throttle = f" Its throttle is always {export.constant_throttle:g}."
    else:
        throttle = " Its second output is the throttle." * (THROTTLE in info.controls)
    if export.path.suffix.lower() == ".onnx":
        return f"{name} takes uint8 RGB frames of (batch, {size}), and steers in {unit}.{throttle}"
    logged = ", with the centre and the sign of its log" * (info.logged_as != LoggedSteering())
    return f"{name} takes an RGB frame of (1, {size}) in 0..1, and steers in {unit}{logged}.{throttle}"


def pilot_result(name: str, drives: Sequence[PilotFigures]) -> Result:
    lines = [f"Drive {number}: {pilot_sentence(drive)}" for number, drive in enumerate(drives, 1)]
    return Result(
        {"model": name, "drives": list(map(asdict, drives))},
        [Text("\n".join(lines) or "No simulator sent a frame.")],
    )
