"""Turns arrays into estimates. Pure numerics, with no files, words or plots."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]

Z95 = 1.959963984540054
"""Standard errors to each side of a normal 95% interval."""
