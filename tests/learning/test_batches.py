from itertools import islice

import numpy as np
import pytest

from drivecl.learning.batches import batches


def test_batches_follow_the_chances_and_each_has_the_same_mix():
    chances = np.concatenate([np.full(5, 0.05), [0.0], np.full(100, 0.0075)])
    drawn = np.stack(list(islice(batches(chances, 16, np.random.default_rng(0)), 4000)))
    assert ((drawn < 5).sum(axis=1) == 4).all()
    assert np.bincount(drawn.ravel()) / drawn.size == pytest.approx(chances, rel=0.15)
