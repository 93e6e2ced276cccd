"""What the workspace holds, as JSON and as text."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from rich.console import RenderableType
from rich.text import Text

from drivecl.api.imported import imported_json, imported_lines
from drivecl.api.results import Result, table
from drivecl.errors import InputError
from drivecl.report.wording import frames_learned
from drivecl.store.calibration import Calibration
from drivecl.store.importing.presets import UNKNOWN_UNIT
from drivecl.store.model import Model
from drivecl.store.session import Session
from drivecl.store.workspace import Store

if TYPE_CHECKING:
    from drivecl.footage.calibrate import Calibrated

_HISTOGRAM_BINS = 11
_HISTOGRAM_WIDTH = 40


def session_result(session: Session, *, detailed: bool = False) -> Result:
    info, index = session.info, session.index
    centre = session.usable & index["centre"]
    labels = index["label"][centre]
    steering = {
        name: float(getattr(labels, name)()) if len(labels) else None for name in ("mean", "min", "max")
    }
    takeovers = [
        {"drive": frame.drive + 1, "time_s": frame.time_s, "by": frame.driver}
        for frame, _ in session.read(session.takeovers())
    ]
    json: dict[str, Any] = {
        "session": session.name,
        "kind": info.kind,
        "finished": info.finished,
        "frames": len(labels),
        "side_views": int(session.usable.sum()) - len(labels),
        "held_out_frames": int((centre & index["held_out"]).sum()),
        "drives": len(session.drives),
        "weathers": session.weathers,
        "hz": info.hz,
        "rig": asdict(info.rig),
        "skipped": info.skipped,
        "takeovers": takeovers,
        "events": info.events,
        "read": info.config.get("read"),
        "steering": {**steering, "unit": info.rig.steering_unit},
    }
    lines = [
        f"{session.name}: {_kind(session)}, {len(labels):,} frames ({json['held_out_frames']:,} held out) "
        f"and {json['side_views']:,} side views, in {len(session.drives)} drive(s)",
        *_what_was_read(json["read"]),
        *(f"  skipped {count:,}: {reason}" for reason, count in info.skipped.items()),
        *(
            f"  takeover by the {one['by']}, {one['time_s']:.1f} s into drive {one['drive']}"
            for one in takeovers
        ),
    ]
    if len(labels):
        figures = f"mean {labels.mean():.4f}, from {labels.min():.4f} to {labels.max():.4f}"
        lines.append(f"  steering in {info.rig.steering_unit}: {figures}")
    shown: list[RenderableType] = [Text("\n".join(lines))]
    if info.rig.steering_unit == UNKNOWN_UNIT:
        advice = "It mixes only with other sessions of unknown unit. To name it, import with steering.unit=."
        shown.append(Text(f"  {advice}", "yellow"))
    if info.events:
        events = ", ".join(f"{event} ({count})" for event, count in info.events.items())
        advice = (
            f"A model would learn from that. To redo it: drivecl remove {session.name}, and drive it again."
        )
        shown.append(Text(f"  The driving itself had undesirable events: {events}.\n  {advice}", "yellow"))
    if detailed and len(labels):
        drives = Counter(index["drive"][centre].tolist())
        weathers: Counter[str] = Counter()
        for number, count in drives.items():
            weathers[session.drives[number].weather or "not tagged"] += count
        rate = f", {info.hz:.1f} Hz" if info.hz else ""
        listed = ", ".join(f"{weather} ({count:,})" for weather, count in weathers.items())
        shown.append(Text(f"  {info.rig}{rate}\n  frames by weather: {listed}"))
        if len(set(logs := [drive.log for drive in session.drives])) > 1:
            firsts = (f"  from drive {logs.index(log) + 1}: {log}" for log in dict.fromkeys(logs))
            shown.append(Text("\n".join(firsts)))
        reach = np.abs(labels).max() or 1.0
        counts, edges = np.histogram(labels, _HISTOGRAM_BINS, (-reach, reach))
        json["histogram"] = {"edges": edges.tolist(), "frames": counts.tolist()}
        titles = [f"{low:+.3f} to {high:+.3f}" for low, high in pairwise(edges)]
        shown.append(_histogram(titles, counts.tolist(), "frames"))
    return Result(json, shown)


def with_calibration(result: Result, found: Calibrated) -> Result:
    if not (calibration := found.calibration):
        line = Text(f"  No calibration, so no model can drive on it. {found.problem}", "yellow")
        return Result(
            {**result.json, "calibration": None, "calibration_problem": found.problem}, [*result.shown, line]
        )
    camera, roll_deg = calibration.camera, math.degrees(calibration.camera.roll_rad)
    body = f", the car's body from row {camera.body_row:.0f}" if camera.body_row else ""
    lines = [
        f"  calibration: the steering explains the turns with a fit of {calibration.fit:.2f} (1 is perfect)",
        f"    horizon at row {camera.horizon_row:.0f}, rolled by {roll_deg:z.0f} degree(s){body}",
        f"    the car turns {calibration.delay_s:.2f} s after the steering, "
        f"and usually goes {calibration.speed_per_s:.1f} camera heights a second",
    ]
    shown = [*result.shown, Text("\n".join(lines))]
    if calibration.turn_per_unit < 0:
        advice = "To use it with sessions that steer the usual way, import it with steering.positive=left."
        shown.append(Text(f"  Its positive steering turns left. {advice}", "yellow"))
    return Result(
        {**result.json, "calibration": _calibration_json(calibration), "calibration_problem": None}, shown
    )


def _calibration_json(calibration: Calibration) -> dict[str, Any]:
    fields = asdict(calibration)
    return {**fields.pop("camera"), **fields}


def _what_was_read(read: dict[str, Any] | None) -> list[str]:
    """An import's choices, for its user to check."""
    if not read:
        return []
    logs = (
        read["logs"][0]
        if len(read["logs"]) == 1
        else f"{len(read['logs']):,} logs, the first {read['logs'][0]}"
    )
    return [
        f"  from {logs}",
        *(f"    {role}: {'column ' * found.isdigit()}{found}" for role, found in read["columns"].items()),
    ]


