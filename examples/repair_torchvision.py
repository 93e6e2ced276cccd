"""Repair a torchvision network that was trained elsewhere, and get its weights back.

A number after the file's name scales the training and the drives: 0.05 is a quick trial.
"""

import sys
import tempfile
from pathlib import Path

import gymnasium
import numpy as np
import torch
from safetensors.torch import load_file
from torch import nn
from torchvision.models import shufflenet_v2_x0_5

import drivecl

EFFORT = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
OUTPUT_PER_STEERING = 20.0


def train_elsewhere(network: nn.Module) -> None:
    """Stands for your own training: plain torch, on frames of the expert keeping its lane."""
    environment, rng = gymnasium.make("drivecl/LaneKeeping-v0", weather="day"), np.random.default_rng(0)
    frames, labels = [], []
    for road in range(max(1, round(20 * EFFORT))):
        (frame, info), over, noise = environment.reset(seed=road), False, 0.0
        while not over:
            frames.append(frame)
            labels.append(OUTPUT_PER_STEERING * info["expert_steering"])
            noise = 0.95 * noise + rng.normal(0, 0.01)
            action = np.array([info["expert_steering"] + noise], np.float32)
            frame, _, failed, finished, info = environment.step(action)
            over = failed or finished
    pictures, targets = torch.from_numpy(np.stack(frames)).permute(0, 3, 1, 2), torch.tensor(labels)
    optimiser, updates = torch.optim.Adam(network.parameters()), round(600 * EFFORT)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=updates)
    for _ in range(updates):
        rows = torch.randint(len(targets), (16,))
        optimiser.zero_grad()
        nn.functional.mse_loss(network(pictures[rows] / 255)[:, 0], targets[rows]).backward()
        optimiser.step()
        schedule.step()


if __name__ == "__main__":
    torch.manual_seed(0)
    network = shufflenet_v2_x0_5(num_classes=1)
    train_elsewhere(network)
    with tempfile.TemporaryDirectory() as folder:
        workspace, drives = drivecl.Workspace(folder), max(2, round(20 * EFFORT))
        workspace.record("normal", drives=drives, weather="day")
        print(
            workspace.import_(
                network, "mine", like="normal", model={"steering_scale": 1 / OUTPUT_PER_STEERING}
            )
        )
        workspace.capture("mine", "correction", scenario="construction", takeovers=max(1, round(4 * EFFORT)))
        workspace.retrain("mine", "fixed", "correction", train={"updates": round(500 * EFFORT)})
        print(workspace.compare("mine", "fixed", weather="day", drives=drives, roads="dev", report=False))
        print(workspace.export("fixed", Path(folder, "fixed.safetensors")))
        print(network.load_state_dict(load_file(Path(folder, "fixed.safetensors"))))
