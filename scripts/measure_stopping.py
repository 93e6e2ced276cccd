"""Simulate `compare`'s stopping rule on made-up models whose failure rates and p_sm are known."""

import argparse
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from drivecl.metrics.pairs import Pair
from drivecl.metrics.verdict import drive_until_settled
from drivecl.world.course import LANES, plan_drives
from drivecl.world.scenarios import Scenario
from drivecl.world.weather import WEATHERS

CELLS = [(plan.weather, plan.lane) for plan in plan_drives(Scenario(), 14, list(WEATHERS), LANES, "dev", 0)]
WINDOWS = 24  # in a drive of 12 s


class MadeUp(NamedTuple):
    """A model on one scenario. Its drives fail, and its windows are shaky, independently of another's."""

    fails: float | Callable[[str, str], float] = 0.0  # a chance, or the chance in each weather and lane
    p_sm: float = 0.05

    def drive(self, cells: Sequence[tuple[str, str]], rng: np.random.Generator) -> list[tuple[bool, int]]:
        chances = [self.fails(*cell) if callable(self.fails) else self.fails for cell in cells]
        # Some roads are much shakier than others.
        shaky = rng.binomial(WINDOWS, rng.beta(3 * self.p_sm, 3 * (1 - self.p_sm), len(cells)))
        return list(zip((rng.random(len(cells)) < chances).tolist(), shaky.tolist(), strict=True))


Suite = Mapping[str, tuple[MadeUp, MadeUp]]  # each scenario's old and new model


def beside_a_sound_one(old: MadeUp, new: MadeUp) -> Suite:
    return {"sound": (MadeUp(), MadeUp()), "changed": (old, new)}


CASES: dict[str, Suite] = {
    **{
        f"both fail {rate:.0%}": beside_a_sound_one(MadeUp(rate), MadeUp(rate))
        for rate in (0, 0.02, 0.2, 0.5)
    },
    "both fail 5%, in nine scenarios": {str(number): (MadeUp(0.05), MadeUp(0.05)) for number in range(9)},
    **{
        f"failures from {old:.0%} to {new:.0%}": beside_a_sound_one(MadeUp(old), MadeUp(new))
        for old, new in ((0, 0.02), (0, 0.05), (0.02, 0.07), (0.2, 0.25), (0, 0.1), (0.2, 0.3))
    },
    "85% of one weather fails": beside_a_sound_one(
        MadeUp(), MadeUp(lambda weather, _: 0.85 * (weather == "fog"))
    ),
    "left lane mended, right lane lost at night": beside_a_sound_one(
        MadeUp(lambda _, lane: lane == "left"), MadeUp(lambda *cell: cell == ("night", "right"))
    ),
    **{f"p_sm from 0.05 to {p_sm}": beside_a_sound_one(MadeUp(), MadeUp(p_sm=p_sm)) for p_sm in (0.15, 0.2)},
}


def trial(suite: Suite, rng: np.random.Generator) -> tuple[str, int]:
    """Whether it passed, or else the verdict; and the most drives that a scenario took."""
    pairs: dict[str, list[Pair]] = {name: [] for name in suite}

    def drive(names: Sequence[str], count: int) -> dict[str, list[Pair]]:
        for name in names:
            cells = list(islice(cycle(CELLS), len(pairs[name]), count))
            pairs[name] += [
                Pair(cell[0], cell[1], (old[0], new[0]), (WINDOWS, WINDOWS), (old[1], new[1]))
                for cell, old, new in zip(cells, *(one.drive(cells, rng) for one in suite[name]), strict=True)
            ]
        return pairs

    verdict = drive_until_settled(list(suite), drive)
    return "pass" if verdict.passes else verdict.word, max(map(len, pairs.values()))


def rates(suite: Suite, trials: int, seed: int = 0) -> tuple[dict[str, float], float]:
    """The share of trials with each result, and the median of their drives."""
    rng = np.random.default_rng(seed)
    words, drives = zip(*(trial(suite, rng) for _ in range(trials)), strict=True)
    counts = Counter(words)
    return {word: counts[word] / trials for word in ("pass", "inconclusive", "regression")}, float(
        np.median(drives)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for title, case in CASES.items():
        shares, median = rates(case, options.trials, options.seed)
        print(
            f"| {title} |", *(f"{share:.1%} |" for share in shares.values()), f"{median:,.0f} |", flush=True
        )
