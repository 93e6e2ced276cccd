"""A model's folder: its weights, what it knows about itself, and its memory."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from pydantic import TypeAdapter

from drivecl.errors import InputError
from drivecl.store.checks import IF_DAMAGED, require_format, require_weights
from drivecl.store.records import Rig, new_uid, now
from drivecl.store.session import Session
from drivecl.world.scenarios import Scenario

FORMAT_VERSION = 1
INFO_FILE = "model.json"
WEIGHTS_FILE = "weights.safetensors"
MEMORY_FILE = "memory.sqlite"


@dataclass(frozen=True)
class SessionNote:
    """What a lineage remembers of a session, which may since have been deleted."""

    name: str
    uid: str
    frames: int
    origins: list[str]
    generated: bool
    weathers: list[str]
    scenarios: list[Scenario]
    simulators: list[str]
    roads: list[str]

    @classmethod
    def of(cls, session: Session) -> Self:
        drives = session.drives
        plans = [drive.plan for drive in drives if drive.plan]
        return cls(
            name=session.name,
            uid=session.info.uid,
            frames=session.frame_count,
            origins=sorted({drive.origin for drive in drives}),
            generated=all(drive.generated for drive in drives),
            weathers=session.weathers,
            scenarios=list({plan.scenario.name: plan.scenario for plan in plans}.values()),
            simulators=sorted({drive.simulator for drive in drives if drive.simulator}),
            roads=sorted({plan.road_id for plan in plans}),
        )


@dataclass(frozen=True)
class Training:
    """One step of a lineage: the first training, or a retraining."""

    model: str
    seed: int
    sessions: list[SessionNote]
    uid: str = field(default_factory=new_uid)
    created: str = field(default_factory=now)

    @property
    def origins(self) -> set[str]:
        return {origin for note in self.sessions for origin in note.origins}


@dataclass(frozen=True)
class ModelInfo:
    rig: Rig
    lineage: list[Training]  # oldest first, ending with this model's own
    memory_method: str
    memory_budget: int
    memory_frames: int
    config: dict[str, Any]
    format_version: int = FORMAT_VERSION

    @property
    def uid(self) -> str:
        return self.lineage[-1].uid

    @property
    def sessions(self) -> list[SessionNote]:
        return list({note.uid: note for training in self.lineage for note in training.sessions}.values())

    @property
    def simulators(self) -> list[str]:
        return sorted({simulator for note in self.sessions for simulator in note.simulators})

    @property
    def roads(self) -> set[str]:
        return {road for note in self.sessions for road in note.roads}

    def write(self, folder: Path) -> None:
        (folder / INFO_FILE).write_bytes(_MODEL_JSON.dump_json(self, indent=1))


_MODEL_JSON = TypeAdapter(ModelInfo)


class Model:
    def __init__(self, folder: Path) -> None:
        self.folder, self.name = folder, folder.name
        try:
            fields = json.loads((folder / INFO_FILE).read_bytes())
            require_format(folder, fields["format_version"], FORMAT_VERSION)
            self.info = _MODEL_JSON.validate_python(fields)
        except InputError:
            raise
        except (FileNotFoundError, KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"Cannot read the model {folder}: {INFO_FILE} is missing or damaged. {IF_DAMAGED}"
            ) from error

    def weights(self) -> Path:
        """The file, if it is whole and still this model's."""
        if Model(self.folder).info.uid != self.info.uid:
            raise InputError(f"The model {self.folder} was replaced while this command used it.")
        require_weights(self.folder / WEIGHTS_FILE, FORMAT_VERSION)
        return self.folder / WEIGHTS_FILE

    def memory(self) -> Session | None:
        """The stored frames. With `memory=none` or `all` there are none."""
        if self.info.memory_method in ("none", "all"):
            return None
        return Session(self.folder / MEMORY_FILE, f"memory of {self.name}")
