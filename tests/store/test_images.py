import io

import numpy as np
import pytest
from PIL import Image

from drivecl.store.images import decode


@pytest.mark.parametrize(
    ("mode", "options"),
    [
        *(("RGB", {"format": "JPEG", "subsampling": kind}) for kind in ("4:4:4", "4:2:2", "4:2:0")),
        ("RGB", {"format": "JPEG", "progressive": True}),
        ("RGB", {"format": "JPEG", "keep_rgb": True}),
        ("L", {"format": "JPEG"}),
        ("CMYK", {"format": "JPEG"}),
        ("RGB", {"format": "PNG"}),
    ],
)
def test_every_kind_of_image_gives_pillows_pixels(mode, options):
    pixels, file = np.random.default_rng(0).integers(0, 256, (33, 51, 3), np.uint8), io.BytesIO()
    Image.fromarray(pixels).convert(mode).save(file, **options)
    assert np.array_equal(decode(file.getvalue(), (51, 33)), Image.open(file).convert("RGB"))
