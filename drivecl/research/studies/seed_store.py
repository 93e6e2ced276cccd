"""One seed's sessions, models and drives. Each is named for all that went into it, and made only once."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from drivecl.driving.runner import drive_job
from drivecl.learning.features import Features
from drivecl.learning.frames import FrameSet
from drivecl.learning.memory_budget import Budget, budget_for
from drivecl.learning.settings import MemorySettings, RetrainSettings
from drivecl.learning.weather.fidelity import render_copies
from drivecl.learning.weather.translator import translator_for
from drivecl.loop.capture import capture
from drivecl.loop.record import record
from drivecl.loop.retrain import retrain
from drivecl.loop.settings import CaptureConfig, RecordConfig, RetrainConfig, TrainConfig
from drivecl.loop.train import save_with_memory, train
from drivecl.metrics.scores import Tally
from drivecl.policies.kinds import load_network
from drivecl.research.studies.made_once import drives_on_file, made_once
from drivecl.research.studies.settings import METHODS, DrivingStudyConfig
from drivecl.sim.settings import SimSettings
from drivecl.store.model import MEMORY_FILE
from drivecl.store.workspace import Store
from drivecl.world.course import LANES, plan_drives
from drivecl.world.scenarios import Scenario


class SeedStore:
    def __init__(self, studies: Path, config: DrivingStudyConfig, seed: int) -> None:
        self.workspace, self.seed, self._config = Store(studies / f"seed-{seed}"), seed, config

    def normal(self) -> str:
        recording = RecordConfig(self.seed, weather=self._config.weather, drives=self._config.record_drives)
        return made_once(
            self.workspace,
            "normal",
            lambda name: record(self.workspace, name, recording, keep_partial=False),
            recording,
        )

    def base(self) -> str:
        normal, training = self.normal(), TrainConfig(self.seed, self._config.train, MemorySettings("all"))
        return made_once(
            self.workspace,
            "base",
            lambda name: train(self.workspace, name, [normal], training),
            normal,
            training,
        )

    def correction(self, capturing: CaptureConfig) -> str:
        """Taken over from the base model, so that every row learns from the same frames."""
        base = self.base()

        def make(name: str) -> None:
            capture(self.workspace, base, name, capturing, keep_partial=False)

        return made_once(self.workspace, capturing.scenario.name, make, base, capturing)

    def train_generators(self) -> None:
        base, normal = self.workspace.model(self.base()), self.workspace.session(self.normal())
        translator = translator_for(self.workspace, base, self._config.cyclegan)
        for weather in translator.weathers:
            if weather != "day":
                translator.between(normal, "day", weather)

    def rerendered(self, correction: str) -> str:
        others = [weather for weather in self._config.weather if weather != "day"]
        return made_once(
            self.workspace,
            "rerendered",
            lambda name: render_copies(self.workspace, correction, name, others),
            correction,
        )

    def starts(self, memories: Iterable[tuple[str, float]]) -> list[str]:
        """The base model's weights with each (method, budget) memory of its own."""
        base = self.workspace.model(self.base())

        def start(method: str, budget: float) -> str:
            def make(name: str) -> None:
                features = Features(
                    network := load_network(base),
                    FrameSet([self.workspace.session(self.normal())], network.framing),
                )
                lineage, training = base.info.lineage, TrainConfig(self.seed, self._config.train)
                with self.workspace.new_model(name) as (folder, _):
                    images = Budget(budget_for(lineage[0], budget))
                    save_with_memory(folder, features, lineage, METHODS[method], images, training)

            return made_once(self.workspace, f"{method}-start", make, base.name, budget)

        return [start(*memory) for memory in memories]

    def retrained(
        self,
        parent: str,
        sessions: Sequence[str],
        settings: RetrainSettings | None = None,
        augment: bool = True,
    ) -> str:
        step = len(self.workspace.model(parent).info.lineage)
        # A seed of its own for each step, so that no two steps repeat their random draws.
        seed = (self.seed + 1000 * step) % 2**32
        config = RetrainConfig(seed, self._config.cyclegan, settings or self._config.retrain, augment=augment)

        def make(name: str) -> None:
            # What too small a budget costs is one of the things that a study measures.
            retrain(self.workspace, parent, name, sessions, config, floor=1)

        return made_once(self.workspace, f"{parent.partition('-')[0]}-{step}", make, parent, sessions, config)

    def drives(
        self, model_name: str, scenario: str, count: int, *, until_failure: bool = False
    ) -> list[Tally]:
        """Every model of a seed meets the same roads. Only those not yet on file are driven."""
        config, model = self._config, self.workspace.model(model_name)
        plans = plan_drives(Scenario(scenario), count, config.weather, LANES, config.roads, self.seed)
        drive = partial(drive_job, model, sim=SimSettings(), until_failure=until_failure)
        return drives_on_file(self.workspace, plans, drive, model_name, scenario, config.roads, until_failure)

    def stored(self, model_name: str) -> tuple[int, int]:
        """The images and bytes that a model needs kept, to be retrained as it was."""
        model = self.workspace.model(model_name)
        if model.info.memory_method == "all":
            paths = [self.workspace.session(note.name).path for note in model.info.sessions]
        else:
            paths = list(model.folder.glob(MEMORY_FILE))
        return model.info.memory_frames, sum(path.stat().st_size for path in paths)
