import cv2
import numpy as np
import pytest
import torch
from PIL import Image

from drivecl.policies.imported.description import readouts_of
from drivecl.policies.imported.preprocessing import prepared, prepared_in_floats
from drivecl.policies.imported.settings import COLOURS, RESIZES, ModelSettings
from drivecl.store.imported import Crop, Layout, Preprocessing
from drivecl.store.records import LoggedSteering, Rig

RIG = Rig("car", 160, 120, 0, 0, "units", None)
FRAME = cv2.GaussianBlur(
    np.random.default_rng(0).integers(256, size=(120, 160, 3), dtype=np.uint8), (3, 3), 0
)


def test_it_is_what_a_udacity_owner_writes():
    picture = cv2.GaussianBlur(cv2.cvtColor(FRAME[30:105], cv2.COLOR_RGB2YUV), (3, 3), 0)
    steps = Preprocessing(Crop(30, 15), False, "yuv", 3, "linear", "-1..1")
    expected = cv2.resize(picture, (200, 66)) / 127.5 - 1
    assert np.allclose(prepared(FRAME[None], steps, Layout(66, 200), RIG)[0], expected, atol=1e-6)


def test_it_is_what_torchvision_does():
    from torchvision import transforms

    normalise = transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
    expected = normalise(transforms.ToTensor()(transforms.Resize((48, 64))(Image.fromarray(FRAME))))
    steps = Preprocessing(Crop(), False, "rgb", 1, "pillow", "imagenet")
    assert np.allclose(prepared(FRAME[None], steps, Layout(48, 64, 3, True), RIG)[0], expected, atol=1e-5)


def test_a_blackout_is_donkeycars_polygon():
    mask = cv2.fillConvexPoly(
        np.zeros_like(FRAME), np.array([[5, 45], [150, 45], [150, 100], [5, 100]]), [1] * 3
    )
    steps = Preprocessing(Crop(45, 20, 5, 10), True, "rgb", 1, "linear", "0..255")
    assert np.array_equal(prepared(FRAME[None], steps, Layout(120, 160), RIG)[0], FRAME * mask)


@pytest.mark.parametrize("resize", RESIZES)
@pytest.mark.parametrize("colour", COLOURS)
@pytest.mark.parametrize("blackout", [False, True])
def test_in_floats_it_differs_only_by_rounding(colour, resize, blackout):
    steps = Preprocessing(Crop(20, 5, 3, 8), blackout, colour, 1 + 2 * blackout, resize, "0..255")
    layout = Layout(40, 64, 1 if colour == "grey" else 3, channels_first=blackout)
    floats = prepared_in_floats(torch.from_numpy(FRAME[None]), steps, layout, RIG).numpy()
    errors = floats.clip(0, 255) - prepared(FRAME[None], steps, layout, RIG)
    assert floats.shape == layout.shape(1)
    assert np.abs(errors).max() < 2


@pytest.mark.parametrize(
    ("bin_", "recorded", "most"), [(10, 0.4, 0.8), (10, 0.25, 0.5), (19, 1.0, 0.5), (10, np.nan, 0.5)]
)
def test_a_categorical_models_throttle_range_is_read_off_the_recording(bin_, recorded, most):
    outputs = [np.eye(15)[[7, 7]], np.eye(20)[[bin_, bin_]]]
    readouts = readouts_of(ModelSettings(), outputs, np.full(2, recorded), LoggedSteering())
    assert readouts["throttle"].gain == most / 20
