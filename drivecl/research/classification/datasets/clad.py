"""CLAD-C (Verwimp et al. 2023): the objects of SODA10M, cut out and put in the order that they were met."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

import torch
from pydantic import BaseModel, Field, ValidationError

from drivecl.errors import InputError
from drivecl.research.classification.datasets.files import picture, reading, stacked
from drivecl.research.classification.examples import Dataset, Examples
from drivecl.runtime.progress import track

SEGMENTS = (
    ("20191111", "Daytime"),
    ("20191111", "Night"),
    ("20191117", "Daytime"),
    ("20191117", "Night"),
    ("20191120", "Daytime"),
    ("20191121", "Night"),
)

_SIZE_PX = (64, 64)
_MARGIN_PX = 5
_MIN_AREA_PX2 = 1024
_CYCLIST, _TRICYCLE = 2, 6
_VALIDATION_CYCLISTS = ("20181015", "152030"), ("20181015", "160000")
_SLIPS = {
    **{"145960": "150000", "102360": "102400", "1221831": "122131", "1420214": "142021", "1111523": "111152"},
    **{"201810152": "20181015", "50181015": "20181015"},
}


class _Frame(BaseModel, coerce_numbers_to_str=True, str_strip_whitespace=True):
    id: int
    file_name: str
    period: Literal["Daytime", "Night"] | None = None
    date: str = ""
    time: str = ""
    file_name_old: str = ""

    @property
    def moment(self) -> tuple[str, str]:
        """Give the date as YYYYMMDD and the time as HHMMSS, with the annotations' known slips mended."""
        date, time = (_SLIPS.get(text, re.sub("[-:]", "", text)) for text in (self.date, self.time))
        return date, time.ljust(6, "0") if ":" in self.time else time.zfill(6)


class _Box(BaseModel, allow_inf_nan=False):
    image_id: int
    category_id: int = Field(ge=1, le=6)
    bbox: tuple[float, float, float, float]  # left, top, width, height [px]
    area: float
    occluded: int


class _Annotations(BaseModel):
    images: list[_Frame]
    annotations: list[_Box]


class _Object(NamedTuple):
    path: Path
    frame: _Frame
    box: _Box

    @property
    def segment(self) -> int | None:
        key = self.frame.moment[0], self.frame.period
        return SEGMENTS.index(key) if key in SEGMENTS else None


def read_clad(root: Path, validation: bool) -> Dataset:
    """The stream is cut from SODA10M's val split. The validation set is that of the 2021 challenge."""
    folder = root / "SSLAD-2D" / "labeled"
    if not folder.is_dir():
        raise InputError(
            f"There is no {folder}. Get SODA10M from soda-2d.github.io, and point data.root= at it."
        )
    met = _objects(folder, "val")
    if not all(one.frame.date and one.frame.time and one.frame.period for one in met):
        raise InputError(
            f"{folder / 'annotations'} lacks the dates, times or periods that order the stream. "
            "Replace its files with those of time_annotations.zip, which github.com/VerwimpEli/CLAD links."
        )
    stream = sorted(
        (one for one in met if one.segment is not None),
        key=lambda one: (
            one.segment,
            one.frame.moment,
            re.findall(r"\d+", Path(one.frame.file_name_old).name),
        ),
    )
    if validation:
        days = {date for date, period in SEGMENTS if period == "Daytime"}
        scored = [one for one in met if one.segment is None and one.frame.moment[0] not in days]
        scored += filter(_is_rare, _objects(folder, "train"))
    else:
        scored = _objects(folder, "test")
    if not (stream and scored):
        raise InputError(f"{folder} holds no objects for CLAD-C's {'scoring' if stream else 'stream'}.")
    return Dataset(_crops(stream), torch.tensor([one.segment for one in stream]), _crops(scored))


def square_around(
    box: tuple[float, float, float, float], size_px: tuple[int, int]
) -> tuple[int, int, int, int]:
    """Left, top, right and bottom. A square that would cross the picture's edge is moved, not padded."""
    left, top, width, height = map(int, box)
    half = min(max(width, height) // 2 + _MARGIN_PX, (min(size_px) - 1) // 2)
    x, y = (
        min(max(centre, half), side - 1 - half)
        for centre, side in zip((left + width // 2, top + height // 2), size_px, strict=True)
    )
    return x - half, y - half, x + half, y + half


def _is_rare(one: _Object) -> bool:
    kind = one.box.category_id
    return kind == _TRICYCLE or (kind == _CYCLIST and one.frame.moment in _VALIDATION_CYCLISTS)


def _objects(folder: Path, split: str) -> list[_Object]:
    path = folder / "annotations" / f"instance_{split}.json"
    with reading(path):
        try:
            listed = _Annotations.model_validate_json(path.read_text("utf-8-sig"))
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(
                f"Cannot read {path}: {'.'.join(map(str, first['loc'])) or 'its text'}: {first['msg']}."
            ) from error
    frames = {frame.id: frame for frame in listed.images}
    if unknown := {box.image_id for box in listed.annotations} - set(frames):
        raise InputError(f"{path} has an object in image {min(unknown)}, which it does not list.")
    return [
        _Object(folder / split / frames[box.image_id].file_name, frames[box.image_id], box)
        for box in listed.annotations
        # CLAD-C drops the objects marked 0, whatever the field's name suggests.
        if box.area >= _MIN_AREA_PX2 and box.occluded != 0
    ]


def _crops(objects: list[_Object]) -> Examples:
    opened, crops = lru_cache(1)(picture), []
    for one in track(objects, "cutting out SODA10M's objects", len(objects)):
        whole = opened(one.path)
        crops.append(whole.crop(square_around(one.box.bbox, whole.size)).resize(_SIZE_PX))
    return Examples(stacked(crops), torch.tensor([one.box.category_id - 1 for one in objects]))
