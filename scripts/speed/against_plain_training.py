"""A first training on the demo's `normal`, reading included, against a plain float32 PyTorch loop."""

import argparse
import sqlite3
from collections.abc import Callable
from contextlib import closing
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from drivecl.arrays import Floats, Pixels
from drivecl.driving.scored import ScoredPolicy
from drivecl.learning.checkpoint import Checkpoint
from drivecl.learning.frames import FrameSet, trainable
from drivecl.learning.settings import TrainSettings
from drivecl.learning.training import fit
from drivecl.metrics.scores import score
from drivecl.policies.inputs import Framing
from drivecl.policies.pilotnet import PilotNet
from drivecl.policies.policy import STEERING
from drivecl.runtime.allocator import keep_freed_memory
from drivecl.runtime.torch_threads import sharing_the_machine
from drivecl.sim.camera import Camera
from drivecl.sim.courses import BuiltinCourses
from drivecl.sim.settings import SimSettings
from drivecl.store.cache import Cache
from drivecl.store.images import decode
from drivecl.store.recipe import KNOWN_CAMERA
from drivecl.store.records import Rig
from drivecl.store.session import Session
from drivecl.store.workspace import Store
from drivecl.world.course import LANES, plan_drives
from drivecl.world.episode import Episode
from drivecl.world.scenarios import Scenario
from drivecl.world.weather import WEATHERS
from timing import best_s


def planes(frames: Any) -> Tensor:
    return torch.tensor(frames).movedim(-1, -3).contiguous() / 127.5 - 1


Pilot = Callable[[Pixels], Floats]


class AsPolicy(NamedTuple):
    rig: Rig
    pilot: Pilot

    def controls(self, frames: Pixels) -> dict[str, Floats]:
        return {STEERING: self.pilot(frames)}


class Frames(Dataset[tuple[Tensor, Any]]):
    def __init__(self, session: Session) -> None:
        self.positions, self.database = trainable(session), sqlite3.connect(session.path)
        self.labels = session.index["label"][self.positions].astype(np.float32)
        self.scale = float(self.labels.std())

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, number: int) -> tuple[Tensor, Any]:
        row = self.database.execute("SELECT encoded FROM images WHERE id = ?", [int(self.positions[number])])
        return planes(decode(row.fetchone()[0])), self.labels[number] / self.scale


def plainly(session: Session, settings: TrainSettings) -> Pilot:
    """The same layers with Adam, and no augmentation."""
    frames, layers = Frames(session), PilotNet(session.info.rig)
    network = nn.Sequential(layers.convolutions, layers.embedding, layers.head, nn.Flatten(0))
    network.to("cpu", memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    optimiser = torch.optim.Adam(network.parameters(), settings.learning_rate)
    with closing(frames.database):
        for images, labels in islice(DataLoader(frames, settings.batch_size, shuffle=True), settings.updates):
            optimiser.zero_grad()
            nn.functional.mse_loss(network(images), labels).backward()
            optimiser.step()
    return lambda pixels: frames.scale * network(planes(pixels)).detach().numpy()


def by_drivecl(session: Session, settings: TrainSettings) -> Pilot:
    keep_freed_memory()
    frames = FrameSet([session], Framing(session.info.rig))
    network = PilotNet(session.info.rig, float(frames.labels.std()))
    with TemporaryDirectory() as folder, sharing_the_machine():
        fit(network, frames, settings, KNOWN_CAMERA, 0, "training", Checkpoint(Cache(Path(folder))))
    return network.predict


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--updates", type=int, default=TrainSettings.updates)
    parser.add_argument("--drives", type=int, default=28)
    arguments = parser.parse_args()
    session, settings = (
        Store(arguments.workspace).session("normal"),
        TrainSettings(arguments.updates),
    )
    plans = plan_drives(Scenario(), arguments.drives, list(WEATHERS), LANES, "dev", 0)
    pilots: list[Pilot] = []
    for train in (plainly, by_drivecl):
        torch.manual_seed(0)
        seconds = best_s(lambda: pilots.append(train(session, settings)), 1)  # noqa: B023
        print(
            train.__name__,
            f"{seconds:.1f} s, {settings.updates * settings.batch_size / seconds:.0f} frames/s",
        )
        if plans:
            print(
                " ",
                score(
                    ScoredPolicy(
                        BuiltinCourses(SimSettings(), Camera()), AsPolicy(session.info.rig, pilots[-1])
                    ).drive_all(list(map(Episode.of, plans)))
                ),
            )
