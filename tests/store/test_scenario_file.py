import pytest

from drivecl.api.config import compose
from drivecl.errors import InputError
from drivecl.loop.settings import CaptureConfig, EvaluateConfig
from drivecl.store.scenario_file import ScenarioFile, read_scenario_file, scenario_file_text
from drivecl.world.scenarios import Scenario

TEXT = """# Für den Nebel
scenario: chicane
weather: [fog, night]
lane: right
latency_s: 1e-1
side: left
taper_m: 040
gap_m:
  - 12
  - 14.5
"""
RANGES = {"side": [-1, -1], "taper_m": [40, 40], "gap_m": [12, 14.5]}
EXPECTED = ScenarioFile(Scenario("chicane", latency_s=0.1, ranges=RANGES), ["fog", "night"], ["right"])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "my case, a=[1] (é).YAML"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_reads_the_same_however_it_was_saved(path, encoding, newline):
    path.write_text(TEXT, encoding, newline=newline)
    assert read_scenario_file(path) == EXPECTED


@pytest.mark.parametrize("file", [EXPECTED, ScenarioFile(Scenario("normal", 20, 90), [], [])])
def test_what_is_written_reads_back(path, file):
    path.write_text(scenario_file_text(file, "a comment"))
    assert read_scenario_file(path) == file


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "key: value"),
        ("weather: fog", "names no scenario"),
        ("scenario: moon", "stalled_car"),
        ("scenario: tunnel\ntaper_m: 40", "radius_m"),
        ("scenario: tunnel\nlane: left\nlane: right", "twice"),
        ("scenario: tunnel\nradius_m: 60,5", "must be a number"),
        ("scenario: tunnel\nradius_m:", "must be a number"),
        ("scenario: tunnel\nradius_m: nan", "between"),
        ("scenario: tunnel\nradius_m: 5", "between 55"),
        ("scenario: tunnel\nradius_m: [90, 60]", "lowest, highest"),
        ("scenario: tunnel\nradius_m: [60, 70, 80]", "lowest, highest"),
        ("scenario: tunnel\nspeed_mps: [10, 12]", "one value"),
        ("scenario: tunnel\nside: 1", "left, right, both"),
        ("scenario: tunnel\nweather: []", "Line 2"),
        ("scenario: tunnel\nweather: &a [*a, *a]", "Line 2"),
        ("scenario: tunnel\n\tlane: left", "line 2"),
        ("scenario: tunnel\0", "UTF-8"),
        pytest.param("[" * 3000, "nested", id="deep"),
        pytest.param("#" * 70_000, "larger than", id="large"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(path, text, cause):
    path.write_text(text)
    with pytest.raises(InputError, match=cause) as refusal:
        read_scenario_file(path)
    assert path.name in str(refusal.value)


@pytest.mark.parametrize(("command", "schema"), [("capture", CaptureConfig), ("evaluate", EvaluateConfig)])
def test_commands_take_a_file_and_their_own_settings_win(path, command, schema):
    path.write_text(TEXT, "utf-8")
    config = compose(schema, [f"scenario={path}"])
    assert (Scenario(**vars(config.scenario)), config.weather, config.lane) == EXPECTED
    config = compose(schema, ["weather=day", "scenario.latency_s=0", f"scenario={path}"])
    assert (vars(config.scenario), config.weather) == (vars(Scenario("chicane", ranges=RANGES)), ["day"])


@pytest.mark.parametrize(
    ("name", "lanes"), [("construction", ["left"]), ("stalled_car", ["right"]), ("tunnel", ["left", "right"])]
)
def test_capture_starts_where_there_is_something_to_correct(path, name, lanes):
    path.write_text(f"scenario: {name}")
    for scenario in (name, path):
        assert compose(CaptureConfig, [f"scenario={scenario}"]).lane == lanes
