"""Bytes that may be too many for memory: a temporary file, and maps that are read a block at a time."""

import mmap
import re
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from faultropy.errors import InputError

BLOCK_BYTES = 4 << 20
_HELD_BLOCKS = 8
_LINE_END = re.compile(rb"\r*\n|\r")


class TemporaryFile:
    """A file without a name, which the system removes however the program ends."""

    def __init__(self) -> None:
        import tempfile  # Most runs need none.

        with needing_room():
            self.file: IO[bytes] = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self.size = 0
        weakref.finalize(self, self.file.close)

    def append(self, blocks: Iterable[Any]) -> int:
        """Write arrays or bytes at the end, and return where they begin."""
        start = self.size
        for block in blocks:
            rest = np.ravel(block).view(np.uint8).data if isinstance(block, np.ndarray) else memoryview(block)
            self.size += len(rest)
            with needing_room():
                while rest:
                    rest = rest[self.file.write(rest) :]
        return start

    def map(self) -> memoryview:
        """Return all of it, which takes memory as it is read, until `release`."""
        return memoryview(mmap.mmap(self.file.fileno(), 0, access=mmap.ACCESS_READ))

    def read(self, offset: int, size: int) -> NDArray[np.uint8]:
        """Return some bytes. A map of its own shares no position with other threads or forks."""
        skipped = offset % mmap.ALLOCATIONGRANULARITY
        if not size:
            return np.empty(0, np.uint8)
        with mmap.mmap(
            self.file.fileno(), skipped + size, access=mmap.ACCESS_READ, offset=offset - skipped
        ) as held:
            return np.frombuffer(held, np.uint8, size, skipped).copy()


@contextmanager
def needing_room() -> Iterator[None]:
    """Explain a failure to write a temporary file."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"it is too long for memory, and the temporary folder cannot take it ({error.strerror}); "
            "make room there, or set TMPDIR to another folder"
        ) from error


def gathered(blocks: Iterable[bytes | memoryview]) -> memoryview:
    """Return blocks end to end: in memory or, if they are many, as the map of a temporary file."""
    blocks, held, size = iter(blocks), [], 0
    for block in blocks:
        held.append(block)
        if (size := size + len(block)) > _HELD_BLOCKS * BLOCK_BYTES:
            file = TemporaryFile()
            file.append(chain(held, blocks))
            return file.map()
    return memoryview(b"".join(held))


def release(view: memoryview) -> None:
    """Give back the memory that reading a map has taken. It can still be read."""
    if isinstance(view.obj, mmap.mmap) and len(view.obj) > BLOCK_BYTES and hasattr(mmap, "MADV_DONTNEED"):
        view.obj.madvise(mmap.MADV_DONTNEED)


def in_blocks(
    view: memoryview, *, lines: bool = False, unit: int = 1, share: float = 1
) -> Iterator[memoryview]:
    """Yield some bytes in blocks of a `share` of the usual size: whole `lines`, or multiples of a `unit`."""
    start = 0
    while start < len(view):
        stop = start + int(BLOCK_BYTES * share) // unit * unit
        if lines:
            stop = end.end() if (end := _LINE_END.search(view, stop)) else len(view)
        yield view[start:stop]
        release(view)
        start = stop


def find_all(pattern: re.Pattern[bytes], text: memoryview) -> Iterator[tuple[int, int]]:
    """Yield where a pattern, which lies within a line, starts and ends."""
    start = 0
    for block in in_blocks(text, lines=True):
        yield from ((start + match.start(), start + match.end()) for match in pattern.finditer(block))
        start += len(block)


def count_lines(text: memoryview, end: int = ord("\n")) -> int:
    """Count the lines of a text that is not empty."""
    return 1 + sum(int(np.count_nonzero(np.asarray(block) == end)) for block in in_blocks(text[:-1]))


def read_blocks(file: IO[bytes], size: int) -> Iterator[bytes]:
    """Yield the next `size` bytes of a file, or as many as it has."""
    while size > 0 and (block := file.read(min(size, BLOCK_BYTES))):
        size -= len(block)
        yield block
