"""The contract that every recording format keeps."""

from collections import Counter

import pytest

from drivecl.store.images import decode
from drivecl.store.importing.finding import opened_recording
from drivecl.store.importing.settings import ImportConfig
from drivecl.store.records import Rig
from made_up import number_shown, numbered_picture, steering_of, write_table, write_tub, write_video

NUMBERS = range(8)


def tub(folder):
    write_tub(folder, len(NUMBERS), {number: {"user/angle": steering_of(number)} for number in NUMBERS})
    for number in NUMBERS:
        numbered_picture(number).save(folder / f"images/{number}_cam_image_array_.jpg")


def images(folder):
    write_table(folder / "log.csv", "image,steering,time", "{path},{angle},{ms}", numbers=NUMBERS)


def video(folder):
    write_table(folder / "log.csv", "frame,steering", "{n},{angle}", "", NUMBERS)
    write_video(folder / "log.mp4", map(numbered_picture, NUMBERS))


@pytest.mark.parametrize("write", [tub, images, video])
def test_any_of_a_logs_rows_gives_its_own_picture_and_nothing_is_changed(write, tmp_path):
    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    write(tmp_path / "run")
    before, skipped = contents(), Counter()
    with opened_recording(tmp_path / "run", tmp_path, ImportConfig()) as recording:
        (log,) = recording.logs
        rows = list(log.rows(skipped))
        assert rows == list(log.rows(skipped))
        assert [(row.number, row.steering) for row in rows] == [(one, steering_of(one)) for one in NUMBERS]
        assert rows[0].time_s < rows[1].time_s
        rig = Rig(log.preset.camera, *log.footage.size_px(rows), 0, 0, log.preset.steering_unit, None)
        shots = list(log.footage.shots(rows[1::3], rig, skipped))
    assert [number_shown(decode(shot.encoded["centre"])) for shot in shots] == [1, 4, 7]
    assert (rig.width_px, +skipped, contents()) == (96, {}, before)
    assert "steering" in log.columns
