"""Read a table's values row by row: the careful way, for the rows that are not plain."""

import math
from array import array
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from faultropy._types import Floats
from faultropy.io.tables.cells import MISSING, Kind, kind_of
from faultropy.io.tables.layout import COMMENT_MARKS, Layout, Row, cell, is_blank


@dataclass
class Values:
    """Columns of numbers by their positions, and what was odd in the rows that they came from."""

    columns: dict[int, Floats]
    oddities: dict[str, list[int]] = field(default_factory=dict)  # the lines of each
    unreadable: dict[int, tuple[int, str]] = field(default_factory=dict)  # each column's first such cell

    def notes(self, place: int, timed: bool) -> tuple[str, ...]:
        """Return what the user should know about one column. A time column shows by itself what is lost."""
        notes = [
            f"{what}: line {lines[0]:,}" + (f" and {len(lines) - 1:,} more" if len(lines) > 1 else "")
            for what, lines in self.oddities.items()
            if not (timed and what == _EMPTY_ROW)
        ]
        if place in self.unreadable:
            line, text = self.unreadable[place]
            notes.append(
                f"cells that are no numbers count as missing samples, first {text[:40]!r} in line {line:,}"
            )
        return tuple(notes)


_EMPTY_ROW = "rows of empty cells were skipped"
_EMPTY_LINE = "empty lines in a single column count as missing samples"
_WORDS = "rows of text among the samples were skipped"
_TOO_LONG = "cells past the last column were ignored"
_TOO_SHORT = "rows with too few cells count as missing samples"


def read_rows(
    rows: Iterable[Row],
    layout: Layout,
    parsers: Mapping[int, Callable[[str], float]],
    *,
    padded: bool = False,
) -> Values:
    """Parse the rows from the layout's start. If `padded` with spaces, a short row is all missing."""
    result = Values({})
    flat, width = array("d"), max(layout.kinds) + 1
    lead = min(layout.kinds)
    one_column = len(layout.kinds) == 1 and width == 1
    plain = lead == 0 and 0 in parsers  # Then a row that parses is no footer.
    blanks: list[int] = []
    oddities: list[tuple[str, int]] = []
    end = last_line = 0
    for line, row in enumerate(rows, layout.start + 1):
        try:
            values = [parse(row[place]) for place, parse in parsers.items()]
            is_sample = plain or layout.holds_samples(row)
        except (ValueError, IndexError):
            if is_blank(row):
                if one_column:
                    blanks.append(len(flat))
                    flat.append(math.nan)
                if one_column or len(row) > 1:
                    oddities.append((_EMPTY_LINE if one_column else _EMPTY_ROW, line))
                continue
            is_sample = layout.holds_samples(row)
            if not is_sample and (
                row[0].lstrip().startswith(COMMENT_MARKS) or row in (layout.header, layout.units)
            ):
                continue
            if not (is_sample or one_column or _has_value(row, layout)):
                oddities.append((_WORDS, line))
                continue
            values = [
                _salvage(cell(row, place), parse, line, place, result) for place, parse in parsers.items()
            ]
        if padded and len(row) < width:
            values = [math.nan] * len(values)
            oddities.append((_TOO_SHORT, line))
        elif len(row) > width and end and any(kind_of(text) is Kind.NUMBER for text in row[width:]):
            oddities.append((_TOO_LONG, line))
        flat.extend(values)
        if is_sample:
            end, last_line = len(flat), line
    # What follows the last sample is a footer.
    table = np.frombuffer(flat, count=end).reshape(-1, len(parsers))
    blanks = [place for place in blanks if place < end]
    if blanks and blanks == list(range(1, end, 2)):  # The file is double-spaced.
        table, oddities = table[::2], []
    for what, line in oddities:
        if line <= last_line:
            result.oddities.setdefault(what, []).append(line)
    result.unreadable = {place: first for place, first in result.unreadable.items() if first[0] <= last_line}
    result.columns = dict(zip(parsers, table.T, strict=True))
    return result


def _has_value(row: Row, layout: Layout) -> bool:
    return any(kind_of(cell(row, place)) is kind for place, kind in layout.kinds.items())


def _salvage(text: str, parse: Callable[[str], float], line: int, place: int, result: Values) -> float:
    try:
        return parse(text)
    except ValueError:
        if text.lower() not in MISSING:
            result.unreadable.setdefault(place, (line, text))
        return math.nan
