"""Turn a document's arrays, rows and records into columns."""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import chain, zip_longest
from typing import Any, TypeAlias

import numpy as np

from faultropy._types import Floats
from faultropy.io.channels import Channel
from faultropy.io.documents.lists import ARRAYS, Array, Block, BlockList, as_blocks, kinds_in
from faultropy.io.limits import require_bytes, require_channels
from faultropy.io.on_disk import Spool
from faultropy.io.tables.cells import MISSING, Kind, kind_of
from faultropy.io.variables import join, text_column

MAX_AXES = 7  # A record's longer array is a run of samples.

_Table: TypeAlias = Mapping[Any, Block]  # the columns of one block


class Columns:
    """Makes a document's channels, which share one allowance of memory."""

    def __init__(self) -> None:
        self._spool = Spool()

    def of_cells(self, name: str, cells: Array) -> Channel:
        """Return an array as a channel."""
        return self._channels(as_blocks(cells), lambda block: {name: block})[name]

    def of_rows(self, rows: BlockList) -> list[Channel]:
        """Return the columns of rows of one length."""

        def table(block: Block) -> _Table:
            columns = block.T if isinstance(block, np.ndarray) else map(list, zip(*block, strict=True))
            return dict(enumerate(columns))

        return list(self._channels(rows, table).values())

    def of_records(self, records: BlockList) -> dict[str, Channel]:
        """Return a channel for each field, and for each value of the records' objects and short arrays."""
        return self._channels(records, _fields)

    def _channels(self, items: BlockList, table: Callable[[Block], _Table]) -> dict[Any, Channel]:
        """Return columns as numbers, which may be written as text, or else as time stamps or words."""
        slots: dict[Any, Hashable] = {}  # in the spool. A column of text has none.
        sizes, worded = list[int](), set[Any]()
        for block in items.blocks():
            columns = table(block)
            added = [key for key in columns if key not in slots]
            require_channels(len(slots) + len(added))
            require_bytes(8 * len(items) * (len(slots) + len(added)))
            for key in added:
                slots[key] = object()
                for size in sizes:
                    self._spool.add(slots[key], np.full(size, np.nan))
            for key in filter(slots.get, slots):
                cells = columns.get(key, np.full(len(block), np.nan))
                if (numbers := _numbers(cells)) is None:
                    worded.add(key)
                    numbers = _numbers([None if str(one).lower() in MISSING else one for one in cells])
                if numbers is None:
                    slots[key] = None
                else:
                    self._spool.add(slots[key], numbers)
            sizes.append(len(block))

        def texts(key: Any) -> Iterator[list[str]]:
            for block in filter(len, items.lists()):
                cells = table(block).get(key, [None] * len(block))
                yield ["" if cell is None else str(cell) for cell in cells]

        return {
            key: Channel(str(key), self._spool.column(slot))
            if slot and not (key in worded and np.isnan(self._spool.column(slot)).all())
            else text_column(str(key), partial(texts, key))
            for key, slot in slots.items()
        }


def _numbers(cells: Block) -> Floats | None:
    if isinstance(cells, np.ndarray) or kinds_in(cells) <= {float, int, str, type(None)}:
        with suppress(ValueError, OverflowError):
            return np.ascontiguousarray(cells, float)
    return None


def flatten(records: list[dict[str, Any]], runs: Collection[str] = ()) -> list[dict[str, Any]]:
    """Return records with a field for each value of their objects and short arrays, but for `runs`."""
    fields = _fields(records, runs).items()
    return [
        {key: cells[row] for key, cells in fields if cells[row] is not None or key in record}
        for row, record in enumerate(records)
    ]


def runs_in(records: BlockList) -> Collection[str]:
    """Return the fields that hold runs of samples. Once one does, its short arrays are runs too."""
    return {
        key: None
        for block in records.lists()
        for key, cells in _fields(block).items()
        if list in kinds_in(cells) and not all(map(_is_tags, cells))
    }


def _is_tags(cell: Any) -> bool:
    """Tell whether a cell is at most a short list of words."""
    return not isinstance(cell, ARRAYS) or (
        len(cell) <= MAX_AXES and all(isinstance(one, str) and kind_of(one) is Kind.TEXT for one in cell)
    )


def _fields(records: Any, runs: Collection[str] = (), scope: str = "") -> dict[str, list[Any]]:
    """Return the cells of each field. Column by column is several times as fast as record by record."""
    table: dict[str, list[Any]] = {}
    require_channels(len(keys := dict.fromkeys(chain.from_iterable(records))))
    for key in keys:
        name, cells = join(scope, key), [record.get(key) for record in records]
        kinds, opened = kinds_in(cells), set[type]()
        if dict in kinds:
            table |= _fields([one if isinstance(one, dict) else {} for one in cells], runs, name)
            opened.add(dict)
        if list in kinds and name not in runs:
            arrays = [one if isinstance(one, ARRAYS) else () for one in cells]
            if max(map(len, arrays)) <= MAX_AXES and not kinds_in(chain(*arrays)) & {dict, list, str}:
                table |= {f"{name}[{place}]": list(axis) for place, axis in enumerate(zip_longest(*arrays))}
                opened.add(list)
        if not opened:  # A field of nulls too, or the columns after it would move.
            table[name] = cells
        elif kinds - opened - {type(None)}:
            table[name] = [None if kinds_in([one]) <= opened else one for one in cells]
    return table
