"""Hydra-style sweeps: `memory.budget=100,300` runs a command once for each value."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import islice, product
from typing import Generic, NamedTuple

from rich.text import Text

from drivecl.cli.config import Config, compose, may_sweep
from drivecl.cli.results import WORSE, Result
from drivecl.errors import InputError

MAX_RUNS = 1000


class Run(NamedTuple, Generic[Config]):
    swept: dict[str, str]  # empty where nothing is swept
    overrides: list[str]
    config: Config

    def named(self, name: str) -> str:
        return "-".join([name, *(re.sub(r"[^\w.-]", "_", value) for value in self.swept.values())])


def sweep(
    command: str, schema: type[Config], overrides: Sequence[str], before: Sequence[str] = ()
) -> list[Run[Config]]:
    """Every combination, all checked before any runs. `before` are settings that overrides may replace."""
    last = {word.partition("=")[0]: word for word in overrides}
    axes = {key: values for key, word in last.items() if (values := _swept_values(word, schema))}
    if math.prod(map(len, axes.values())) > MAX_RUNS:
        raise InputError(f"A sweep can have at most {MAX_RUNS:,} runs.")
    runs = []
    for combination in product(*axes.values()):
        swept = dict(zip(axes, combination, strict=True))
        own = [
            f"{key}={swept[key]}" if (key := word.partition("=")[0]) in swept else word for word in overrides
        ]
        runs.append(Run(swept, own, compose(command, schema, [*before, *own])))
    return runs


def combined(runs: Sequence[Run[Config]], results: Iterable[Result]) -> Result:
    pairs = list(zip(runs, results, strict=True))
    if not runs[0].swept:
        return pairs[0][1]
    return Result(
        {"runs": [{"swept": run.swept, **result.json} for run, result in pairs]},
        [
            part
            for run, result in pairs
            for part in (
                Text("\n" + " ".join(map("=".join, run.swept.items())), "bold underline"),
                *result.shown,
            )
        ],
        max((result.exit_status for _, result in pairs), key=lambda status: (status == WORSE, status)),
    )


def _swept_values(word: str, schema: type) -> list[str]:
    if not (re.search("[,(]", word) and may_sweep(word, schema)):
        return []
    from hydra.core.override_parser.overrides_parser import OverridesParser
    from hydra.errors import HydraException

    try:
        override = OverridesParser.create().parse_override(word)
        if not override.is_sweep_override():
            return []
        values = list(dict.fromkeys(islice(override.sweep_string_iterator(), MAX_RUNS + 1)))
    except (HydraException, RecursionError, ValueError):
        values = []
    if not values:
        raise InputError(f"{word[:60]!r} is no sweep. Write one as key=1,2,3 or key=range(1,4).")
    return values
