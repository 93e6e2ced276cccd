"""Recordings and data sets in their real layouts."""

import json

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
