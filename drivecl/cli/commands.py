"""The commands. Each checks its settings before it imports its workflow, since torch is slow to load."""

import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

from drivecl.cli import deploying, items, research, scores, scoring
from drivecl.cli.config import compose, settings_help, split_arguments
from drivecl.cli.results import Result
from drivecl.cli.running import Place, train_each
from drivecl.cli.scoring import command_line
from drivecl.cli.sweeps import combined, sweep
from drivecl.ctrl_c import leave_to_asyncio
from drivecl.errors import InputError, require_choice, require_extra
from drivecl.paths import expanded
from drivecl.report.subjects import Recipe
from drivecl.store.importing.settings import ImportConfig
from drivecl.store.workspace import DEFAULT_ROOT, Workspace
from drivecl.workflows import settings
from drivecl.workflows.studies.catalogue import STUDIES

app = typer.Typer(
    help="Fix one corner case of a steering model without breaking the rest.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

# Options that take every name up to the next option or setting.
MANY_VALUED_OPTIONS = ("--like", "--on")

_Root = Annotated[Path, typer.Option("--workspace", "-w", help="The folder that holds sessions and models.")]
_Json = Annotated[bool, typer.Option("--json", help="Print one JSON object instead of text.")]
_Overrides = Annotated[
    list[str] | None, typer.Argument(metavar="KEY=VALUE", help="Settings, as listed below.")
]
_Sessions = Annotated[
    list[str], typer.Argument(metavar="session", help="Sessions, then any KEY=VALUE settings.")
]
_On = Annotated[
    list[str] | None, typer.Option(metavar="SESSION...", help="Score recorded frames instead of driving.")
]


@app.command(epilog=settings_help(settings.DemoConfig, jobs=True))
def demo(overrides: _Overrides = None, root: _Root = DEFAULT_ROOT, json: _Json = False) -> Result:
    """Run the whole loop on the built-in simulator."""
    place = Place(root, overrides)
    config = compose("demo", settings.DemoConfig, place.overrides)
    from drivecl.workflows.demo import demo

    with place.threads() as executor:
        return scores.demo_result(
            demo(place.workspace, config, command_line(root, "demo", *place.overrides), executor)
        )


@app.command(epilog=settings_help(settings.RecordConfig))
def record(
    session: str, overrides: _Overrides = None, root: _Root = DEFAULT_ROOT, json: _Json = False
) -> Result:
    """Record the scripted expert's driving, or your own with driver=human."""
    config = compose("record", settings.RecordConfig, _on_longer_roads_by_hand(overrides or []))
    from drivecl.workflows.record import record

    return items.session_result(record(Workspace(root), session, config))


@app.command("import", epilog=settings_help(ImportConfig))
def import_(
    path: Path, session: str, overrides: _Overrides = None, root: _Root = DEFAULT_ROOT, json: _Json = False
) -> Result:
    """Make a session of tubs, or of tables beside images or video: a folder, a file or an archive."""
    config = compose("import", ImportConfig, overrides)
    from drivecl.store.importing.importer import import_recording

    return items.session_result(import_recording(Workspace(root), expanded(path), session, config))


@app.command(epilog=settings_help(settings.TrainConfig, jobs=True))
def train(model: str, arguments: _Sessions, root: _Root = DEFAULT_ROOT, json: _Json = False) -> Result:
    """Train PilotNet, then choose its memory."""
    sessions, overrides = split_arguments(arguments)
    place = Place(root, overrides)
    runs = sweep("train", settings.TrainConfig, place.overrides)
    from drivecl.workflows.train import train

    return train_each(place, model, sessions, runs, partial(train, place.workspace))


@app.command(epilog=settings_help(settings.EvaluateConfig, jobs=True))
def evaluate(
    model: str,
    overrides: _Overrides = None,
    on: _On = None,
    watch: Annotated[bool, typer.Option("--watch", help="Show the drives in a window.")] = False,
    root: _Root = DEFAULT_ROOT,
    json: _Json = False,
) -> Result:
    """Let a model drive, and score it. With max_failed=, exits with 1 if more of a scenario fails."""
    return scoring.score(root, [model], overrides or [], on or [], watch=watch)


@app.command(epilog=settings_help(settings.CaptureConfig))
def capture(
    model: str, session: str, overrides: _Overrides = None, root: _Root = DEFAULT_ROOT, json: _Json = False
) -> Result:
    """Record the expert, or you with driver=human, taking over from a model."""
    config = compose("capture", settings.CaptureConfig, overrides)
    from drivecl.workflows.capture import capture

    return items.session_result(capture(Workspace(root), model, session, config))


@app.command(epilog=settings_help(settings.AugmentConfig))
def augment(
    session: str,
    new: str,
    like: Annotated[
        list[str], typer.Option(metavar="SESSION...", help="Sessions in the weathers to copy into.")
    ],
    overrides: _Overrides = None,
    root: _Root = DEFAULT_ROOT,
    json: _Json = False,
) -> Result:
    """Copy a session into other weathers with CycleGAN."""
    config = compose("augment", settings.AugmentConfig, overrides)
    from drivecl.workflows.augment import augment

    return items.session_result(augment(Workspace(root), session, new, like, config))


@app.command(epilog=settings_help(settings.RetrainConfig, jobs=True))
def retrain(
    model: str, new: str, arguments: _Sessions, root: _Root = DEFAULT_ROOT, json: _Json = False
) -> Result:
    """Teach a model new sessions, replaying its memory."""
    sessions, overrides = split_arguments(arguments)
    place = Place(root, overrides)
    runs = sweep("retrain", settings.RetrainConfig, place.overrides)
    from drivecl.workflows.retrain import retrain

    return train_each(place, new, sessions, runs, partial(retrain, place.workspace, model))


@app.command(epilog=settings_help(settings.CompareConfig, jobs=True))
def compare(
    old: str,
    new: str,
    overrides: _Overrides = None,
    on: _On = None,
    root: _Root = DEFAULT_ROOT,
    json: _Json = False,
) -> Result:
    """Say whether NEW can replace OLD. Exits with 1 on a regression, and with 4 if it is inconclusive."""
    return scoring.score(root, [old, new], overrides or [], on or [])


@app.command(epilog=settings_help(settings.HuntConfig, jobs=True))
def hunt(model: str, overrides: _Overrides = None, root: _Root = DEFAULT_ROOT, json: _Json = False) -> Result:
    """Search for a model's failures, and save them as scenario files."""
    place = Place(root, overrides)
    runs = sweep("hunt", settings.HuntConfig, place.overrides)
    for run in runs:
        place.require_reachable(run.config.sim)
    from drivecl.workflows.hunt import hunt

    with place.threads() as executor:
        return combined(
            runs, (research.hunt_result(hunt(place.workspace, model, run.config, executor)) for run in runs)
        )


@app.command(
    epilog="\n\n".join(settings_help(schema, name, jobs=True) for name, (schema, _) in STUDIES.items())
)
def study(name: str, overrides: _Overrides = None, root: _Root = DEFAULT_ROOT, json: _Json = False) -> Result:
    """Run one of the experiments below over several seeds. size=quick takes minutes, not hours."""
    require_choice("The study", name, STUDIES)
    (schema, quick), place = STUDIES[name], Place(root, overrides)
    runs = sweep(name, schema, place.overrides, quick.split() if "size=quick" in place.overrides else ())
    from drivecl.workflows.studies.run import run_study

    found = []
    for _, own, config in runs:
        recipe = Recipe(command_line(root, "study", name, *own), asdict(config))
        with place.processes(config.jobs) as executor:
            found.append(research.study_result(*run_study(place.workspace, name, config, recipe, executor)))
    return combined(runs, found)


@app.command()
def export(model: str, path: Path, root: _Root = DEFAULT_ROOT, json: _Json = False) -> Result:
    """Write a model as ONNX that takes the raw camera frame."""
    require_extra("export", "onnx", "onnxruntime")
    from drivecl.workflows.export import export

    return deploying.export_result(export(Workspace(root), model, expanded(path)))


@app.command(epilog=settings_help(settings.PilotConfig))
def pilot(
    model: str, overrides: _Overrides = None, root: _Root = DEFAULT_ROOT, json: _Json = False
) -> Result:
    """Let a model drive the Udacity simulator, until Ctrl-C."""
    config = compose("pilot", settings.PilotConfig, overrides)
    require_extra("pilot", "websockets")
    from drivecl.workflows.pilot import pilot

    leave_to_asyncio()
    return deploying.pilot_result(model, pilot(Workspace(root), model, config))


@app.command("list")
def list_(root: _Root = DEFAULT_ROOT, json: _Json = False) -> Result:
    """List the workspace's sessions and models."""
    return items.workspace_result(Workspace(root))


@app.command()
def show(name: str, root: _Root = DEFAULT_ROOT, json: _Json = False) -> Result:
    """Describe one session or model, check all of it for damage, and make a contact sheet of its frames."""
    from drivecl.workflows.reports import save_contact_sheet

    workspace = Workspace(root)
    workspace.require_item(name)
    if workspace.is_model(name):
        model = workspace.model(name)
        result, frames = items.model_result(model, detailed=True), model.memory()
    else:
        frames = workspace.session(name)
        result = items.session_result(frames, detailed=True)
    if frames:
        frames.require_whole()
    return result.with_file("contact_sheet", save_contact_sheet(workspace, name, frames) if frames else None)


@app.command()
def remove(
    name: str,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    root: _Root = DEFAULT_ROOT,
    json: _Json = False,
) -> Result:
    """Delete one session or model for good."""
    workspace = Workspace(root)
    workspace.require_item(name)
    if not (yes or (sys.stdin.isatty() and typer.confirm(f"Delete {name} for good?", err=True))):
        raise InputError(f"{name} was kept. Add --yes to delete it without being asked.")
    workspace.remove(name)
    return Result({"removed": name}, [Text(f"Removed {name}.")])


def _on_longer_roads_by_hand(overrides: list[str]) -> list[str]:
    """A person gets a minute on each road, not the expert's twelve seconds. Later settings win."""
    if "driver=human" not in overrides:
        return overrides
    corner_case = any(word.startswith("scenario=") and word != "scenario=normal" for word in overrides)
    return ["drives=10", *([] if corner_case else ["scenario.length_m=900"]), *overrides]
