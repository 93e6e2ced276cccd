import shutil
import socket

import av
import numpy as np
import onnxruntime
import pytest
from PIL import Image, ImageDraw

from drivecl.policies.kinds import load_network
from drivecl.store.importing import video
from made_up import numbered_picture, steering_by_picture, steering_of, write_table, write_video

FRAMES = 30


def right(numbers):
    return {number: steering_of(number) for number in numbers}


@pytest.fixture
def film(tmp_path):
    def write(name="drive.mp4", numbers=range(FRAMES), size_px=(96, 64), **options):
        pictures = (numbered_picture(number, size_px) for number in numbers)
        return write_video(tmp_path / "run" / name, pictures, **options)

    return write


@pytest.fixture
def table(tmp_path):
    def write(header="frame,steering", row="{n},{angle}", numbers=range(FRAMES), name="drive.csv"):
        return write_table(tmp_path / "run" / name, header, row, "", numbers)

    return write


@pytest.fixture
def imported(cli, workspace):
    def call(path, *settings):
        return cli("import", path, "run", *settings), steering_by_picture(workspace.session("run"))

    return call


@pytest.mark.slow
@pytest.mark.parametrize("codec", ["mpeg4", "mjpeg", "libx264"])
@pytest.mark.parametrize("suffix", [".mp4", ".avi", ".mkv"])
def test_each_frame_gets_its_own_steering_after_a_long_cut_too(film, table, imported, suffix, codec):
    options = {"x264-params": "b-adapt=0:scenecut=0:keyint=50"} if codec == "libx264" else None
    film(f"drive{suffix}", range(700), codec=codec, options=options)
    _, steering = imported(table(numbers=range(700)), "cut=20-665")
    assert steering == right([*range(20), *range(666, 700)])


@pytest.mark.parametrize(
    ("header", "row", "numbers", "hz"),
    [
        ("ts_micro,frame,wheel", "{ms},{n1},{angle}", range(FRAMES), 10),
        ("frame_index,steering", "{n},{angle}", range(5, 20), 30),
        ("frame,steering", "10{n:02},{angle}", range(FRAMES), 30),
        ("time,steering", "{t},{angle}", range(FRAMES), 10),
        ("", "{angle}", range(FRAMES), 30),
        ("", "{n},{angle}", range(0, FRAMES, 3), 10),
        ("", "{ms} {n1} {angle}", range(FRAMES), 10),
    ],
)
def test_rows_find_their_frames_and_the_tables_time_beats_the_videos(
    film, table, imported, header, row, numbers, hz
):
    film(fps=30)
    result, steering = imported(table(header, row, numbers).parent)
    assert (steering, result["hz"], result["skipped"]) == (right(numbers), pytest.approx(hz, 0.01), {})


@pytest.mark.slow
@pytest.mark.parametrize("clock", ["{t}", "{ms}"])
def test_a_table_at_another_rate_is_matched_by_time(film, table, imported, cli, workspace, clock):
    film(numbers=range(0, 90, 3), fps="10/3")
    path = table("time,steering", f"{clock},{{angle}}", range(88))
    result, steering = imported(path)
    assert (steering, result["skipped"]) == (right(range(0, 90, 3)), {"row between frames": 58})
    table("time,steering", f"{clock},{{angle}}", range(30, 40))
    assert "video.offset_s=" in cli("import", path, "part", status=2)["error"]
    cli("import", path, "part", "video.offset_s=3")
    assert steering_by_picture(workspace.session("part")) == right([30, 33, 36, 39])


@pytest.mark.parametrize(
    ("header", "row", "setting"),
    [("steering", "{angle}", "hz="), ("frame,steering", "5{n:03},{angle}", "first_frame=")],
)
def test_rows_that_nothing_ties_to_the_frames_are_refused(film, table, cli, header, row, setting):
    film()
    error = cli("import", table(header, row, range(20)), "run", status=2)["error"]
    assert "has 20 rows" in error
    assert "has 30 frames" in error
    assert setting in error


def test_a_gap_in_a_bare_list_of_steering_shifts_no_later_row(film, table, imported, cli):
    film()
    path = table("", "{angle}")
    lines = path.read_text().splitlines()
    path.write_text("\n".join(["nan", *lines[1:5], "NaN", *lines[6:]]))
    assert imported(path)[1] == right(set(range(FRAMES)) - {0, 5})
    path.write_text("\n".join(lines[:-1]))
    assert "video.first_frame=0" in cli("import", path, "short", status=2)["error"]
    assert cli("import", path, "short", "video.first_frame=0")["frames"] == FRAMES - 1


@pytest.mark.parametrize("form", ["folder", "zip"])
def test_numbered_videos_pair_with_their_own_tables(film, table, imported, tmp_path, form):
    for number, start in ((1, 0), (2, 100), (12, 200), (13, 300)):
        frames = range(start, start + FRAMES)
        table("ts,wheel", "{ms},{angle}", frames, f"out-key-{number}.csv")
        table("ts,btn,speed", "{ms},107,50", frames, f"out-key-btn-{number}.csv")
        film(f"out-video-{number}.avi", frames)
    (tmp_path / "run/out-video-13.avi").unlink()
    folder = tmp_path / "run"
    result, steering = imported(folder if form == "folder" else shutil.make_archive(folder, "zip", folder))
    assert steering == right(start + number for start in (0, 100, 200) for number in range(FRAMES))
    assert (result["drives"], result["read"]["passed_over"]) == (3, ["out-key-13.csv"])


