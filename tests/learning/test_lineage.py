"""What a lineage learned from: its frames under any name, and every scenario."""

import json
from dataclasses import replace

import pytest

from drivecl.learning.lineage import suite
from drivecl.world.scenarios import Scenario

ONCE = "train.updates=1", "augment=false"


def scored(cli, model, session):
    result = cli("evaluate", model, "--on", session)["sessions"][session]
    return result["measure"], result["frames"]


@pytest.mark.slow
def test_frames_are_known_by_their_content_even_after_their_session_is_gone(cli, make_tub):
    cli("import", make_tub(200), "laps")
    cli("import", make_tub(200, name="same"), "twin", "correction=true")
    cli("import", make_tub(200, name="cut", deleted=range(40)), "shifted")
    cli("import", make_tub(300, name="long"), "longer")
    cli("import", make_tub(300, name="end", deleted=range(220)), "later")
    cli("train", "base", "laps", ONCE[0])
    assert scored(cli, "base", "laps") == ("held-out error", 40)
    cli("remove", "laps", "--yes")
    # Frames 60 to 99 are held out. Those within 0.5 s of a trained one are its near-duplicates.
    assert scored(cli, "base", "twin") == ("held-out error", 42)
    assert scored(cli, "base", "shifted") == ("held-out error", 32)
    assert scored(cli, "base", "longer") == ("held-out error", 40 + 91)
    assert scored(cli, "base", "later") == ("error", 80)
    cli("retrain", "base", "fixed", "twin", *ONCE)
    assert scored(cli, "fixed", "shifted") == ("training error", 160)
    compared = cli("compare", "base", "fixed", "--on", "longer", status=4)
    assert [compared[side]["sessions"]["longer"]["frames"] for side in ("before", "after")] == [91, 91]


def test_a_format_1_model_knows_its_frames_from_its_sessions_or_else_its_memory(stored, cli):
    correction = stored.session("correction")
    with stored.new_session("twin", replace(correction.info, uid="another")) as writer:
        writer.add_drive(replace(correction.drives[0], origin="another"))
        for row in correction.read(range(len(correction.index))):
            writer.add_frame(*row)
    expected = "training error", correction.frame_count
    assert scored(cli, "fixed", "twin") == expected
    cli("remove", "correction", "--yes")
    assert scored(cli, "fixed", "twin") == expected
    assert scored(cli, "fixed", "dusk")[0] == "error"


@pytest.mark.slow
def test_a_model_says_how_many_frames_it_trained_on(cli, workspace, make_tub):
    cli("import", make_tub(200), "laps")
    cli("train", "base", "laps", ONCE[0])
    report = cli("evaluate", "base", "--on", "laps", report=True)["report"]
    assert "<b>laps</b> (140 frames)" in (workspace.reports / report).read_text(encoding="utf-8")


@pytest.mark.slow
def test_every_speed_latency_and_scenario_file_is_driven(tiny_loop, cli, tmp_path):
    file = tmp_path / "short.yaml"
    file.write_text("scenario: chicane\nlatency_s: 0.1\ntaper_m: [30, 33]\n")
    cli("record", "fast", "drives=1", "scenario.speed_mps=25", "scenario.length_m=30")
    cli("capture", "base", "chicane", f"scenario={file}", "takeovers=2", "passes=0", "side_views_every=0")
    cli("augment", "chicane", "copies", "--like", "normal", "cyclegan.updates=1")
    cli("retrain", "base", "fixed", "fast", "copies", *ONCE, "memory.budget=100")
    for name in tiny_loop.session_names():
        cli("remove", name, "--yes")
    scenarios = cli("evaluate", "fixed", "drives=1")["scenarios"]
    assert {title: Scenario(**one["settings"]) for title, one in scenarios.items()} == {
        "normal": Scenario(),
        "normal (25 m/s)": Scenario(speed_mps=25),
        "chicane": Scenario("chicane", latency_s=0.1),
        "chicane (taper_m 30 to 33)": Scenario("chicane", latency_s=0.1, ranges={"taper_m": [30, 33]}),
        "construction": Scenario("construction"),
    }
    narrowed = cli("compare", "fixed", "fixed", "drives=1", "scenario=normal", "lane=left")
    assert narrowed["not_driven"] == [
        "normal (25 m/s)",
        "chicane (latency 0.1 s)",
        "chicane (latency 0.1 s, taper_m 30 to 33)",
        "construction",
        "the right lane",
    ]
    assert "Not driven: normal (25 m/s); chicane" in narrowed["headline"]
    files = [group["file"] for group in cli("hunt", "fixed", "drives=14", "search=random")["groups"]]
    assert any("speed_mps: 25" in (tmp_path / one).read_text() for one in files)


def test_a_format_1_model_gets_its_whole_scenario_back_from_its_session(stored):
    path = stored.model("fixed").folder / "model.json"
    fields = json.loads(path.read_bytes())
    last_part = {"radius_m": [28.0, 30.0]}
    fields["lineage"][1]["sessions"][0]["scenarios"][0]["ranges"] = last_part
    path.write_text(json.dumps(fields))
    usual = [Scenario(), Scenario("sharp_bend"), Scenario("construction")]
    assert suite(stored, [stored.model("fixed")]) == usual
    stored.session("correction").path.write_bytes(b"damaged")
    assert Scenario("sharp_bend", ranges=last_part) in suite(stored, [stored.model("fixed")])
