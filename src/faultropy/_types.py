"""Type aliases shared by the whole package."""

import os
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Singles: TypeAlias = NDArray[np.float32]
Integers: TypeAlias = NDArray[np.intp]
PathLike: TypeAlias = str | os.PathLike[str]