def test_a_video_needs_its_table_and_two_videos_need_a_setting(film, table, cli, imported):
    front = film("front.mp4")
    assert "is a video, and holds no steering" in cli("import", front, "run", status=2)["error"]
    film("rear.mp4", range(100, 130))
    assert "video.file=" in cli("import", table(), "run", status=2)["error"]
    assert imported(table(), "video.file=front.mp4")[1] == right(range(FRAMES))
    assert cli("import", front, "by_video")["frames"] == FRAMES


def test_a_phones_video_is_turned_upright(table, imported, tmp_path):
    path = table()
    with av.open(path.with_suffix(".mp4"), "w") as container:
        stream = container.add_stream("mpeg4", 10, width=64, height=96)
        stream.set_display_rotation(90)
        for number in range(FRAMES):
            lying = numbered_picture(number).rotate(-90, expand=True)
            container.mux(stream.encode(av.VideoFrame.from_image(lying)))
        container.mux(stream.encode())
    result, steering = imported(path)
    assert (result["rig"]["width_px"], steering) == (96, right(range(FRAMES)))


@pytest.mark.parametrize(("name", "codec"), [("drive.avi", "mjpeg"), ("drive.mp4", "libx264")])
def test_damage_in_a_video_shifts_no_later_frame(film, table, imported, name, codec):
    path = film(name, codec=codec, options={"g": "5"})
    with av.open(path) as container:
        packet = bytes(list(container.demux())[12])
    path.write_bytes(path.read_bytes().replace(packet, bytes(len(packet))))
    result, steering = imported(table())
    assert steering == right(steering)
    assert 0 < result["skipped"]["unreadable image"] == FRAMES - len(steering) <= 10


def test_a_video_that_was_cut_short_keeps_its_frames_or_says_so(film, table, imported, cli):
    path = film("drive.mp4")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "was not closed" in cli("import", table(), "run", status=2)["error"]
    path.unlink()
    path = film("drive.mkv", codec="mjpeg")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    result, steering = imported(table())
    assert steering == right(range(FRAMES - result["skipped"]["missing image"]))


def test_a_playlist_that_is_named_like_a_video_opens_nothing(film, table, cli):
    other = film("other/private.mp4")
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        for text in (
            f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}\n#EXT-X-ENDLIST\n",
            "ffconcat version 1.0\nfile other/private.mp4\n",
        ):
            (other.parent.parent / "drive.mp4").write_text(text)
            assert "Cannot read the video" in cli("import", table(), "run", status=2)["error"]
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_video_past_a_limit_is_refused(film, table, cli, monkeypatch):
    film(numbers=range(2), size_px=(4112, 16))
    assert "4096 px" in cli("import", table(), "run", status=2)["error"]
    film("drive.mp4", fps="1/1500", codec="mjpeg")
    assert "10 hours" in cli("import", table(), "run", status=2)["error"]
    film()
    monkeypatch.setattr(video, "MAX_FRAMES", 29)
    assert "29 frames" in cli("import", table(), "run", status=2)["error"]


def drawn_road(number):
    picture = Image.new("RGB", (1280, 720), "skyblue")
    draw, far_x = ImageDraw.Draw(picture), 640 + 200 * np.sin(number / 60)
    draw.rectangle((0, 300, 1280, 720), "green")
    draw.polygon([(far_x - 30, 300), (far_x + 30, 300), (1200, 720), (80, 720)], "gray")
    draw.line((far_x, 300, 640, 720), "white", 8)
    return picture


@pytest.mark.slow
def test_a_video_that_compresses_well_does_not_become_ten_times_its_size(table, cli, workspace, tmp_path):
    pictures = map(drawn_road, range(300))
    path = write_video(
        tmp_path / "run/drive.mp4", pictures, "libx264", 30, {"preset": "veryfast", "crf": "26"}
    )
    assert cli("import", table(numbers=range(300)), "run", "leave_out=none")["frames"] == 300
    assert workspace.session("run").path.stat().st_size < 10 * path.stat().st_size


@pytest.mark.slow
def test_large_frames_are_learned_small_and_the_export_takes_the_cameras_own(
    film, table, cli, workspace, tmp_path
):
    size_px, crop = (1280, 720), "crop.top_px=201"
    film(size_px=size_px)
    cli("import", table(), "film", crop, "hz=1")
    stills = write_table(tmp_path / "stills/log.csv", "", "{path},{angle}", size_px=size_px)
    cli("import", stills, "stills", crop, "hz=1")
    assert {workspace.session(name).images([0]).shape for name in ("film", "stills")} == {(1, 180, 320, 3)}
    cli("train", "base", "film", "stills", "train.updates=300", "train.jitter=false")
    runtime = onnxruntime.InferenceSession(cli("export", "base", tmp_path / "base.onnx")["path"])
    raw = np.stack([Image.open(stills.parent / f"images/{number}.jpg") for number in range(12)])
    learned = load_network(workspace.model("base")).predict(workspace.session("stills").images(range(12)))
    assert learned.std() > 0.1
    assert runtime.run(None, {"frames": raw})[0] == pytest.approx(learned, abs=0.03)
