"""Names for array types. Shapes and units are stated where an array is declared."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Strings = NDArray[np.str_]
Pixels = NDArray[np.uint8]
Arrays = dict[str, NDArray[Any]]
