import numpy as np

from drivecl.selection.surrogate import most_promising

NOISE = 0.3


def kernel(first, second):
    squared = ((first[:, None] - second[None]) ** 2).sum(axis=2)
    return (np.exp(-squared / 8) + np.exp(-squared / 2)) / 2


def test_picks_match_refitting_the_process_after_each():
    rng = np.random.default_rng(0)
    tried, values, candidates = rng.normal(size=(20, 3)), rng.normal(size=20), rng.normal(size=(60, 3))

    def weights(known):
        return kernel(candidates, known) @ np.linalg.inv(kernel(known, known) + NOISE * np.eye(len(known)))

    mean, picks = weights(tried) @ ((values - values.mean()) / values.std()), []
    for _ in range(8):
        known = np.concatenate([tried, candidates[picks]])
        bounds = mean + np.sqrt(1 - (weights(known) * kernel(candidates, known)).sum(axis=1))
        bounds[picks] = -np.inf
        picks.append(bounds.argmax())
    assert most_promising(tried, values, candidates, 8).tolist() == picks


def test_equal_values_give_different_picks_away_from_what_was_tried():
    candidates = np.array([[0.0], [0.1], [10.0], [10.1], [-10.0]])
    picks = most_promising(np.zeros((3, 1)), np.ones(3), candidates, 2)
    assert sorted(candidates[picks, 0].round()) == [-10, 10]
