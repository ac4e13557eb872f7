"""NumPy's .npy files, which are read in pieces."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from faultropy.errors import InputError
from faultropy.io.channels import Channel, Chooser
from faultropy.io.limits import require_bytes, require_channels
from faultropy.io.variables import Variables

_BLOCK_BYTES = 16 << 20


@dataclass(frozen=True)
class _Column:
    """Evenly spaced items of a file. Unlike a memory map, it takes no memory or address space."""

    path: Path
    dtype: np.dtype[Any]
    offset: int
    stride: int
    length: int

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, span: slice) -> NDArray[Any]:
        start, stop, _ = span.indices(self.length)
        if self.stride == self.dtype.itemsize:
            return self._block(start, stop - start)
        samples, rows = np.empty(stop - start, self.dtype), max(1, _BLOCK_BYTES // self.stride)
        for first in range(0, len(samples), rows):
            samples[first : first + rows] = self._block(start + first, min(rows, len(samples) - first))
        return samples

    def _block(self, start: int, count: int) -> NDArray[Any]:
        size = max(0, (count - 1) * self.stride + self.dtype.itemsize)
        raw = np.fromfile(self.path, np.uint8, size, offset=self.offset + start * self.stride)
        return np.ndarray(count, self.dtype, raw, strides=(self.stride,))


def read_header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    """Return an array's shape, whether it is in Fortran order, and its type."""
    npy: Any = np.lib.format  # It has no annotations.
    old = npy.read_magic(file) == (1, 0)
    shape, fortran, dtype = npy.read_array_header_1_0(file) if old else npy.read_array_header_2_0(file)
    return shape, fortran, dtype


def load(path: Path, choose: Chooser) -> list[Channel]:
    """Return the chosen signals, whose samples stay on the disk."""
    with path.open("rb") as file:
        shape, fortran, dtype = read_header(file)
        offset = file.tell()
    if dtype.hasobject:
        raise InputError("it holds pickled objects, which are unsafe to load; save a plain array of numbers")
    size, needed = path.stat().st_size, offset + math.prod(shape) * dtype.itemsize
    if size < needed:
        raise InputError(f"the file is cut short: it has {size:,} bytes of {needed:,}")
    sides = [side for side in (shape[::-1] if fortran else shape) if side != 1]
    variables = Variables()
    if dtype.names or len(sides) not in (1, 2) or 0 in sides:
        require_bytes(size)
        variables.add("", np.load(path))
    else:
        rows, width = sides if len(sides) == 2 else (sides[0], 1)
        require_channels(min(rows, width))
        down = rows > width or (rows == width and not fortran)
        apart, stride = (1, width) if down else (width, 1)
        for place in range(min(rows, width)):
            start = offset + place * apart * dtype.itemsize
            column = _Column(path, dtype, start, stride * dtype.itemsize, max(rows, width))
            variables.add_column(str(place), column, dtype)
    return variables.signals(choose)
