from dataclasses import replace

import numpy as np
import pytest
import torch

from drivecl.learning.checkpoint import Checkpoint
from drivecl.learning.settings import GENERATORS, CycleGanSettings
from drivecl.learning.weather.cyclegan import CycleGan, shrink, train_cyclegan
from drivecl.learning.weather.gan_networks import MAX_LOG_GAIN, FieldGenerator
from drivecl.learning.weather.structure import keeps_structure
from drivecl.sim.builtin import BuiltinSimulator
from drivecl.sim.camera import Camera
from drivecl.store.cache import Cache
from drivecl.world.shapes import TRAFFIC_CONE


@pytest.mark.slow
@pytest.mark.parametrize("generator", GENERATORS)
@pytest.mark.parametrize("mixed", [False, True])
def test_each_generator_trains_keeps_any_frame_size_and_round_trips(generator, mixed, tmp_path, monkeypatch):
    # The CPU's autocast stands in for a GPU's.
    monkeypatch.setattr(
        "drivecl.learning.weather.cyclegan.gpu_precision", lambda: torch.autocast("cpu", enabled=mixed)
    )
    frames = np.random.default_rng(0).integers(0, 256, (4, 41, 67, 3), np.uint8)
    gan = train_cyclegan(
        frames,
        frames // 2,
        CycleGanSettings(generator, updates=3, batch_size=1),
        0,
        "test",
        Checkpoint(Cache(tmp_path)),
    )
    (tmp_path / "gan").write_bytes(gan.as_bytes())
    translated = CycleGan.load(tmp_path / "gan", generator).translate(frames)
    assert translated.shape == frames.shape
    assert np.array_equal(translated, gan.translate(frames))
    assert not np.array_equal(translated, frames)


@pytest.mark.parametrize("target", ["evening", "night"])
@pytest.mark.slow
def test_unpaired_frames_teach_it_a_weather(taper_view, target, tmp_path):
    day, other = (
        np.stack([taper_view(weather, number).frame for number in numbers])
        for weather, numbers in (("day", range(1, 25)), (target, range(25, 49)))
    )
    gan = train_cyclegan(
        shrink(day, 64), shrink(other, 64), CycleGanSettings(), 0, "test", Checkpoint(Cache(tmp_path))
    )
    original, truth = taper_view("day").frame, taper_view(target).frame.astype(int)
    (generated,) = gan.translate(original[None])
    assert np.abs(generated - truth).mean() < np.abs(original - truth).mean() / 4
    assert keeps_structure(original, generated)


def test_no_weights_make_the_field_generator_erase_a_detail():
    generator = FieldGenerator()
    with torch.random.fork_rng():
        torch.manual_seed(0)
        for parameter in generator.terms.parameters():
            torch.nn.init.normal_(parameter, std=100)
    picture = torch.zeros(1, 3, 66, 200)
    marked = picture.clone()
    marked[..., 40, 90] = 1
    assert (generator(marked) - generator(picture))[..., 40, 90].min() > 0.95 * np.exp(-MAX_LOG_GAIN)


@pytest.mark.parametrize("number", range(4))
def test_the_check_passes_weather_and_catches_lost_cones(taper_view, number):
    view = taper_view("day", number)

    def evening_with(shape):
        scene = taper_view("evening", number).course.scene
        props = tuple(
            prop._replace(shape=shape) if prop.shape is TRAFFIC_CONE else prop for prop in scene.props
        )
        simulator = BuiltinSimulator(Camera())
        simulator.load(0, replace(scene, props=props))
        return simulator.look([(0, view.pose)])[0]

    green = tuple(replace(part, colour=(0.2, 0.6, 0.2)) for part in TRAFFIC_CONE.parts)
    tinted = (view.frame * [0.6, 0.45, 0.4] + 8).astype(np.uint8)
    assert keeps_structure(view.frame, tinted)
    clear = np.interp(np.arange(66), (10, 22, 30), (0.5, 0.2, 0.7))[:, None, None]
    assert keeps_structure(view.frame, (195 + clear * (view.frame - 195.0)).astype(np.uint8))
    assert not keeps_structure(view.frame, np.roll(tinted, 4, axis=1))
    faithful = evening_with(TRAFFIC_CONE)
    for damaged in (
        evening_with(replace(TRAFFIC_CONE, visible_m=0.1)),
        evening_with(replace(TRAFFIC_CONE, parts=green)),
    ):
        changed = (damaged != faithful).any(axis=2, keepdims=True)
        assert not keeps_structure(view.frame, np.where(changed, damaged, tinted))
