"""Turn the twin's table into a tub, in Donkeycar's environment: twin_tub.py FROM TO GAIN"""

import csv
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
from donkeycar.parts.tub_v2 import Tub
from PIL import Image

if __name__ == "__main__":
    folder, gain = Path(sys.argv[1]), float(sys.argv[3])
    types = {
        "cam/image_array": "image_array",
        "user/angle": "float",
        "user/throttle": "float",
        "user/mode": "str",
    }
    tub = Tub(sys.argv[2], list(types), list(types.values()))
    for row in csv.DictReader((folder / "log.csv").read_text().splitlines()):
        values = np.asarray(Image.open(folder / row["image"])), gain * float(row["steering"]), 0.3, "user"
        with patch("time.time", return_value=1.7e9 + float(row["time_s"])):
            tub.write_record(dict(zip(types, values, strict=True)))
    tub.close()
