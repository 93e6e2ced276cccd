"""From a camera's frames to what a network sees."""

from typing import NamedTuple

from torch import Tensor
from torch.nn import functional

from drivecl.store.records import Rig

INPUT_SIZE_PX = (66, 200)
MID_GREY = 127.5


class Framing(NamedTuple):
    """A network sees the rows that its rig's crop keeps, at a height and width of its own."""

    rig: Rig
    size_px: tuple[int, int] = INPUT_SIZE_PX

    def fit(self, frames: Tensor) -> Tensor:
        """Crop and resize frames, (n, height, width, 3) uint8 at any scale.

        Resized frames are floats: another runtime would round their halves differently.
        """
        rig, scale = self.rig, frames.shape[1] / self.rig.height_px
        frames = frames[
            :, round(scale * rig.crop_top_px) : round(scale * (rig.height_px - rig.crop_bottom_px))
        ]
        if frames.shape[1:3] == self.size_px:
            return frames
        planes = frames.permute(0, 3, 1, 2).float()
        resized: Tensor = functional.interpolate(planes, self.size_px, mode="bilinear", antialias=True)
        return resized.permute(0, 2, 3, 1)
