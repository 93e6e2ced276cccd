"""A level pinhole camera at the middle of the car, its picture shifted down towards the road."""

import math
from typing import NamedTuple

MOUNT_HEIGHT_M = 1.4
HORIZONTAL_FOV_RAD = math.radians(64)
SKY_SHARE = 1 / 3
MAX_SIDE_PX = 4096


class Camera(NamedTuple):
    width_px: int = 200
    height_px: int = 66

    @property
    def focal_px(self) -> float:
        return self.width_px / 2 / math.tan(HORIZONTAL_FOV_RAD / 2)

    @property
    def horizon_px(self) -> float:
        return self.height_px * SKY_SHARE
