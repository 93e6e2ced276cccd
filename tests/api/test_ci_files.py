from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from drivecl.api.ci_files import with_ci_files
from drivecl.api.results import Result
from drivecl.loop.settings import CompareConfig

SHORT = "scenario=normal", "scenario.length_m=30", "drives=2"


def failures(path):
    """The type of each case's failure, by its class and name."""
    root = ElementTree.parse(path).getroot()
    for suite in root:
        assert [int(suite.get(key)) for key in ("tests", "failures")] == [
            len(suite),
            len(suite.findall("*/failure")),
        ]
    return {
        (case.get("classname"), case.get("name")): next((one.get("type") for one in case), None)
        for case in root.iter("testcase")
    }


def test_each_finding_fails_the_case_of_its_own_scenario_and_names_stay_text(tmp_path):
    titles = "normal", "normal (25 m/s)", "_a|<b>&_"
    side = {
        "model": "*m*",
        "scenarios": {one: {"drives": 9, "failed_drives": 1, "p_sm": None} for one in titles},
    }
    json = {
        "verdict": "regression",
        "headline": "No.",
        "summary": "Worse.",
        "regressions": ["normal (25 m/s) in fog: failed drives 0 to 9"],
        "doubts": [f"{titles[2]}: p_sm 0.1 to 0.2", "every score is training error"],
        "before": side,
        "after": side,
    }
    xml, markdown = tmp_path / "new/a.xml", tmp_path / "a.md"
    with_ci_files(Result(json, []), CompareConfig(junit=str(xml), markdown=str(markdown)))
    assert list(failures(xml).values()) == [None, "regression", "inconclusive", "regression"]
    page = MarkdownIt("gfm-like", {"linkify": False}).render(markdown.read_text("utf-8"))
    assert "<td>_a|&lt;b&gt;&amp;_</td>" in page
    assert "drivecl: *m*" in page


@pytest.mark.slow
def test_a_sweep_shares_one_file_whose_failures_agree_with_the_exit_status(tiny_loop, cli, tmp_path):
    path = tmp_path / "a, b.xml"
    words = "scenario=construction", "lane=left", "drives=1", "max_failed=0.5,1", f"junit={path}"
    assert cli("evaluate", "base", *words, status=1)["junit"] == str(path)
    assert failures(path) == {
        ("drivecl max_failed=0.5", "construction"): "max_failed",
        ("drivecl max_failed=1", "construction"): None,
    }
    cli("compare", "base", "base", *SHORT, f"junit={path}")
    assert failures(path) == {("drivecl", "normal"): None, ("drivecl", "the verdict"): None}


@pytest.mark.parametrize("name", ["folder.md", "file/a.md", "weights.safetensors"])
def test_a_path_that_will_not_do_is_refused_before_any_driving(cli, tmp_path, name):
    (tmp_path / "folder.md").mkdir()
    (tmp_path / "file").touch()
    for command in (("compare", "a", "b"), ("improve", "a", "b")):
        assert "markdown" in cli(*command, f"markdown={tmp_path / name}", status=2)["error"]
