import numpy as np
import pytest
import torch

from drivecl.learning import varied_batches
from drivecl.learning.spotting import paste_boxes
from drivecl.policies.pilotnet import PilotNet
from drivecl.sim.camera import MOUNT_HEIGHT_M, Camera
from drivecl.sim.courses import simulated_rig


@pytest.mark.parametrize("camera", [Camera(), Camera(320, 160)])
def test_a_box_stands_on_the_ground_where_its_target_says(camera):
    pixels, allowed = np.full((200, 66, 200, 3), 255, np.uint8), np.arange(200) % 4 > 0
    spots, blocked = paste_boxes(
        pixels, allowed, np.zeros(200), camera, PilotNet.feature_columns_px, np.random.default_rng(0)
    )
    assert np.isnan(spots[~allowed]).all()
    spots[~allowed] = 0
    changed, pasted = (pixels != 255).any(axis=3), spots.any(axis=(1, 2))
    assert (changed.any(axis=(1, 2)) == pasted).all()
    assert not pasted[~allowed].any()
    assert pasted[allowed].mean() == pytest.approx(0.7, abs=0.1)
    for box, (presence, depth), blocks in zip(changed[pasted], spots[pasted], blocked[pasted], strict=True):
        rows, columns = np.nonzero(box)
        nearest = presence.argmax()
        assert PilotNet.feature_columns_px[nearest] == pytest.approx(
            (columns.min() + columns.max() + 1) / 2, abs=5
        )
        distance_m = 10 * 4.5 ** ((depth[nearest] / presence[nearest] + 1) / 2)
        foot_px = camera.horizon_px + camera.focal_px * MOUNT_HEIGHT_M / distance_m
        assert rows.max() + 1 == pytest.approx(foot_px * 66 / camera.height_px, abs=1)
        aside_m = abs((columns.min() + columns.max() + 1) / 2 - 100) * distance_m / Camera().focal_px
        assert blocks == (aside_m < 1.8) or abs(aside_m - 1.8) < 0.2
    assert 0 < blocked.sum() == blocked[pasted].sum()


def test_each_column_of_features_looks_where_the_targets_assume():
    network = PilotNet(simulated_rig(Camera())).cpu()
    frames = (255 * torch.rand(8, 66, 200, 3)).requires_grad_()
    columns = network.features(frames).view(8, 64, -1)
    for column, middle_px in enumerate(PilotNet.feature_columns_px):
        (gradient,) = torch.autograd.grad(columns[..., column].sum(), frames, retain_graph=True)
        assert gradient.any(dim=(0, 1, 3)).nonzero().float().mean() == pytest.approx(middle_px, abs=1)


@pytest.mark.slow
def test_no_box_is_pasted_into_a_hard_frame_or_a_retraining(tiny_loop, cli, monkeypatch):
    def watched(pixels, allowed, *arguments):
        offered.extend(allowed)
        return paste_boxes(pixels, allowed, *arguments)

    monkeypatch.setattr(varied_batches, "paste_boxes", watched)
    monkeypatch.setattr("drivecl.learning.training._STAGE_UPDATES", 10)
    for command, expected in (
        (("train", "a", "normal", "train.updates=10"), {True}),
        (("train", "b", "normal", "correction", "train.updates=30"), {True, False}),
        (("retrain", "base", "c", "normal", "augment=false", "train.updates=2"), set()),
    ):
        offered = []
        cli(*command, "memory=random")
        assert set(offered) == expected
