"""What a study makes is named for all that went into it, and made only once. So a killed study goes on."""

from collections.abc import Callable, Sequence

from pydantic import TypeAdapter

from drivecl.metrics.scores import Outcome, Tally
from drivecl.runtime.hardware import result_key
from drivecl.store.checks import read_json, sealed_json
from drivecl.store.workspace import Store
from drivecl.world.course import DrivePlan
from drivecl.world.episode import Episode

_TALLIES_JSON = TypeAdapter(list[Tally])


def made_once(workspace: Store, label: str, make: Callable[[str], object], *ingredients: object) -> str:
    """The name of a session or model, which `make` is given if it is not there yet."""
    name = f"{label}-{result_key(*ingredients)[:10]}"
    # Another study in this workspace may be making the same item.
    with workspace.staging.lock(f"{name}.turn", wait=True):
        if not (workspace.is_session(name) or workspace.is_model(name)):
            make(name)
    return name


def drives_on_file(
    workspace: Store,
    plans: Sequence[DrivePlan],
    drive: Callable[[Sequence[Episode]], Sequence[Outcome]],
    *ingredients: object,
) -> list[Tally]:
    """Only the plans that are not yet on file are driven."""
    path = workspace.root / "drives" / f"{result_key(*ingredients)}.json"
    try:
        tallies = _TALLIES_JSON.validate_python(read_json(path)["drives"])
    except FileNotFoundError, ValueError:
        tallies = []
    if len(tallies) < len(plans):
        tallies += map(Tally.of, drive(list(map(Episode.of, plans[len(tallies) :]))))
        workspace.staging.write(path, sealed_json({"drives": _TALLIES_JSON.dump_python(tallies)}))
    return tallies[: len(plans)]
