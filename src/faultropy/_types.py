"""Type aliases shared by the whole package."""

import os
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Singles: TypeAlias = NDArray[np.float32]
Complexes: TypeAlias = NDArray[np.complex128]  # of a spectrum
Integers: TypeAlias = NDArray[np.intp]
PathLike: TypeAlias = str | os.PathLike[str]


class Sliceable(Protocol):
    """An array, or a stand-in that fetches each slice from the disk."""

    def __len__(self) -> int: ...

    def __getitem__(self, span: slice, /) -> NDArray[Any]: ...
