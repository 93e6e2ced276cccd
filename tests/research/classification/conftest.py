import json

import pytest
from PIL import Image

from drivecl.research.classification.datasets.clad import SEGMENTS
from made_up import write_signs


@pytest.fixture(scope="session")
def made_up_signs(tmp_path_factory):
    return write_signs(tmp_path_factory.mktemp("signs"))


@pytest.fixture
def made_up_clad(tmp_path):
    """SODA10M's layout. The stream is listed backwards, with the slips and spellings of the real files."""
    labeled = tmp_path / "soda, é/SSLAD-2D/labeled"
    (labeled / "annotations").mkdir(parents=True)

    def write(split, frames):
        (labeled / split).mkdir()
        images, boxes = [], []
        for number, (date, period, time, old_name, kinds) in enumerate(frames):
            Image.new("RGB", (192, 108), (10 * number, 99, 99)).save(labeled / split / f"{number}.jpg")
            frame = {"date": date, "period": period, "time": time, "file_name_old": f"cam9/{old_name}.jpg"}
            images.append({"id": number, "file_name": f"{number}.jpg", **frame})
            box = {"image_id": number, "category_id": 1, "bbox": [9, 9, 40, 50], "area": 2000, "occluded": 1}
            boxes += [box | {"category_id": kind} for kind in kinds] + [
                box | {"area": 1023},
                box | {"occluded": 0},
            ]
        listed = {"images": images[::-1], "annotations": sorted(boxes, key=lambda box: -box["image_id"])}
        (labeled / f"annotations/instance_{split}.json").write_text(json.dumps(listed))

    moments = ("12:00", "v7_f2"), ("1221831", "v1_f1"), (" 12:21:31", "v1_f2")
    stream = [
        (*segment, *moment, (3, 1 + number)) for number, segment in enumerate(SEGMENTS) for moment in moments
    ]
    others = [
        ("20191120", "Night", "200000", "v1_f1", [4]),
        ("2019-11-21", "Daytime", "100000", "v1_f1", [3, 3]),
    ]
    write("val", stream + others)
    write(
        "train",
        [("20181016", "Daytime", "160000", "", [2, 6]), ("50181015", "Daytime", "152030", "", [1, 2])],
    )
    write("test", [("", "Night", "", "", range(1, 7))])
    return labeled.parent.parent
