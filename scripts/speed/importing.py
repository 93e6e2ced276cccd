"""`import` of a video and `train` on 4K frames: time, memory and disk, beside a plain extraction script.

    python scripts/speed/importing.py WORK_FOLDER IMAGES [MINUTES]

The video is made of the JPEGs in IMAGES, in the order of their names, scaled to 720p at 30 frames a second.
"""

import shutil
import sys
from itertools import cycle, islice
from pathlib import Path

import av
import cv2
import numpy as np

from drivecl.arrays import Pixels
from timing import drivecl, measured

FPS, STILLS = 30, 300


def steering(number: int) -> float:
    return (number // 10 % 9 - 4) / 5


def write_video(folder: Path, images: list[Path], frames: int) -> None:
    folder.mkdir(parents=True)
    with av.open(folder / "drive.mp4", "w") as container:
        stream = container.add_stream("libx264", FPS, {"preset": "veryfast", "crf": "26"})
        assert isinstance(stream, av.VideoStream)
        stream.cctx.width, stream.cctx.height, stream.cctx.pix_fmt = 1280, 720, "yuv420p"
        for path in islice(cycle(images), frames):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(scaled(path, (1280, 720)), "bgr24")))
        container.mux(stream.encode())
    rows = (f"{number},{steering(number)}\n" for number in range(frames))
    (folder / "drive.csv").write_text("frame,steering\n" + "".join(rows))


def write_stills(folder: Path, images: list[Path]) -> None:
    folder.mkdir(parents=True)
    for number, path in enumerate(images[:STILLS]):
        cv2.imwrite(str(folder / f"{number}.jpg"), scaled(path, (3840, 2160)))
    (folder / "log.csv").write_text("".join(f"{number}.jpg,{steering(number)}\n" for number in range(STILLS)))


def scaled(path: Path, size_px: tuple[int, int]) -> Pixels:
    image = cv2.imread(str(path))
    assert image is not None
    return np.asarray(cv2.resize(image, size_px, interpolation=cv2.INTER_CUBIC), np.uint8)


def extract(video: Path, folder: Path) -> None:
    """What people write to get images from a video, at the size and quality that drivecl keeps."""
    folder.mkdir()
    capture, number = cv2.VideoCapture(str(video)), 0
    while (read := capture.read())[0]:
        small = cv2.resize(read[1], (320, 180), interpolation=cv2.INTER_AREA)
        cv2.imwrite(str(folder / f"{number}.jpg"), small, [cv2.IMWRITE_JPEG_QUALITY, 90])
        number += 1


def main(work: Path, images: list[Path], minutes: float) -> None:
    film, stills, workspace = work / f"film_{minutes:g}", work / "stills", work / "workspace"
    if not film.exists():
        write_video(film, images, round(60 * FPS * minutes))
    if not stills.exists():
        write_stills(stills, images)
    for made in (workspace, work / "extracted"):
        shutil.rmtree(made, ignore_errors=True)
    runs = {
        "import the video": drivecl("import", film, "film", "-w", workspace),
        "extract it with OpenCV": measured(
            sys.executable, __file__, "extract", film / "drive.mp4", work / "extracted"
        ),
        "import 4K stills": drivecl("import", stills, "stills", "-w", workspace),
        "train on them": drivecl("train", "base", "stills", "-w", workspace),
    }
    for title, run in runs.items():
        print(f"{title}: {run.seconds:.1f} s, {run.peak_mb:,.0f} MB")
    video_mb, session_mb = (
        path.stat().st_size / 1e6 for path in (film / "drive.mp4", workspace / "sessions/film.sqlite")
    )
    print(f"The video takes {video_mb:.0f} MB, and its session {session_mb:.0f} MB.")


if __name__ == "__main__":
    if sys.argv[1] == "extract":
        extract(Path(sys.argv[2]), Path(sys.argv[3]))
    else:
        main(
            Path(sys.argv[1]),
            sorted(Path(sys.argv[2]).glob("*.jpg")),
            float(sys.argv[3]) if sys.argv[3:] else 10,
        )
