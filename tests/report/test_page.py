from drivecl.metrics.verdict import closed_loop_verdict
from drivecl.report.page import demo_report
from drivecl.world.course import LANES, plan_drives
from drivecl.world.scenarios import Scenario


def test_new_failures_are_listed_and_drawn_and_names_stay_text(tiny_loop, outcome):
    plans = plan_drives(Scenario("construction"), 6, ["day"], LANES, "dev", 0)
    old, new = [outcome(plan) for plan in plans], [outcome(plan, failed=plan.number == 4) for plan in plans]
    model = tiny_loop.model("base")
    model.name = "<script>"
    page = demo_report(model, model, old, new, closed_loop_verdict(old, new), [])
    assert "Inconclusive" in page
    assert "<li>dev/construction/0/4 (day, left lane): left its lane</li>" in page
    assert page.count("data:image/svg") == 3
    assert "<script>" not in page
