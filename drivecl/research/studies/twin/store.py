"""One camera's and seed's recordings, models and drives. Only plain files pass from world to model."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import torch

from drivecl.driving.runner import drive_in
from drivecl.loop.retrain import retrain
from drivecl.loop.settings import RetrainConfig, TrainConfig
from drivecl.loop.train import train
from drivecl.metrics.scores import Outcome, Tally
from drivecl.policies.kinds import load_network, save_weights
from drivecl.research.studies.made_once import drives_on_file, made_once
from drivecl.research.studies.settings import TwinConfig
from drivecl.research.studies.twin.recording import write_recording
from drivecl.sim.twin import TwinWorld
from drivecl.sim.twin_cameras import CAMERAS
from drivecl.store.importing.importer import import_recording
from drivecl.store.importing.settings import ImportConfig
from drivecl.store.workspace import Store
from drivecl.world.course import LANES, DrivePlan, plan_drives
from drivecl.world.episode import Episode
from drivecl.world.scenarios import Scenario

ROAD_S = 12.0

_SPEEDS_MPS = (12.0, 15.0, 18.0)  # of the recorded roads in turn; true drives have the usual 15


def recorded_roads(numbers: range, seed: int) -> list[DrivePlan]:
    return [
        DrivePlan(
            Scenario("normal", speed_mps, ROAD_S * speed_mps),
            "day",
            LANES[number % 2],
            "recording",
            seed,
            number,
        )
        for number in numbers
        for speed_mps in [_SPEEDS_MPS[number % len(_SPEEDS_MPS)]]
    ]


class TwinStore:
    def __init__(self, studies: Path, config: TwinConfig, camera: str, seed: int) -> None:
        self.workspace, self.camera, self.seed = Store(studies / f"twin-{camera}-{seed}"), camera, seed
        self._config = config

    def laps(self) -> str:
        return self._imported("laps", recorded_roads(range(self._config.record_drives), self.seed))

    def other_footage(self) -> str:
        """Roads that no model trains on."""
        first = self._config.record_drives
        return self._imported(
            "other", recorded_roads(range(first, first + self._config.footage_drives), self.seed)
        )

    def correction(self) -> str:
        """As `capture` makes one: a merge at roadworks, and a pass in the open lane."""
        plans = plan_drives(Scenario("construction"), len(LANES), ["day"], LANES, "recording", self.seed)
        return self._imported("correction", plans, correction=True)

    def trained(self, share: float = 1.0, recovery: bool = True) -> str:
        """With a share of the usual updates."""
        usual, laps = self._config.train, self.laps()
        config = TrainConfig(
            self.seed, replace(usual, updates=max(1, round(share * usual.updates)), recovery=recovery)
        )
        return made_once(
            self.workspace, "model", lambda name: train(self.workspace, name, [laps], config), laps, config
        )

    def corrected(self) -> str:
        base, correction, config = (
            self.trained(),
            self.correction(),
            RetrainConfig(self.seed, train=self._config.retrain),
        )

        def make(name: str) -> None:
            retrain(self.workspace, base, name, [correction], config)

        return made_once(self.workspace, "corrected", make, base, correction, config)

    def altered(self, gain: float, bias: float = 0.0) -> str:
        """The usual model, with its steering multiplied, and then moved by a share of the labels' spread."""
        base = self.workspace.model(self.trained())

        def make(name: str) -> None:
            network = load_network(base)
            weights, offset = network.get_submodule("head.4").parameters()
            with torch.no_grad(), self.workspace.new_model(name) as (folder, _):
                weights.mul_(gain)
                offset.mul_(gain).add_(bias)
                save_weights(network, folder)
                replace(base.info, memory_method="none", memory_frames=0).write(folder, base.learned())

        return made_once(self.workspace, "altered", make, base.name, gain, bias)

    def true_drives(self, model_name: str, scenario: str = "normal") -> list[Tally]:
        """In the world itself, under the simulators' judge."""
        config, model = self._config, self.workspace.model(model_name)
        plans = plan_drives(Scenario(scenario), config.drives, ["day"], LANES, config.roads, self.seed)

        def drive(episodes: Sequence[Episode]) -> list[Outcome]:
            with closing(TwinWorld(CAMERAS[self.camera])) as world:
                return drive_in(world, model, episodes, until_failure=True)

        return drives_on_file(self.workspace, plans, drive, model_name, scenario, config.roads)

    def _imported(self, label: str, plans: Sequence[DrivePlan], correction: bool = False) -> str:
        def make(name: str) -> None:
            with (
                self.workspace.staging.folder(f"{name}.files", wait=True) as folder,
                closing(TwinWorld(CAMERAS[self.camera])) as world,
            ):
                noise_seed = self.seed, plans[0].number, correction
                write_recording(
                    world, list(map(Episode.of, plans)), folder, noise_seed, hazards_only=correction
                )
                import_recording(self.workspace, folder, name, ImportConfig(correction=correction))

        return made_once(self.workspace, label, make, plans)


# The models that are ranked, by what was done to them.
VARIANTS: dict[str, Callable[[TwinStore], str]] = {
    "usual": TwinStore.trained,
    "no recovery views": lambda store: store.trained(recovery=False),
    "a tenth of the updates": lambda store: store.trained(0.1),
    "a tenth, no recovery views": lambda store: store.trained(0.1, recovery=False),
    "a fortieth of the updates": lambda store: store.trained(0.025),
    "steering times 0.4": lambda store: store.altered(0.4),
    "steering biased": lambda store: store.altered(1.0, bias=0.8),
}
