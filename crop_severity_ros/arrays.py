"""Names for the arrays that pass between layers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# OpenCV's annotations do not keep the element type, so the names document more than they check.
Bytes = NDArray[Any]
"""uint8: a picture, or a mask."""
Integers = NDArray[Any]
Floats = NDArray[Any]
Bools = NDArray[np.bool_]
