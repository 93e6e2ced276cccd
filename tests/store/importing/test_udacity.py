import re
import shutil

import pytest
from PIL import Image

STEERING = [0, -0.0858, 8.2e-05, 1, -0.5]
STAMPS = [f"2020_11_22_18_26_{time}" for time in ("19_500", "19_600", "19_700", "29_000", "29_100")]
HEADER = "center,left,right,steering,throttle,brake,speed"


def log_lines(folder="IMG/", separator=",", decimal=".", quote=""):
    lines = []
    for stamp, steering in zip(STAMPS, STEERING, strict=True):
        paths = [f"{folder}{view}_{stamp}.jpg" for view in ("center", "left", "right")]
        numbers = [str(number).replace(".", decimal) for number in (steering, 0.25, 0, 12.18)]
        lines.append(separator.join(f"{quote}{cell}{quote}" for cell in paths + numbers))
    return lines


@pytest.fixture
def recording(tmp_path):
    folder = tmp_path / "my drive=1"
    (folder / "IMG").mkdir(parents=True)
    for number, stamp in enumerate(STAMPS):
        for view in ("center", "left", "right"):
            Image.new("RGB", (320, 160), (50 * number, 0, 0)).save(folder / f"IMG/{view}_{stamp}.jpg")
    (folder / "driving_log.csv").write_text("\n".join(log_lines()))
    return folder


SAVINGS = {
    "header": [HEADER, *log_lines(separator=", ")],
    "windows": log_lines("C:\\Users\\Zoë\\a, b; c\\IMG\\"),
    "comma locale": log_lines(separator=", ", decimal=","),
    "comma locale, bare": log_lines(decimal=","),
    "semicolons": ["sep=;", "My drive;;;", "", HEADER.replace(",", ";"), *log_lines("", ";", ","), ";;;;;;"],
    "quoted": log_lines(decimal=",", quote='"'),
    "tabs": log_lines(separator="\t"),
    "trailing columns": [f"{line},," for line in log_lines()],
    "pandas index": [f",{HEADER}", *(f"{number},{line}" for number, line in enumerate(log_lines()))],
    "sorted another way": log_lines()[::-1],
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("cp1252", "\r")])
def test_logs_as_people_save_them_give_the_same_session(cli, workspace, recording, saving, encoding, newline):
    (recording / "driving_log.csv").write_bytes(newline.join(SAVINGS[saving]).encode(encoding))
    assert cli("import", recording, "drive")["skipped"] == {}
    session = workspace.session("drive")
    centre = session.index[session.index["centre"]]
    assert centre["label"].tolist() == STEERING
    assert centre["drive"].tolist() == [0, 0, 0, 1, 1]
    assert session.info.hz == pytest.approx(10)


@pytest.mark.parametrize("form", ["folder", "log", "zip"])
def test_images_are_kept_byte_for_byte_and_side_labels_steer_back(cli, workspace, recording, tmp_path, form):
    packed = shutil.make_archive(tmp_path / "packed", "zip", tmp_path, recording.name)
    cli("import", {"folder": recording, "log": recording / "driving_log.csv", "zip": packed}[form], "drive")
    frames, images = zip(*workspace.session("drive").read([9, 10, 11]), strict=True)
    assert [(frame.view, frame.label, frame.source) for frame in frames] == [
        ("centre", 1, None),
        ("left", 1, 9),
        ("right", 0.8, 9),
    ]
    assert images[0] == (recording / f"IMG/center_{STAMPS[3]}.jpg").read_bytes()


def test_what_is_skipped_is_counted_by_reason(cli, recording):
    (recording / f"IMG/center_{STAMPS[0]}.jpg").unlink()
    (recording / f"IMG/center_{STAMPS[1]}.jpg").write_bytes(b"")
    (recording / f"IMG/left_{STAMPS[2]}.jpg").unlink()
    lines = log_lines()
    (recording / "driving_log.csv").write_text("\n".join([*lines[:4], lines[3], lines[4][:-14]]))
    imported = cli("import", recording, "drive")
    assert imported["frames"] == 2
    reasons = ["missing image", "unreadable image", "missing side image", "duplicate row", "incomplete row"]
    assert imported["skipped"] == dict.fromkeys(reasons, 1)


@pytest.mark.parametrize(
    ("numbers", "cause"),
    [
        ("0,1,0,0,5", "0 or 0.1"),
        ("12.5,0,0,0", "from -1 to 1"),
        ("nan,0,0,0", "'nan'"),
    ],
    ids=["ambiguous", "degrees", "nan"],
)
def test_a_row_that_cannot_be_trusted_is_named(cli, recording, numbers, cause):
    (recording / "driving_log.csv").write_text(f"{log_lines()[0]}\nc.jpg,l.jpg,r.jpg,{numbers}")
    assert re.search(f"driving_log.csv, line 2: .*{cause}", cli("import", recording, "a", status=2)["error"])


@pytest.mark.parametrize(
    ("lines", "steering"),
    [
        (["center,speed,steering", "c.jpg,0.9,-0.25"], -0.25),
        (["steering;speed;center", "-0,25;0,9;c.jpg"], -0.25),
        ([f"{HEADER},notes", "c.jpg,l.jpg,r.jpg,-0.25,1,0,,"], -0.25),
        (["c.jpg,,,-0.25,1,0,30"], -0.25),
        (["c.jpg,l.jpg,r.jpg,,1,0,30,note"], None),
    ],
)
def test_another_column_is_never_taken_for_steering(cli, recording, lines, steering):
    Image.new("RGB", (320, 160)).save(recording / "IMG/c.jpg")
    (recording / "driving_log.csv").write_text("\n".join(lines))
    imported = cli("import", recording, "drive", status=0 if steering else 2)
    assert imported.get("steering", {}).get("mean") == steering


def test_a_tab_separated_log_saved_as_txt_is_not_taken_for_sully_chens(cli, recording):
    (recording / "data.txt").write_text("\n".join(SAVINGS["tabs"]))
    for name, source in (("folder", recording), ("log", recording / "data.txt")):
        assert cli("import", source, name)["steering"]["unit"].startswith("Udacity")


@pytest.mark.slow
def test_the_real_log_gives_the_same_frames_however_a_spreadsheet_saved_it(
    cli, workspace, recordings, tmp_path
):
    folder = shutil.copytree(
        recordings / "udacity_linux", tmp_path / "Strecke \N{LATIN SMALL LETTER U WITH DIAERESIS}"
    )
    rows = [line.split(", ") for line in (folder / "driving_log.csv").read_text().splitlines()]
    german = [";".join(row[:3] + [cell.replace(".", ",") for cell in row[3:]]) for row in rows]
    savings = {
        "commas": "\n".join(line.replace(";", ", ") for line in german),
        "german": "\r\n".join(
            ["\ufeffFahrt 3;;;;;;", HEADER.replace(",", ";"), *german[:50], ";;;;;;", *german[50:]]
        ),
    }
    cli("import", folder, "clean")
    for name, text in savings.items():
        (folder / f"{name}.csv").write_text(text, encoding="utf-8")
        assert cli("import", folder / f"{name}.csv", name)["skipped"] == {"standing still": 13}
        assert list(workspace.session(name).read(range(261))) == list(
            workspace.session("clean").read(range(261))
        )
