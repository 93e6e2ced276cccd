"""A Donkeycar part that steers with a model from `drivecl export`.

Copy this one file beside the car's manage.py. It needs numpy and onnxruntime, and nothing of drivecl.
It is written for Python 3.6, which a Jetson Nano has.
"""

import os
from pathlib import Path
from typing import Any, Optional, Tuple, Union

import numpy as np

# ONNX Runtime reports to Microsoft unless this is set before it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime


class DriveclPilot:
    """From `cam/image_array` to `pilot/angle` and `pilot/throttle`.

    `throttle` is a constant in place of the model's own. A model without one gives 0.
    """

    def __init__(self, model_path: Union[str, Path], throttle: Optional[float] = None) -> None:
        if throttle is not None and not -1 <= throttle <= 1:
            raise ValueError(f"throttle must be between -1 and 1, not {throttle}.")
        self._throttle = throttle
        self._session = onnxruntime.InferenceSession(
            str(Path(model_path).expanduser()), providers=["CPUExecutionProvider"]
        )
        unit = self._session.get_modelmeta().custom_metadata_map.get("steering_unit", "an unknown unit")
        if not unit.startswith("Donkeycar"):
            raise ValueError(
                f"{model_path} steers in {unit}. Export a model that learned from this car's tubs."
            )
        _, self._height_px, self._width_px, _ = self._session.get_inputs()[0].shape

    def run(self, image: Any) -> Tuple[float, float]:
        if image is None:  # the camera is still starting
            return 0.0, 0.0
        if image.shape[:2] != (self._height_px, self._width_px):
            raise ValueError(
                f"The camera gives {image.shape[1]}x{image.shape[0]} pixels, but the model learned from "
                f"{self._width_px}x{self._height_px}. Set IMAGE_W and IMAGE_H as they were for its tubs."
            )
        # A grey camera's one channel stands for all three, as it did in training.
        frames = np.empty((1, self._height_px, self._width_px, 3), np.uint8)
        frames[0] = np.atleast_3d(image)
        steering, *others = (
            float(np.clip(one[0], -1, 1)) for one in self._session.run(None, {"frames": frames})
        )
        if self._throttle is not None:
            return steering, float(self._throttle)
        return steering, others[0] if others else 0.0
