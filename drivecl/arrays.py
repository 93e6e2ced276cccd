"""Names for the kinds of array that pass between packages."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating[Any]]
type Indices = NDArray[np.integer[Any]]
type Mask = NDArray[np.bool_]
type Pixels = NDArray[np.uint8]  # RGB, (..., height, width, 3)