def model_result(model: Model, *, detailed: bool = False) -> Result:
    """A model with a damaged file is refused."""
    model.weights()
    model.learned()
    memory = model.memory()
    info = model.info
    json: dict[str, Any] = {
        "model": model.name,
        "simulators": info.simulators,
        "memory": info.memory_method,
        "memory_budget": info.memory_budget,
        "memory_frames": info.memory_frames,
        "warnings": info.warnings,
        "controls": info.controls,
        "imported": imported_json(info.imported) if info.imported else None,
    }
    kind = f"model of {' and '.join(info.controls)}" if len(info.controls) > 1 else "model"
    lines = [f"{model.name}: {kind}, memory of {_memory(model)}", *imported_lines(info.imported)]
    shown: list[RenderableType] = [Text("\n".join(lines))]
    shown += [Text(f"  {warning}", "yellow") for warning in info.warnings]
    if not detailed:
        return Result(json, shown)
    lineage = [
        {"model": step.model, "sessions": [note.name for note in step.sessions]} for step in info.lineage
    ]
    rows = (
        (step.model, note.name, ", ".join(note.simulators), ", ".join(note.weathers), frames_learned(note))
        for step in info.lineage
        for note in step.sessions
    )
    shown += [
        Text(f"  {info.rig}"),
        table(("lineage", "learned from", "simulator", "weathers", "frames"), rows, text_columns=4),
    ]
    if memory:
        from drivecl.report.memory import drive_sources, memory_bins  # it loads numba, which `list` must not

        sources, bins = drive_sources(model, memory), memory_bins(model, memory)
        kept = Counter(
            (sources[number], memory.drives[number].weather or "", "yes" * memory.drives[number].generated)
            for number in memory.index["drive"]
        )
        memory_rows = ((*group, count) for group, count in kept.items())
        json["memory_bins"] = [len(one.positions) for one in bins]
        shown += [
            table(("memory from", "weather", "generated", "images"), memory_rows, text_columns=3),
            _histogram([one.title for one in bins], json["memory_bins"], "images"),
        ]
    return Result({**json, "lineage": lineage, "rig": asdict(info.rig), "config": info.config}, shown)


def workspace_result(workspace: Store) -> Result:
    """One damaged item does not hide the others."""
    json: dict[str, Any] = {"sessions": [], "models": [], "unreadable": {}}
    rows = []
    for name in workspace.session_names() + workspace.model_names():
        try:
            if workspace.is_model(name):
                model = workspace.model(name)
                json["models"].append(model_result(model).json)
                ancestry = " \N{RIGHTWARDS ARROW} ".join(step.model for step in model.info.lineage)
                rows.append((name, "model", f"{ancestry}; memory of {_memory(model)}"))
            else:
                session = workspace.session(name)
                json["sessions"].append(session_result(session).json)
                rows.append(
                    (
                        name,
                        _kind(session),
                        "; ".join(
                            [f"{session.frame_count:,} frames", *filter(None, [", ".join(session.weathers)])]
                        ),
                    )
                )
        except InputError as error:
            json["unreadable"][name] = str(error)
            rows.append((name, "unreadable", str(error)))
    empty = Text(f"{workspace.root} holds nothing yet. Try drivecl demo, record or import.")
    return Result(json, [table(("name", "kind", "holds"), rows, text_columns=3) if rows else empty])


def _histogram(titles: Sequence[str], counts: Sequence[int], counted: str) -> RenderableType:
    bars = ("\N{FULL BLOCK}" * math.ceil(_HISTOGRAM_WIDTH * count / max(counts)) for count in counts)
    return table(("steering", "", counted), zip(titles, bars, counts, strict=True), text_columns=2)


def _kind(session: Session) -> str:
    return f"{session.info.kind}{'' if session.info.finished else ' (unfinished)'}"


def _memory(model: Model) -> str:
    return f"{model.info.memory_frames:,} images ({model.info.memory_method})"
