"""`demo`: the whole loop. A rerun keeps the steps that were finished with the same settings."""

from concurrent.futures import Executor
from dataclasses import asdict, dataclass
from pathlib import Path

from drivecl.errors import InputError
from drivecl.metrics.fidelity import Fidelity
from drivecl.progress import notice
from drivecl.report.clips import clip_frames, gif
from drivecl.report.page import driving_report
from drivecl.report.subjects import Comparison, Recipe
from drivecl.sim.builtin import BuiltinSimulator
from drivecl.sim.camera import Camera
from drivecl.store.workspace import Workspace
from drivecl.workflows.capture import capture
from drivecl.workflows.evaluate import compare
from drivecl.workflows.fidelity import measure_fidelity
from drivecl.workflows.record import record
from drivecl.workflows.retrain import retrain
from drivecl.workflows.settings import DemoConfig
from drivecl.workflows.train import train
from drivecl.workflows.translator import translator_for


@dataclass(frozen=True)
class DemoResult:
    comparison: Comparison
    fidelities: list[Fidelity]
    report: Path
    animation: Path | None


def demo(workspace: Workspace, config: DemoConfig, command: str, executor: Executor) -> DemoResult:
    done = _finished_steps(workspace, config)
    workspace.require_writable()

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
    comparison = compare(workspace, "base", "fixed", config.comparing(), executor)

    base, correction = workspace.model("base"), workspace.session("correction")
    translator, (source,) = translator_for(workspace, base, config.cyclegan), correction.weathers
    fidelities = [
        measure_fidelity(
            BuiltinSimulator(Camera(*base.info.rig.working_size_px)),
            correction,
            weather,
            translator.between(correction, source, weather),
        )
        for weather in translator.weathers
        if weather != source
    ]
    report = workspace.reports.resolve() / "demo.html"
    page = driving_report(comparison, Recipe(command, asdict(config)), config.clips, {}, fidelities)
    workspace.staging.write(report, page.encode())
    return DemoResult(comparison, fidelities, report, _animation(workspace, comparison))


def _animation(workspace: Workspace, comparison: Comparison) -> Path | None:
    """The first drive that retraining mended, if there is one."""
    for old, new in zip(comparison.old.outcomes, comparison.new.outcomes, strict=True):
        if old.failed and not new.failed:
            path = workspace.reports.resolve() / "demo.gif"
            workspace.staging.write(path, gif(clip_frames((old, new), comparison.names)))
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
    uids: dict[str, str] = {}
    for position, (name, settings) in enumerate(steps.items()):
        if workspace.is_model(name):
            model = workspace.model(name).info
            made_of = [
                uid for step in model.lineage for uid in (*(note.uid for note in step.sessions), step.uid)
            ]
            uid, same = model.uid, model.config == asdict(settings) and made_of[:-1] == list(uids.values())
        elif workspace.is_session(name):
            session = workspace.session(name).info
            of_base = {"model": uids.get("base")} if "model" in session.config else {}
            uid, same = session.uid, session.config == asdict(settings) | of_base and session.finished
        else:
            continue
        if not same or len(uids) < position:
            raise InputError(
                f"{name!r} in {workspace.root} was not made by a demo with these settings. "
                "Remove it, or give the demo a folder of its own with -w."
            )
        uids[name] = uid
    return list(uids)
