from itertools import islice

import numpy as np
import pytest

from drivecl.learning.batches import batches, replay_chances, surprises
from drivecl.learning.frames import FrameSet
from drivecl.policies.inputs import Framing
from drivecl.policies.kinds import load_network


def test_batches_follow_the_chances_and_each_has_the_same_mix():
    chances = np.concatenate([np.full(5, 0.05), [0.0], np.full(100, 0.0075)])
    drawn = np.stack(list(islice(batches(chances, 16, np.random.default_rng(0)), 4000)))
    assert ((drawn < 5).sum(axis=1) == 4).all()
    assert np.bincount(drawn.ravel()) / drawn.size == pytest.approx(chances, rel=0.15)


@pytest.mark.slow
def test_new_frames_are_drawn_by_how_wrongly_the_parent_steers(tiny_loop):
    model, correction = tiny_loop.model("base"), tiny_loop.session("correction")
    frames, network = FrameSet([model.memory(), correction], Framing(model.info.rig)), load_network(model)
    new = frames.of([correction])
    errors = np.abs(network.predict(correction.images(frames.positions[new])) - frames.labels[new])
    expected = errors + errors.mean() / 4
    weights = surprises(network, frames, new)
    chances = replay_chances(frames, ~new, weights, model.info.lineage[0].origins, 0.6)
    assert (weights[~new] == 1).all()
    assert chances[new] == pytest.approx(0.4 * expected / expected.sum(), rel=0.05)
