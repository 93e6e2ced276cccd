import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from drivecl.errors import InputError
from drivecl.sim.builtin import BuiltinSimulator
from drivecl.sim.camera import Camera
from drivecl.sim.course_drive import CourseDrive
from drivecl.store.scenario_file import ScenarioFile, read_scenario_file, scenario_file_text
from drivecl.world.course import LANES, DrivePlan
from drivecl.world.own_props import SHAPES
from drivecl.world.scenarios import Scenario

PLACES = st.lists(st.tuples(st.floats(45, 160), st.floats(-5, 5)).map(list), min_size=1, max_size=2)


def events(scenario, lane, seed=0):
    drive = CourseDrive(BuiltinSimulator(Camera()), 0, DrivePlan(scenario, "day", lane, "dev", seed, 0))
    found = set()
    while not drive.finished:
        found.add(drive.step(drive.expert_steering()))
    return found - {None}, drive


@pytest.mark.slow
@settings(max_examples=150)
@given(
    st.dictionaries(st.sampled_from(list(SHAPES)), PLACES, min_size=1, max_size=2), st.sampled_from([5, 20])
)
def test_the_expert_passes_whatever_props_are_accepted(props, speed_mps):
    try:
        scenario = Scenario(speed_mps=speed_mps, props=props)
    except InputError:
        assume(False)
    assert [events(scenario, lane)[0] for lane in LANES] == [set(), set()]


def test_a_prop_stands_where_the_file_says_and_closes_its_lane(tmp_path):
    (path := tmp_path / "own.yaml").write_text("scenario: normal\nlength_m: 30\ncones: [[400, 1.5]]")
    scenario = read_scenario_file(path).scenario
    _, drive = events(scenario, "right")
    assert [obstacle[0] - drive.course.start_m for obstacle in drive.judge.obstacles] == pytest.approx(
        [400], abs=0.6
    )
    assert (scenario.case.closed_lane, drive.offset_m) == ("right", pytest.approx(-1.8, abs=0.3))
    path.write_text(scenario_file_text(ScenarioFile(scenario), "again"))
    assert read_scenario_file(path).scenario == scenario


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("scenario: normal\ncars: [[60, 0]]", "Both lanes are blocked near 60 m"),
        ("scenario: normal\ncones: [[60, -1.8], [80, 1.8]]", "leave 32 m"),
        ("scenario: normal\ncones: [60, -1.8]", "takes pairs"),
        ("scenario: normal\ncones: [[60, left]]", "must be a number"),
        ("scenario: normal\ncones: [[10, 2]]", "between 45 and"),
        ("scenario: normal\ncones: [[60, nan]]", "distance aside"),
        ("scenario: normal\ntrucks: [[60, 2]]", "one value"),
        ("scenario: normal\ncones: [" + "[60, 2]," * 300 + "]", "number of props"),
        ("scenario: tunnel\ncones: [[60, 2]]", "need the scenario normal"),
    ],
    ids=lambda text: text[17:45],
)
def test_props_that_cannot_be_driven_are_refused(tmp_path, text, cause):
    (path := tmp_path / "own.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_scenario_file(path)
