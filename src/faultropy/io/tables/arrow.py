"""Parse a table's plain rows with Arrow, and turn Arrow's columns into NumPy's."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np
from arro3.core import ChunkedArray, DataType, Field, Schema, Table
from arro3.io import read_csv

from faultropy._types import Floats
from faultropy.io.on_disk import Spool
from faultropy.io.stored_bytes import in_blocks
from faultropy.io.tables.cells import MISSING, Numbers, Parsers, Row, clock

_ISO_STAMP = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:?\d\d)?")
_TICKS_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_SWAP_MARKS = bytes.maketrans(b",.", b".,")
BATCH_ROWS = 1 << 13


def to_numpy(column: ChunkedArray, parse: Callable[[str], float] = clock, each: bool = False) -> Floats:
    """Return numbers, or times as seconds of the day. `parse` gets any other text, or `each` cell."""
    ticks = _TICKS_A_SECOND.get(column.type.time_unit or "")
    parts: list[Floats] = []
    for chunk in column.chunks:
        if each and chunk.type == DataType.string():
            parts.append(np.fromiter((_parsed(parse, cell or "") for cell in chunk.to_pylist()), float))
            continue
        cast = chunk.cast(DataType.int64() if ticks else DataType.float64())
        values = np.array(cast.to_pylist(), float) if cast.null_count else cast.to_numpy()
        if cast.null_count > chunk.null_count:
            texts, failed = chunk.to_pylist(), np.flatnonzero(np.isnan(values))
            values[failed] = [_parsed(parse, texts[row] or "") for row in failed]
        parts.append(values % (86_400 * ticks) / ticks if ticks else values)
    return np.concatenate(parts or [np.empty(0)])


def _parsed(parse: Callable[[str], float], cell: str) -> float:
    try:
        return parse(cell)
    except ValueError:
        if cell.strip().lower() not in MISSING:
            raise
        return math.nan


def _count_words(text: memoryview, delimiter: str) -> int:
    inside = (np.asarray(text) > ord(" ")) & (np.asarray(text) != ord(delimiter))
    return int(np.count_nonzero(inside[1:] < inside[:-1]))


def _unswapped(parse: Callable[[str], float], cell: str) -> float:
    return parse(cell.translate(_SWAP_MARKS))


def _type(parse: Callable[[str], float], first: str, swapped: bool, to_utc: bool) -> DataType:
    if isinstance(parse, Numbers) and (parse.mark or not parse.doubtful):
        return DataType.float64() if parse.mark else DataType.int64()
    iso = _ISO_STAMP.fullmatch(first) if parse is clock and not swapped else None
    return DataType.timestamp("ns") if iso and (to_utc or iso[2] in (None, "Z")) else DataType.string()


def parse_plain(
    body: memoryview, first: Row, parsers: Parsers, marks: str, to_utc: bool
) -> dict[int, Floats] | None:
    """Return the columns that have `parsers`, of rows like `first`, or None if any row needs more care.

    `marks` are the delimiter, the decimal mark and, if cells are quoted, the quotation mark.
    Stamps with a zone are quickest to read `to_utc`, but then differ from those that `clock` reads.
    """
    delimiter, swapped, quote = marks[0], marks[1] == ",", marks[2:]
    padded = any(first[place] != first[place].strip(" ") for place in parsers)
    types = {place: _type(parse, first[place], swapped, to_utc) for place, parse in parsers.items()}
    # Arrow's own reading of a cell is no evidence of a column's decimal mark.
    each = {
        place: parse is not clock and types[place] != DataType.float64() for place, parse in parsers.items()
    }
    if swapped:  # Arrow knows only decimal points.
        parsers = {place: partial(_unswapped, parse) for place, parse in parsers.items()}

    def read(block: memoryview, trial: dict[int, DataType]) -> Table | None:
        if not np.asarray(block).min():  # arro3 aborts the process if its error quotes a zero byte.
            return None
        if padded:  # Arrow does not trim cells.
            bare = memoryview(bytes(block).translate(None, b" "))
            block = bare if _count_words(bare, delimiter) == _count_words(block, delimiter) else block
        with suppress(Exception):  # arro3 raises no narrower type.
            return read_csv(
                memoryview(bytes(block).translate(_SWAP_MARKS)) if swapped else block,
                Schema([Field(str(place), trial.get(place, DataType.null())) for place in range(len(first))]),
                has_header=False,
                batch_size=BATCH_ROWS,
                delimiter=delimiter.translate(_SWAP_MARKS) if swapped else delimiter,
                quote=quote or "\0",
            ).read_all()
        return None

    # Floats are the same if read from text, so a block may do that alone. Other types take all blocks along.
    texts = dict.fromkeys(parsers, DataType.string())
    eased = {place: texts[place] if kind == DataType.float64() else kind for place, kind in types.items()}
    for trials in [[types, eased]] + [[texts]] * (eased != texts):
        spool, with_nulls = Spool(), set()
        for block in in_blocks(body, lines=True):
            tables = (read(block, trial) for trial in trials)
            if (table := next((one for one in tables if one is not None), None)) is None:
                break
            with_nulls |= {place for place in parsers if table[str(place)].null_count}
            if len(with_nulls) == len(parsers):  # Whole rows may be empty.
                return None
            try:
                columns = {at: to_numpy(table[str(at)], parse, each[at]) for at, parse in parsers.items()}
            except ValueError:
                return None
            for place, values in columns.items():
                spool.add(place, values)
        else:
            return {place: spool.column(place) for place in parsers}
    return None
