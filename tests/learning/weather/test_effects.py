import numpy as np
import pytest
import torch

from drivecl.learning.checkpoint import Checkpoint
from drivecl.learning.settings import CycleGanSettings
from drivecl.learning.weather.cyclegan import shrink, train_cyclegan
from drivecl.learning.weather.effects import MIN_CLEAR_SHARE, Effects
from drivecl.store.cache import Cache


@pytest.mark.parametrize("seed", range(3))
def test_no_weights_make_an_effect_erase_or_move_a_detail(seed):
    effects, picture = Effects(), torch.zeros(4, 3, 66, 200)
    for parameter in effects.parameters():
        torch.nn.init.normal_(parameter, 20, 20, torch.Generator().manual_seed(seed))
    marked = picture.clone()
    marked[..., 40, 90] = 1
    change = effects(marked, np.random.default_rng(0)) - effects(picture, np.random.default_rng(0))
    assert change[..., 40, 90].min() >= MIN_CLEAR_SHARE - 1e-5
    assert torch.equal(change != 0, marked != 0)


def glow(frames):
    """How far the brightest column of sky wanders between the frames."""
    return frames[:, :22].mean(axis=(1, 3)).argmax(axis=1).std()


def streaks(frames):
    """Fine upright edges, in the sky and far ahead."""
    return np.abs(np.diff(frames.astype(float), 2, axis=2)).std(axis=0).mean()


def shade(frames):
    """How much darker the darkest row of near road gets."""
    return frames[:, 30:, 80:120].mean(axis=(2, 3)).min(axis=1).std()


@pytest.mark.slow
def test_each_weather_teaches_its_own_effect_and_evening_none(taper_view, tmp_path):
    def views(weather, numbers):
        return shrink(np.stack([taper_view(weather, number).frame for number in numbers]), 100)

    day, original, copies = views("day", range(1, 41)), taper_view("day").frame, {}
    for weather in ("evening", "glare", "rain", "shadows"):
        target, checkpoint = views(weather, range(41, 81)), Checkpoint(Cache(tmp_path), weather)
        gan = train_cyclegan(day, target, CycleGanSettings(), 0, "test", checkpoint)
        copies[weather] = gan.translate(np.stack([original] * 32))
    for weather, measure in (("glare", glow), ("rain", streaks), ("shadows", shade)):
        assert measure(copies[weather]) > 3 * measure(copies["evening"]), weather
