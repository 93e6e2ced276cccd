"""One seed's sessions, models and drives. Each is named for all that went into it, and made only once."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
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

TAKEOVERS = 3
_PASSES = 2  # takeovers in a lane without the hazard teach nothing about it


class SeedStore:
    def __init__(self, studies: Path, config: DrivingStudyConfig, seed: int) -> None:
        self.workspace, self.seed, self._config = Store(studies / f"seed-{seed}"), seed, config

    def recorded(self, recording: RecordConfig) -> str:
        def make(name: str) -> None:
            record(self.workspace, name, recording, keep_partial=False)

        return made_once(self.workspace, recording.scenario.name, make, recording)

    def normal(self) -> str:
        return self.recorded(
            RecordConfig(self.seed, weather=self._config.weather, drives=self._config.record_drives)
        )

    def first_sessions(self) -> list[str]:
        return [self.normal()]

    def base(self) -> str:
        sessions, training = (
            self.first_sessions(),
            TrainConfig(self.seed, self._config.train, MemorySettings("all")),
        )
        return made_once(
            self.workspace,
            "base",
            lambda name: train(self.workspace, name, sessions, training),
            sessions,
            training,
        )

    def correction(self, capturing: CaptureConfig) -> str:
        """Taken over from the base model, so that every row learns from the same frames."""
        base = self.base()

        def make(name: str) -> None:
            capture(self.workspace, base, name, capturing, keep_partial=False)

        return made_once(self.workspace, capturing.scenario.name, make, base, capturing)

    def thorough_correction(self, name: str) -> str:
        """Enough takeovers to show a corner case from both sides and lanes."""
        scenario = Scenario(name)
        passes = _PASSES if scenario.case.closed_lane else 0
        return self.correction(
            CaptureConfig(
                self.seed, scenario=scenario, side_views_every=2, takeovers=TAKEOVERS, passes=passes
            )
        )

    def train_generators(self) -> None:
        base, normal = self.workspace.model(self.base()), self.workspace.session(self.normal())
        translator = translator_for(self.workspace, base, self._config.cyclegan)
        for weather in translator.weathers:
            if weather != "day":
                translator.between(normal, "day", weather)

    def _rerendered(self, correction: str) -> str:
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
                sessions = list(map(self.workspace.session, self.first_sessions()))
                features = Features(network := load_network(base), FrameSet(sessions, network.framing))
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

    def augmented(self, parent: str, correction: str, augmentation: str) -> str:
        """Retrained on a daytime correction, with one of `AUGMENTATIONS` for the other weathers."""
        sessions = [correction, self._rerendered(correction)] if augmentation == "rerender" else [correction]
        settings = replace(self._config.retrain, jitter=False) if augmentation == "none" else None
        return self.retrained(parent, sessions, settings, augment=augmentation == "cyclegan")

    def drives(
        self,
        model_name: str,
        scenario: Scenario,
        count: int,
        *,
        weathers: Sequence[str] = (),
        lanes: Sequence[str] = LANES,
        until_failure: bool = False,
    ) -> list[Tally]:
        """Every model of a seed meets the same roads. Only those not yet on file are driven."""
        config, model = self._config, self.workspace.model(model_name)
        plans = plan_drives(scenario, count, weathers or config.weather, lanes, config.roads, self.seed)
        drive = partial(drive_job, model, sim=SimSettings(), until_failure=until_failure)
        what = scenario, list(weathers), list(lanes), config.roads, until_failure
        return drives_on_file(self.workspace, plans, drive, model_name, *what)

    def stored(self, model_name: str) -> tuple[int, int]:
        """The images and bytes that a model needs kept, to be retrained as it was."""
        model = self.workspace.model(model_name)
        if model.info.memory_method == "all":
            paths = [self.workspace.session(note.name).path for note in model.info.sessions]
        else:
            paths = list(model.folder.glob(MEMORY_FILE))
        return model.info.memory_frames, sum(path.stat().st_size for path in paths)
