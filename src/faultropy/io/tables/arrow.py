"""Parse a table's plain rows in one call, and turn Arrow's columns into NumPy's."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from faultropy._types import Floats
from faultropy.io.tables.cells import clock
from faultropy.io.timing import DAY

_MISSING = ["", "NA", "N/A", "#N/A", "NULL", "null", "None", "-"]
_ISO_STAMP = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:?\d\d)?")


def to_numpy(column: Any, dtype: Any = np.float64) -> NDArray[Any]:
    """Return a column's values, NaN where they are null. Arrow's own conversion would import pandas."""
    values = np.empty(len(column), dtype)
    start = 0
    for chunk in filter(len, column.chunks):
        validity, data = chunk.buffers()
        span = slice(chunk.offset, chunk.offset + len(chunk))
        target = values[start : start + len(chunk)]
        target[:] = np.frombuffer(data, dtype, span.stop)[span]
        if chunk.null_count:
            target[np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")[span] == 0] = (
                "NaN" if values.dtype.kind == "f" else "NaT"
            )
        start += len(chunk)
    return values


def seconds_of_day(column: Any) -> Floats:
    """Return a column of time stamps, as text or of Arrow's type, as seconds since midnight."""
    if pa.types.is_timestamp(column.type):
        stamps = to_numpy(column, f"datetime64[{column.type.unit}]")
        return np.asarray((stamps - stamps.astype("datetime64[D]")) / np.timedelta64(1, "s") % DAY)
    texts = (text for chunk in column.chunks for text in chunk.to_pylist())
    return np.fromiter(map(clock, texts), float, len(column))


def parse(
    body: memoryview,
    first: Sequence[str],
    clocks: Mapping[int, bool],
    *,
    delimiter: str,
    decimal: str,
    quoted: bool,
) -> dict[int, Floats] | None:
    """Return some columns of rows like `first`, or None if any row needs more care.

    `clocks` has the positions of the columns, and whether each holds time stamps.
    """
    types = {
        str(place): _stamp_type(first[place]) if stamps else pa.float64() for place, stamps in clocks.items()
    }
    try:
        table = csv.read_csv(
            pa.py_buffer(body),
            csv.ReadOptions(column_names=[str(place) for place in range(len(first))], use_threads=False),
            csv.ParseOptions(
                delimiter=delimiter, quote_char=quoted and '"', ignore_empty_lines=len(first) > 1
            ),
            csv.ConvertOptions(
                column_types=types, include_columns=list(types), null_values=_MISSING, decimal_point=decimal
            ),
        )
        if all(column.null_count for column in table.columns):  # There may be empty rows.
            return None
        return {
            place: (seconds_of_day if stamps else to_numpy)(table[str(place)])
            for place, stamps in clocks.items()
        }
    except ValueError:
        return None


def _stamp_type(example: str) -> Any:
    match = _ISO_STAMP.fullmatch(example)
    return pa.timestamp("ns", "UTC" if match[2] else None) if match else pa.string()
