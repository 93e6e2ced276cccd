import pytest
from PIL import Image

ANGLES = [0, -2.22, 11.7, 252.61]
TIMES = [
    "2018-07-01 17:09:44:912",
    "2018-07-01 17:09:44:962",
    "2018-07-01 17:09:45:12",
    "2018-07-01 17:09:45:62",
]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "set/data").mkdir(parents=True)
    for number in range(8, 12):
        Image.new("RGB", (455, 256)).save(tmp_path / f"set/data/{number}.jpg")
    return tmp_path / "set"


@pytest.mark.parametrize("decimal", ".,")
@pytest.mark.parametrize(
    "form",
    [
        "{0}.jpg {1}",
        "{0}.jpg {1},{2}",
        "{0}.jpg;{1};{2};;",
        "{2},{0}.jpg\N{NO-BREAK SPACE}{1}",
        '"{0}.jpg {1}","{2}"',
        "D:\\my data\\{0}.jpg\t{1}\t{2}",
    ],
)
def test_both_formats_and_their_resavings_give_the_same_steering(cli, workspace, folder, form, decimal):
    lines = [
        form.format(number, str(angle).replace(".", decimal), time)
        for number, (angle, time) in enumerate(zip(ANGLES, TIMES, strict=True), start=8)
    ]
    (folder / "data.txt").write_text("\r\n".join(["image angle", *sorted(lines), "", "12.jpg"]), "utf-8-sig")
    imported = cli("import", folder, "road")
    assert workspace.session("road").index["label"].tolist() == ANGLES
    assert (imported["hz"], imported["drives"]) == (20 if "{2}" in form else None, 1)
    assert imported["skipped"] == {"incomplete row": 1}
    assert imported["steering"]["unit"] == "steering-wheel degrees"


@pytest.mark.parametrize("angle", ["nan", "11.700.000", "11700000", "2,01.07.2018"])
def test_an_angle_that_cannot_be_trusted_is_named(cli, folder, angle):
    (folder / "data.txt").write_text(f"8.jpg {angle}\n9.jpg 0\n")
    assert f"data.txt, line 1: the steering {angle!r}" in cli("import", folder, "road", status=2)["error"]
