"""MATLAB files up to version 7, with their structs and cell arrays."""

import io
import math
import os
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
from scipy.io.matlab import MatlabOpaque, loadmat

from faultropy.io import on_disk
from faultropy.io.channels import Channel, Request
from faultropy.io.limits import MAX_LOADED_BYTES, require_bytes, require_complete
from faultropy.io.stored_arrays import Store, StoredArray
from faultropy.io.stored_bytes import read_blocks
from faultropy.io.variables import Variables, element_name, join

_HEADER_BYTES = 128
_UINT64, _MATRIX, _COMPRESSED = 13, 14, 15  # types of element
_NUMBERS = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8", _UINT64: "u8"}
_CONTAINERS, _NUMERIC = (1, 2), range(6, 16)  # classes of matrix: cells and structs; plain numbers
_IS_COMPLEX = 0x800
_NUMBERS_4, _SPARSE_4 = ("f8", "f4", "i4", "i2", "u2", "u1"), 2  # by the digits of a version 4 header's type
_MARK = 0xFA17_0D15_C0DE_0000  # With a count added, it stands for an array that is on the disk.


def load(path: Path, request: Request) -> list[Channel]:
    """Return the chosen signals."""
    variables, stored = Variables(request), dict[int, StoredArray]()
    with path.open("rb") as file:
        header, size = file.read(_HEADER_BYTES), os.fstat(file.fileno()).st_size
        source: Any = file
        is_4 = 0 in header[:4]  # Later versions begin with text.
        if not is_4 and (order := {b"IM": "<", b"MI": ">"}.get(header[-2:])):
            require_bytes(unpacked := sum(inner for _, inner in _variables(file, order, size)))
            if unpacked > 8 * on_disk.HELD_SAMPLES:
                thinner = _Thinner(order, stored)
                thinned = (thinner.variable(*one) for one in _variables(file, order, size))
                source = io.BytesIO(header + b"".join(thinned))
        is_long_4 = is_4 and size > on_disk.HELD_SAMPLES
        # A variable that was appended replaces an earlier one of its name.
        for name, value in (dict(_version_4(path, file, size)) if is_long_4 else loadmat(source)).items():
            if not name.startswith("__"):
                _gather(variables, name, value, stored)
    return variables.signals()


