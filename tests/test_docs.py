import re
from pathlib import Path

import pytest

EXAMPLES = re.findall(
    r"```python\n(.*?)```", (Path(__file__).parent.parent / "docs/python.md").read_text(), re.DOTALL
)


@pytest.mark.parametrize(("number", "result"), [(0, "rewarded"), (1, "p_sm"), (2, "cars")])
def test_the_python_examples_run(number, result):
    names = {}
    exec(EXAMPLES[number], names)
    assert result in names
