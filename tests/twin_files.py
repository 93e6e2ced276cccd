"""Recordings of the twin as plain files, and ways to spoil them."""

import csv
import shutil

import numpy as np
from PIL import Image

from drivecl.research.studies.twin.recording import write_recording
from drivecl.sim.twin import TwinWorld
from drivecl.sim.twin_cameras import CAMERAS
from drivecl.world.course import LANES, DrivePlan
from drivecl.world.episode import Episode
from drivecl.world.scenarios import Scenario


def write_twin(folder, camera, roads=(0, 1, 2), speeds_mps=(15,), seed=0):
    """Ten seconds of each road. A road that is named twice is driven twice, as a lap is."""
    folder.mkdir(parents=True)
    speeds = [speeds_mps[turn % len(speeds_mps)] for turn in range(len(roads))]
    plans = [
        DrivePlan(Scenario("normal", speed, 10 * speed), "day", LANES[road % 2], "recording", 0, road)
        for road, speed in zip(roads, speeds, strict=True)
    ]
    write_recording(TwinWorld(CAMERAS[camera]), list(map(Episode.of, plans)), folder, [seed])
    return folder


def altered(source, folder, steering=lambda values: values, picture=None):
    """A copy in which `steering` has changed the whole column, and `picture` each image with its number."""
    shutil.copytree(source, folder)
    header, *rows = csv.reader((folder / "log.csv").read_text().splitlines())
    values = steering(np.array([float(row[1]) for row in rows]))
    with (folder / "log.csv").open("w", newline="") as log:
        changed = ((image, value, time_s) for (image, _, time_s), value in zip(rows, values, strict=True))
        csv.writer(log).writerows([header, *changed])
    for number, (image, *_) in enumerate(rows if picture else ()):
        pixels = picture(np.asarray(Image.open(folder / image)), number)
        Image.fromarray(pixels.astype(np.uint8)).save(folder / image, quality=90)
    return folder