def _version_4(path: Path, file: IO[bytes], end: int) -> Iterator[tuple[str, Any]]:
    """Yield each variable with its name. Long arrays lie raw in the file, and stay there."""
    store, start, kept = Store(), 0, 0
    whole = StoredArray.in_file(path, np.memmap(path, mode="r"))  # One map, as each holds a file open.
    while start < end:
        file.seek(start)
        header = file.read(20)
        require_complete(len(header), 20, "bytes in its last header")
        order = "<" if int.from_bytes(header[:4], "little") < 1000 else ">"
        kind, rows, columns, imaginary, name_size = struct.unpack(f"{order}5I", header)
        if (kind := kind - 1000 * (order == ">")) // 10 not in range(len(_NUMBERS_4)):
            raise ValueError("a variable is of no known type")
        dtype, offset = np.dtype(order + _NUMBERS_4[kind // 10]), start + 20 + name_size
        is_complex = imaginary == 1 and kind % 10 != _SPARSE_4
        following = offset + rows * columns * dtype.itemsize * (1 + is_complex)
        require_complete(end, following, "bytes")
        if kind % 10 == 0 and store.takes(rows * columns):
            name = file.read(name_size).strip(b"\0").decode("latin-1")
            view = np.ndarray((rows, columns), dtype, whole.view, offset, order="F")
            yield name, np.zeros(2, complex) if is_complex else whole._replace(view=view)
        else:
            require_bytes(kept := kept + following - start, MAX_LOADED_BYTES)
            alone: Any = io.BytesIO(header + file.read(following - start - 20))
            yield from loadmat(alone).items()
        start = following


def _variables(file: IO[bytes], order: str, end: int) -> Iterator[tuple[IO[bytes], int]]:
    """Yield each variable's bytes, to be read at once or not at all, and how many they are once unpacked."""
    file.seek(_HEADER_BYTES)
    while len(tag := file.read(8)) == 8:
        kind, size = struct.unpack(f"{order}II", tag)
        require_complete(end, following := file.tell() + size, "bytes")
        source: Any = _Inflater(file, size) if kind == _COMPRESSED else file
        yield source, size if source is file else struct.unpack(f"{order}II", source.read(8))[1]
        file.seek(following)


class _Inflater:
    def __init__(self, file: IO[bytes], size: int) -> None:
        self._file, self._left, self._zlib = file, size, zlib.decompressobj()

    def read(self, count: int) -> bytes:
        found = bytearray()
        while len(found) < count and not self._zlib.eof:
            if not (packed := self._zlib.unconsumed_tail):
                self._left -= len(packed := self._file.read(min(self._left, 1024 + count)))
            found += (more := self._zlib.decompress(packed, count - len(found)))
            if not packed and not more:
                break
        return bytes(found)


class _Thinner:
    """Copies variables for SciPy, which loads them whole, with a mark in place of each long array."""

    def __init__(self, order: str, stored: dict[int, StoredArray]) -> None:
        self._order, self._stored, self._store, self._kept = order, stored, Store(), 0

    def variable(self, source: IO[bytes], size: int) -> bytes:
        """Return a whole variable."""
        thinned = self.matrix(source, size)
        source.read(1)  # zlib checks its sum only at the end.
        return thinned

    def matrix(self, source: IO[bytes], size: int) -> bytes:
        """Return the matrix whose contents are the next `size` bytes."""
        parts: list[bytes] = []  # its flags, shape, name and values, each with its tag
        flags = 0
        while size > 0:
            kind, count = struct.unpack(f"{self._order}II", tag := source.read(8))
            count = 0 if kind >> 16 else count  # A few bytes lie within the tag.
            size -= 8 + count + -count % 8
            numbers = len(parts) == 3 and flags & 0xFF in _NUMERIC and not flags & _IS_COMPLEX
            if kind == _MATRIX and flags & 0xFF in _CONTAINERS:
                parts.append(self.matrix(source, count))
            elif numbers and self._store.takes(count // 8):
                shape = tuple(
                    np.frombuffer(parts[1][8:], f"{self._order}i4", self._word(parts[1], 4) // 4).tolist()
                )
                dtype, mark = np.dtype(self._order + _NUMBERS[kind]), _MARK + len(self._stored)
                require_complete(count, dtype.itemsize * math.prod(shape), "bytes")
                self._stored[mark] = self._store.add(read_blocks(source, count), dtype, shape, "F")
                parts[1] = struct.pack(f"{self._order}4i", 5, 8, 1, 1)
                parts.append(struct.pack(f"{self._order}IIQ", _UINT64, 8, mark))
            else:
                self._kept += count
                require_bytes(self._kept, MAX_LOADED_BYTES)
                parts.append(tag + source.read(count) + bytes(-count % 8))
                flags = self._word(parts[0], 8)
            source.read(-count % 8)
        return struct.pack(f"{self._order}II", _MATRIX, sum(map(len, parts))) + b"".join(parts)

    def _word(self, part: bytes, offset: int) -> int:
        return int(struct.unpack_from(f"{self._order}I", part, offset)[0])


def _gather(variables: Variables, name: str, value: Any, stored: dict[int, StoredArray]) -> None:
    if isinstance(value, StoredArray):
        variables.add(name, value)
    elif hasattr(value, "nnz"):
        variables.add_other(name, "a sparse matrix")
    elif isinstance(value, MatlabOpaque) or not isinstance(value, np.ndarray):
        variables.add_other(name, "a MATLAB table or other object; save its columns as plain arrays")
    elif value.dtype.names:
        for place, element in enumerate(value.flat):
            texts = {key: element[key].item() for key in value.dtype.names if _is_text(element[key])}
            scope = name if value.size == 1 else element_name(name, place, texts)
            for field in value.dtype.names:
                _gather(variables, join(scope, field), element[field], stored)
    elif value.dtype == object:
        for place, cell in enumerate(value.flat):
            _gather(variables, name if value.size == 1 else f"{name}[{place}]", cell, stored)
    else:
        variables.add(name, stored.get(value.item(), value) if value.size == 1 else value)


def _is_text(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind == "U" and value.size == 1
