"""Recordings and data sets in their real layouts."""

import json
from fractions import Fraction

import av
import numpy as np
from PIL import Image


def write_tub(folder, count=6, changes=None, deleted=(), size_px=(160, 120), per_catalog=4):
    """A v2 tub at 20 Hz. Each change overrides one record's keys, and None removes a key."""
    paths = []
    (folder / "images").mkdir(parents=True)
    for index in range(count):
        angle, image = (index % 9 - 4) / 5, f"{index}_cam_image_array_.jpg"
        record = {
            "_index": index,
            "_session_id": "24-01-01_0",
            "_timestamp_ms": 1_700_000_000_000 + 50 * index,
            "cam/image_array": image,
            "user/angle": angle,
            "user/mode": "user",
            **(changes or {}).get(index, {}),
        }
        picture = Image.new("RGB", size_px, (40, 90, 40))
        picture.paste((250, 250, 200), (round(75 + 70 * angle), 0, round(85 + 70 * angle), size_px[1]))
        picture.save(folder / "images" / image, comment=str(index))  # no two real frames are the same
        if index % per_catalog == 0:
            paths.append(f"catalog_{len(paths)}.catalog")
        with (folder / paths[-1]).open("a") as catalog:
            print(json.dumps({key: one for key, one in record.items() if one is not None}), file=catalog)
    lines = (
        ["cam/image_array", "user/angle", "user/mode"],
        ["image_array", "float", "str"],
        {},
        {"created_at": 1_700_000_000},
        {
            "paths": paths,
            "current_index": count,
            "max_len": per_catalog,
            "deleted_indexes": list(deleted),
        },
    )
    (folder / "manifest.json").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    return folder


def numbered_picture(number, size_px=(96, 64)):
    """Random blocks under a row of twelve that spell its number, which survives shrinking and compression."""
    blocks = np.random.default_rng(number).integers(0, 255, (4, 12, 3), np.uint8)
    blocks[0] = 255 * ((number >> np.arange(12)) & 1)[:, None]
    return Image.fromarray(blocks).resize(size_px, Image.Resampling.NEAREST)


def number_shown(frame):
    height_px, width_px, _ = frame.shape
    bits = frame[height_px // 8, ((np.arange(12) + 0.5) * width_px / 12).astype(int)].mean(axis=1) > 127
    return int((bits << np.arange(12)).sum())


def steering_by_picture(session):
    """Each centre frame's label, by the number that its picture shows."""
    positions = np.flatnonzero(session.usable & session.index["centre"])
    found = {
        number_shown(session.decoded(encoded)): frame.label for frame, encoded in session.read(positions)
    }
    assert len(found) == len(positions)
    return found


def steering_of(number):
    return (number * 7 % 11 - 5) / 8


def write_table(path, header, row, image="images/{n}.jpg", numbers=range(12), size_px=(96, 64)):
    """A table at 10 Hz, with its images. `row` and `image` are formats."""
    lines = [header] if header else []
    path.parent.mkdir(parents=True, exist_ok=True)
    for n in numbers:
        ms, angle = 1_700_000_000_000 + 100 * n, steering_of(n)
        values = {"n": n, "n1": n + 1, "ms": ms, "s": ms / 1000, "t": n / 10, "angle": angle}
        values |= {"other": steering_of(n + 3), "comma": str(angle).replace(".", ",")}
        name = image.format(**values)
        if name:
            (path.parent / name).parent.mkdir(parents=True, exist_ok=True)
            numbered_picture(n, size_px).save(path.parent / name)
        lines.append(row.format(path=name, name=name.rpartition("/")[2], **values))
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def write_video(path, pictures, codec="mpeg4", fps=10, options=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w") as container:
        stream = None
        for picture in pictures:
            if stream is None:
                stream = container.add_stream(codec, Fraction(fps), options)
                stream.cctx.width, stream.cctx.height = picture.size
                stream.cctx.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
            container.mux(stream.encode(av.VideoFrame.from_image(picture)))
        container.mux(stream.encode())
    return path


def write_signs(root):
    """GTSRB's layout, with three tracks of two plain frames in each class."""

    def write(folder, table, signs):
        folder.mkdir(parents=True)
        for name, label, track in signs:
            Image.new("RGB", (40, 37), (5 * label, 9 * track, 37 * label % 256)).save(folder / name)
        table.write_text("Filename;ClassId\n" + "".join(f"{name};{label}\n" for name, label, _ in signs))

    for label in range(43):
        folder = root / f"gtsrb/GTSRB/Final_Training/Images/{label:05}"
        signs = [(f"{track:05}_{frame:05}.ppm", label, track) for track in range(3) for frame in range(2)]
        write(folder, folder / f"GT-{label:05}.csv", signs)
    signs = [(f"{label:05}.ppm", label, 1) for label in range(43)]
    write(root / "gtsrb/GTSRB/Final_Test/Images", root / "gtsrb/GT-final_test.csv", signs)
    return root
