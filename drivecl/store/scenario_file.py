"""Scenario files: flat YAML that a person can write, and that `hunt` writes."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import yaml

from drivecl.errors import InputError, require_choice, require_options
from drivecl.world.course import LANES
from drivecl.world.own_props import MAX_PROPS, SHAPES
from drivecl.world.scenarios import Scenario
from drivecl.world.weather import WEATHERS

SUFFIXES = (".yaml", ".yml")
MAX_BYTES = 64_000

_DRIVING_KEYS = ("speed_mps", "length_m", "latency_s")
_SIDES = {"left": [-1.0, -1.0], "right": [1.0, 1.0], "both": [-1.0, 1.0]}


class ScenarioFile(NamedTuple):
    """With no weathers or lanes, the command's own defaults hold."""

    scenario: Scenario
    weathers: Sequence[str] = ()
    lanes: Sequence[str] = ()


def read_scenario_file(path: Path) -> ScenarioFile:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise InputError(f"It is larger than {MAX_BYTES:,} bytes.")
        return _interpreted(dict(_entries(yaml.compose(content))))
    except OSError as error:
        raise InputError(f"Cannot read the scenario file {path}: {error.strerror}.") from error
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line} is not valid YAML: {error.problem}.") from error
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not plain text. Save it as UTF-8.") from error
    except RecursionError as error:
        raise InputError(f"{path} is nested too deeply. Write one key: value per line.") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def scenario_file_text(file: ScenarioFile, comment: str) -> str:
    scenario, default = file.scenario, Scenario(file.scenario.name)
    entries: dict[str, object] = {"scenario": scenario.name}
    entries |= {
        key: list(names) for key, names in (("weather", file.weathers), ("lane", file.lanes)) if names
    }
    entries |= {
        key: getattr(scenario, key)
        for key in _DRIVING_KEYS
        if getattr(scenario, key) != getattr(default, key)
    }
    entries |= {name: list(values) for name, values in scenario.ranges.items()} | scenario.props
    if side := scenario.ranges.get("side"):
        entries["side"] = next(word for word, values in _SIDES.items() if values == side)
    return f"# {comment}\n{yaml.safe_dump(entries, default_flow_style=None, sort_keys=False)}"


def _entries(root: yaml.Node | None) -> Iterator[tuple[str, list[str]]]:
    """Each key with its values as typed. A YAML loader would read 020 as 16, and hide a repeated key."""
    if not isinstance(root, yaml.MappingNode):
        raise InputError("Expected lines of key: value, such as scenario: construction.")
    seen = set()
    for key, value in root.value:
        items = _pairs(key, value) if key.value in tuple(SHAPES) else _items(value)
        if not items or not all(isinstance(node, yaml.ScalarNode) for node in (key, *items)):
            raise InputError(f"Line {key.start_mark.line + 1} must give one value, or a list such as [1, 2].")
        if key.value in seen:
            raise InputError(f"{key.value!r} is given twice.")
        seen.add(key.value)
        yield key.value, [item.value for item in items]


def _items(node: yaml.Node) -> list[yaml.Node]:
    return list(node.value) if isinstance(node, yaml.SequenceNode) else [node]


def _pairs(key: yaml.Node, node: yaml.Node) -> list[yaml.Node]:
    """The numbers of a list of pairs, in one row."""
    pairs = list(map(_items, _items(node)[: MAX_PROPS + 1]))
    if any(len(pair) != 2 for pair in pairs):
        raise InputError(
            f"{key.value} takes pairs of metres ahead and to the right, such as [[60, -1.8], [65, -1.8]]."
        )
    return [item for pair in pairs for item in pair]


def _interpreted(entries: dict[str, list[str]]) -> ScenarioFile:
    if "scenario" not in entries:
        raise InputError("It names no scenario. Add a line such as scenario: construction.")
    usual = Scenario(_only("scenario", entries.pop("scenario")))
    numbers = {
        kind: [_number(kind, text) for text in entries.pop(kind)] for kind in SHAPES if kind in entries
    }
    props = {
        kind: [own[first : first + 2] for first in range(0, len(own), 2)] for kind, own in numbers.items()
    }
    for key in entries:
        require_choice(
            f"A key for {usual.name}", key, ("weather", "lane", *_DRIVING_KEYS, *usual.settings, *SHAPES)
        )
    weathers, lanes = (
        require_options(key, everything if names == [everything] else names, choices, everything)
        if (names := entries.pop(key, None))
        else []
        for key, choices, everything in (("weather", WEATHERS, "all"), ("lane", LANES, "both"))
    )
    speed_mps, length_m, latency_s = (
        _number(key, _only(key, entries.pop(key))) if key in entries else getattr(usual, key)
        for key in _DRIVING_KEYS
    )
    ranges = {key: _range(key, values) for key, values in entries.items()}
    return ScenarioFile(Scenario(usual.name, speed_mps, length_m, latency_s, ranges, props), weathers, lanes)


def _only(key: str, values: list[str]) -> str:
    if len(values) > 1:
        raise InputError(f"{key} takes one value, not a list.")
    return values[0]


def _range(key: str, values: list[str]) -> list[float]:
    if key == "side":
        require_choice(key, _only(key, values), _SIDES)
        return list(_SIDES[values[0]])
    return [_number(key, value) for value in (values * 2 if len(values) == 1 else values)]


def _number(key: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{key} must be a number, such as 1.5, not {text!r}.") from None
