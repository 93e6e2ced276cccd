import re
from pathlib import Path

import pytest

from drivecl.store.scenario_file import read_scenario_file


def examples(page, language="python"):
    text = (Path(__file__).parent.parent / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.mark.parametrize(("number", "result"), [(0, "rewarded"), (1, "p_sm"), (2, "cars")])
def test_the_python_examples_run(number, result):
    names = {}
    exec(examples("python.md")[number], names)
    assert result in names


def test_the_unity_example_runs_on_the_stand_in(stand_in):
    names = {"build": stand_in()}
    exec(examples("unity.md")[0], names)
    assert names["reward"] > 0.9


def test_the_scenario_file_example_reads(tmp_path):
    path = tmp_path / "example.yaml"
    path.write_text(examples("scenarios.md", "yaml")[0], encoding="utf-8")
    assert read_scenario_file(path).scenario.ranges["taper_m"] == [30, 34]
