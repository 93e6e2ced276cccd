"""`demo`: the whole loop. A rerun keeps the steps that were finished with the same settings."""

from concurrent.futures import Executor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from drivecl.errors import InputError
from drivecl.metrics.fidelity import Fidelity
from drivecl.progress import notice
from drivecl.report.clips import clip_frames, gif
from drivecl.report.page import driving_report
from drivecl.report.subjects import Comparison, Recipe
from drivecl.sim.builtin import BuiltinSimulator
from drivecl.store.workspace import Workspace
from drivecl.workflows.capture import capture
from drivecl.workflows.evaluate import compare
from drivecl.workflows.fidelity import measure_fidelity
from drivecl.workflows.record import record
from drivecl.workflows.recorder import camera_of
from drivecl.workflows.settings import DemoConfig
from drivecl.workflows.train import retrain, train, translator_for


@dataclass(frozen=True)
class DemoResult:
    comparison: Comparison
    fidelities: list[Fidelity]
    report: Path
    animation: Path | None


def demo(workspace: Workspace, config: DemoConfig, command: str, executor: Executor) -> DemoResult:
    done = _finished_steps(workspace, config)

    def due(name: str, number: int, title: str) -> bool:
        notice(f"{number}/5 {title}{f' (keeping {name})' if name in done else ''}", style="bold")
        return name not in done

    if due("normal", 1, "The scripted expert drives normal roads"):
        record(workspace, "normal", config.recording(), keep_partial=False)
    if due("base", 2, "PilotNet learns from it, and keeps a small memory"):
        train(workspace, "base", ["normal"], config.training(), executor)
    if due("correction", 3, "At roadworks, the expert takes over once"):
        capture(workspace, "base", "correction", config.capturing(), keep_partial=False)
    if due("fixed", 4, "Retrain on the correction, its weather copies and the memory"):
        retrain(workspace, "base", "fixed", ["correction"], config.retraining(), executor)
    notice("5/5 Both models drive the same unseen roads", style="bold")
    comparison = compare(workspace, "base", "fixed", config.evaluating(), executor)

    base, correction = workspace.model("base"), workspace.session("correction")
    translator, (source,) = translator_for(workspace, base, config.cyclegan), correction.weathers
    fidelities = [
        measure_fidelity(
            BuiltinSimulator(camera_of(base)),
            correction,
            weather,
            translator.between(correction, source, weather),
        )
        for weather in translator.weathers
        if weather != source
    ]
    report = workspace.reports.resolve() / "demo.html"
    page = driving_report(comparison, Recipe(command, asdict(config)), config.clips, {}, fidelities)
    with workspace.new_file(report) as staged:
        staged.write_text(page, encoding="utf-8")
    return DemoResult(comparison, fidelities, report, _animation(workspace, comparison))


def _animation(workspace: Workspace, comparison: Comparison) -> Path | None:
    """The first drive that retraining mended, if there is one."""
    for old, new in zip(comparison.old.outcomes, comparison.new.outcomes, strict=True):
        if old.failed and not new.failed:
            path = workspace.reports.resolve() / "demo.gif"
            with workspace.new_file(path) as staged:
                staged.write_bytes(gif(clip_frames((old, new), ("base", "fixed"))))
            return path
    return None


def _finished_steps(workspace: Workspace, config: DemoConfig) -> list[str]:
    """The leading steps that an earlier run left. Anything else under these names is the user's."""
    steps = {
        "normal": config.recording(),
        "base": config.training(),
        "correction": config.capturing(),
        "fixed": config.retraining(),
    }
    done: list[str] = []
    for position, (name, settings) in enumerate(steps.items()):
        if workspace.is_model(name):
            model = workspace.model(name).info
            same = _same(model.config, settings) and all(workspace.find(note) for note in model.sessions)
        elif workspace.is_session(name):
            session = workspace.session(name).info
            same = _same(session.config, settings) and session.finished
        else:
            continue
        if not same or len(done) < position:
            raise InputError(
                f"{name!r} in {workspace.root} was not made by a demo with these settings. "
                "Remove it, or give the demo a folder of its own with -w."
            )
        done.append(name)
    return done


def _same(stored: dict[str, Any], settings: Any) -> bool:
    """A setting that the stored config does not name is at its default."""
    return _overlaid(asdict(type(settings)()), stored) == asdict(settings)


def _overlaid(defaults: dict[str, Any], values: dict[str, Any]) -> dict[str, Any]:
    return defaults | {
        key: _overlaid(defaults.get(key, {}), value) if isinstance(value, dict) else value
        for key, value in values.items()
    }
