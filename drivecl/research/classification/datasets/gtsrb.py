"""GTSRB (Stallkamp et al. 2011) at 32 x 32, with the final training set of 39,209 images.

torchvision's own class reads the older set of 26,640, so only its downloader is used.
"""

import csv
import re
from functools import partial
from pathlib import Path

import torch
from PIL import Image

from drivecl.errors import InputError
from drivecl.research.classification.datasets.files import fetch_if_absent, picture, reading, stacked
from drivecl.research.classification.examples import Dataset, Examples, hold_out
from drivecl.runtime.progress import track

CLASSES = 43
SOURCE = "https://sid.erda.dk/public/archives/daaeac0d7ce1152aea9b61d9f1e19370"
# What each archive unpacks to under gtsrb/, with its name and MD5.
ARCHIVES = {
    "GTSRB/Final_Training/Images": ("GTSRB_Final_Training_Images.zip", "f33fd80ac59bff73c82d25ab499e03a3"),
    "GTSRB/Final_Test/Images": ("GTSRB_Final_Test_Images.zip", "c7e4e6327067d32654124b0fe9e82185"),
    "GT-final_test.csv": ("GTSRB_Final_Test_GT.zip", "fe31e9c9270bbcd7b84b7f21a9d9d9e5"),
}

_SIZE_PX = (32, 32)
_LABELS = {str(label): label for label in range(CLASSES)}


def read_gtsrb(root: Path, validation: bool) -> Dataset:
    training, testing, answers = (
        fetch_if_absent(root, f"gtsrb/{part}", partial(_download, *archive))
        for part, archive in ARCHIVES.items()
    )
    folders = [training / f"{label:05}" for label in range(CLASSES)]
    listed = [row for folder in folders for row in _listed(folder / f"GT-{folder.name}.csv", folder)]
    # A track is some 30 frames of one sign, named TRACK_FRAME.ppm. Its number restarts in each class.
    numbers: dict[tuple[int, str], int] = {}
    tracks = torch.tensor(
        [numbers.setdefault((label, path.name[:5]), len(numbers)) for path, label in listed]
    )
    train = _signs(listed)
    return (
        hold_out(train, tracks) if validation else Dataset(train, tracks, _signs(_listed(answers, testing)))
    )


def _download(name: str, md5: str, root: Path) -> None:
    from torchvision.datasets.utils import download_and_extract_archive

    download_and_extract_archive(f"{SOURCE}/{name}", root / "gtsrb", md5=md5)


def _listed(table: Path, folder: Path) -> list[tuple[Path, int]]:
    """The publisher's columns are parted by ';', and a spreadsheet's by ',' or a tab."""
    with reading(table):
        lines = re.sub("[,\t]", ";", table.read_text("utf-8-sig")).splitlines()
    rows, listed = csv.DictReader(lines, restval="", delimiter=";"), {}
    rows.fieldnames = [name.strip().casefold() for name in rows.fieldnames or ()]
    if not {"filename", "classid"} <= set(rows.fieldnames):
        raise InputError(f"The first line of {table} must name the columns Filename and ClassId.")
    for row in rows:
        if name := row["filename"].strip():
            if (label := row["classid"].strip()) not in _LABELS:
                raise InputError(
                    f"{table}, line {rows.line_num}: the class {label!r} is not 0 to {CLASSES - 1}."
                )
            listed[folder / name] = _LABELS[label]
    if not listed:
        raise InputError(f"{table} lists no images.")
    return sorted(listed.items())


def _signs(listed: list[tuple[Path, int]]) -> Examples:
    pictures = [
        picture(path).resize(_SIZE_PX, Image.Resampling.BILINEAR)
        for path, _ in track(listed, "reading GTSRB", len(listed))
    ]
    return Examples(stacked(pictures), torch.tensor([label for _, label in listed]))
