import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from drivecl.learning.features import Features
from drivecl.learning.frames import FrameSet
from drivecl.learning.memory import SELECTORS, choose_memory, least_budget, origin_quotas
from drivecl.policies.inputs import Framing
from drivecl.policies.kinds import load_network
from drivecl.selection import select, steering_bins, tf_idf


@pytest.mark.parametrize(
    ("budget", "first", "corrections", "quotas"),
    [
        (51, 1000, [], [51]),
        (51, 1000, [500], [26, 25]),
        (100, 1000, [500, 500], [50, 25, 25]),
        (100, 1000, [10, 500], [50, 10, 40]),
        (100, 1000, [10], [90, 10]),
        (100, 20, [500], [20, 80]),
        (1, 1000, [500], [1, 0]),
    ],
)
def test_the_first_training_keeps_half_and_unused_places_pass_on(budget, first, corrections, quotas):
    assert origin_quotas(budget, first, corrections) == quotas


@pytest.mark.slow
@pytest.mark.parametrize("method", SELECTORS)
def test_every_selector_fills_the_budget_from_training_frames_alone(tiny_loop, method):
    normal = tiny_loop.session("normal")
    frames = FrameSet([normal, tiny_loop.session("correction")], Framing(normal.info.rig))
    features = Features(load_network(tiny_loop.model("base")), frames)
    kept = choose_memory(features, np.arange(len(frames)) % 3.0, [normal.info.uid], method, 41, 11, 0)
    assert (kept % 3 > 0).all()
    assert len(set(kept)) == 41
    assert np.bincount(frames.owners[kept]).tolist() == [21, 20]
    assert normal.index["train"][frames.positions[frames.owners == 0]].all()
    assert normal.index["held_out"].any()


@pytest.mark.slow
def test_the_default_keeps_the_frames_that_weigh_most(tiny_loop):
    correction = tiny_loop.session("correction")
    frames = FrameSet([correction], Framing(correction.info.rig))
    features, decisive = Features(load_network(tiny_loop.model("base")), frames), np.arange(len(frames)) < 40
    even, weighted = (
        decisive[choose_memory(features, weights, [correction.info.uid], "submodular", 20, 11, 0)].sum()
        for weights in (np.ones(len(frames)), np.where(decisive, 1000.0, 1.0))
    )
    assert even <= 5
    assert weighted >= 15


@pytest.mark.slow
@pytest.mark.parametrize("rows_in_ram", [0, 10_000])
def test_paper_is_tf_idf_and_square_roots_with_equal_shares(tiny_loop, monkeypatch, rows_in_ram):
    monkeypatch.setattr("drivecl.learning.features._MAX_ROWS_IN_RAM", rows_in_ram)
    monkeypatch.setattr(
        "drivecl.learning.features.mixed_precision", lambda: torch.autocast("cpu", enabled=False)
    )
    normal, network = tiny_loop.session("normal"), load_network(tiny_loop.model("base"))
    frames = FrameSet([normal], Framing(normal.info.rig))
    with torch.inference_mode():
        pixels = torch.from_numpy(normal.images(frames.positions)).to(network.steering_scale.device)
        scores = tf_idf(network.features(pixels).cpu().numpy())
    expected = select(scores, 15, partitions=steering_bins(frames.labels, 5))
    everything = np.ones(len(frames))
    kept = choose_memory(Features(network, frames), everything, [normal.info.uid], "paper", 15, 5, 0)
    assert kept.tolist() == expected.tolist()


@given(st.integers(1, 300), st.integers(1, 300), st.lists(st.integers(0, 100), max_size=9))
def test_quotas_fill_the_budget_and_never_pass_it(budget, first_size, correction_sizes):
    quotas, sizes = origin_quotas(budget, first_size, correction_sizes), [first_size, *correction_sizes]
    assert sum(quotas) == min(budget, sum(sizes))
    assert all(0 <= quota <= size for quota, size in zip(quotas, sizes, strict=True))
    assert quotas[0] >= min(first_size, budget / 2)


@given(st.integers(1, 300), st.lists(st.integers(1, 100), min_size=1, max_size=12), st.integers(0, 50))
def test_from_the_least_budget_on_every_correction_keeps_its_floor(first_size, correction_sizes, spare):
    quotas = origin_quotas(
        least_budget(first_size, correction_sizes, 16) + spare, first_size, correction_sizes
    )
    assert all(quota >= min(16, size) for quota, size in zip(quotas[1:], correction_sizes, strict=True))
