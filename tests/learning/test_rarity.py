from collections import Counter

import numpy as np
import pytest

from drivecl.learning.features import to_unit_length
from drivecl.learning.memory import SELECTORS, _Pool
from drivecl.learning.rarity import Rarity
from drivecl.runtime.jobs import INLINE


def long_tail(rng):
    """Four small groups, each a little aside from one wide cloud."""
    groups = np.concatenate([np.zeros(2940, int), np.repeat([1, 2, 3, 4], 15)])
    rows = 1 + rng.normal(0, 0.1, (len(groups), 40))
    rows[np.arange(len(groups)), groups] += 1.2 * (groups > 0)
    return groups, to_unit_length(rows)


def test_rarity_is_the_distance_to_the_nearest_hundredth_as_a_slow_search_finds_it():
    _, rows = long_tail(np.random.default_rng(0))
    usual, some = rows[::10], rows[2900:]
    within = [
        np.array([sorted(np.linalg.norm(usual - row, axis=1))[3] for row in own]) for own in (some, usual)
    ]
    assert Rarity(usual)(some) == pytest.approx(within[0] ** 4 / np.median(within[1] ** 4), rel=1e-4)


def test_equal_frames_a_lone_frame_and_a_wild_one_have_a_bounded_rarity():
    same, wild = np.eye(2)[[0] * 5], np.eye(2)[[1]]
    assert Rarity(same)(same).tolist() == Rarity(same[:1])(same).tolist() == [1] * 5
    assert Rarity(same)(wild).tolist() == [50]


def test_a_first_trainings_memory_keeps_rare_groups_that_density_alone_loses():
    groups, rows = long_tail(np.random.default_rng(0))

    def kept(is_mixed):
        flat = np.zeros(len(rows), int)
        pool = _Pool(
            lambda numbers: rows[numbers],
            flat,
            flat,
            np.ones(len(rows)),
            np.full(len(rows), None),
            is_mixed,
            INLINE,
        )
        return np.bincount(groups[SELECTORS["submodular"](pool, 12, np.random.default_rng(0))], minlength=5)

    assert kept(True).all()
    assert not kept(False).all()


@pytest.mark.parametrize(("budget", "floor"), [(60, 8), (12, 4)])
def test_a_weather_in_which_nothing_is_rare_keeps_enough_for_a_cyclegan(budget, floor):
    _, rows = long_tail(np.random.default_rng(0))
    weathers, flat = np.array(["fog"] * 500 + ["rain"] * 2 + ["day"] * 2498, object), np.zeros(3000, int)
    rows[:502] = rows[0]
    pool = _Pool(lambda numbers: rows[numbers], flat, flat, np.ones(3000), weathers, True, INLINE)
    picks = SELECTORS["submodular"](pool, budget, np.random.default_rng(0))
    assert len(set(picks)) == budget
    assert Counter(weathers[picks]) == {"fog": floor, "rain": 2, "day": budget - floor - 2}
