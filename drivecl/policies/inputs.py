"""From a camera's frames to what a network sees."""

from torch import Tensor
from torch.nn import functional

from drivecl.store.records import Rig

INPUT_SIZE_PX = (66, 200)
MID_GREY = 127.5


def resized(planes: Tensor, size_px: tuple[int, int]) -> Tensor:
    result: Tensor = functional.interpolate(planes, size_px, mode="bilinear", antialias=True)
    return result


def fit_to_input(frames: Tensor, rig: Rig) -> Tensor:
    """Crop and resize frames, (n, height, width, 3) uint8 at any scale, to 66 x 200.

    Resized frames are floats: another runtime would round their halves differently.
    """
    scale = frames.shape[1] / rig.height_px
    frames = frames[:, round(scale * rig.crop_top_px) : round(scale * (rig.height_px - rig.crop_bottom_px))]
    if frames.shape[1:3] == INPUT_SIZE_PX:
        return frames
    return resized(frames.permute(0, 3, 1, 2).float(), INPUT_SIZE_PX).permute(0, 2, 3, 1)
