import re
from pathlib import Path

import numpy as np
import pytest

from drivecl.cockpit.controls import Command, Input, Wheel
from drivecl.cockpit.settings import HumanSettings
from drivecl.cockpit.window import _COMMAND_KEYS
from drivecl.sim.kinds import new_environment
from drivecl.sim.settings import SimSettings
from drivecl.sim.simulator import Held

# isort: split
import pygame


def turned_deg(wheel, given, steps, model_deg=None):
    return 25 * np.array([wheel.turn(given, model_deg and model_deg / 25) for _ in range(steps)])


def test_a_key_ramps_to_its_reach_and_back():
    wheel = Wheel(HumanSettings(), new_environment(SimSettings()), 0.0, human=True)
    assert turned_deg(wheel, Input(keys=1), 30) == pytest.approx(np.minimum(np.arange(1, 31) * 6 / 21, 6))
    assert turned_deg(wheel, Input(), 30) == pytest.approx(np.maximum(6 - np.arange(1, 31) * 6 / 21, 0))


@pytest.mark.parametrize(("stick", "expected_deg"), [(0.09, 0), (-0.1, 0), (0.55, 3), (-1, -6)])
def test_a_stick_has_a_dead_zone_and_no_step_at_its_edge(stick, expected_deg):
    wheel = Wheel(HumanSettings(dead_zone=0.1), new_environment(SimSettings()), 0.0, human=False)
    assert turned_deg(wheel, Input(gamepad=stick), 20, model_deg=1e-9)[-1] == pytest.approx(
        expected_deg, abs=1e-6
    )
    assert wheel.human == bool(expected_deg)


@pytest.mark.parametrize("given", [Input(keys=1), Input(gamepad=1), Input(mouse=1)])
def test_any_input_takes_over_at_once_and_neither_handover_jerks(given):
    wheel = Wheel(HumanSettings(), new_environment(SimSettings()), 0.0, human=False)
    before = turned_deg(wheel, Input(), 3, model_deg=-2)
    first = turned_deg(wheel, given, 1, model_deg=-2)
    assert wheel.human
    held = turned_deg(wheel, given, 40, model_deg=-2)
    wheel.hand_back()
    after = turned_deg(wheel, Input(), 20, model_deg=-2)
    assert (before[-1], held[-1], after[-1]) == pytest.approx((-2, 6, -2))
    assert first[0] > -2
    assert np.abs(np.diff([*before, *first, *held, *after])).max() < 0.7
    assert not wheel.human


def test_a_button_held_in_the_simulators_window_counts_once():
    held = Held(-1, 0.5, 1 << Command.ERASE.value)
    assert Input(gamepad=0.1).joined(held, Held()) == Input(-1, 0.5, None, (Command.ERASE,))
    assert Input().joined(held, held).commands == ()


def test_unitys_window_has_the_same_keys_in_the_same_order():
    agent = (Path(__file__).parents[2] / "unity_env/Assets/Engine/CarAgent.cs").read_text()
    names = re.findall(r"KeyCode\.(\w+)", re.search(r"CommandKeys =(.*?);", agent, re.DOTALL)[1])
    keys = [getattr(pygame, f"K_{name.upper() if name[1:] else name.lower()}") for name in names]
    assert [_COMMAND_KEYS[key].value for key in keys] == [command.value for command in Command]
