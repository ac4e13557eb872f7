"""Read a table's values row by row: the careful way, for the rows that are not plain."""

import math
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

import numpy as np

from faultropy._types import Floats
from faultropy.errors import InputError
from faultropy.io import on_disk
from faultropy.io.on_disk import Array, Spool, first_rows, mapped, row_numbers
from faultropy.io.sampling import WAY_OUT
from faultropy.io.tables.cells import MISSING, Kind, Parsers, Row, cell, is_blank, is_summary, kind_of, tabbed
from faultropy.io.tables.layout import COMMENT_MARKS, Layout


class Oddity(NamedTuple):
    """Something odd in a table's rows: its first line, on how many it is, and its column if it has one."""

    what: str
    line: int
    times: int = 1
    column: int | None = None


class Values(NamedTuple):
    """Columns of numbers by their positions, and what was odd in the rows that they came from."""

    columns: dict[int, Floats]
    oddities: Sequence[Oddity] = ()

    def require_one_block(self, timed: bool) -> None:
        """Refuse rows that part the samples, unless a time column or a counter shows that they run on."""
        for what, line, *_ in self.oddities:
            if what == _OTHER_HEADINGS or (what in (_WORDS, *_BREAKS) and not timed):
                raise InputError(
                    f"line {line:,} {'is empty' if what == _EMPTY_ROW else 'has text'} among the samples, "
                    "and may begin another signal; delete it, save each block apart, give --heading-row "
                    f"for the last or, {WAY_OUT}"
                )

    def notes(self, place: int | None, timed: bool) -> Iterator[str]:
        """Yield what the user should know about one column. A time column shows by itself what is lost."""
        for what, line, times, column in self.oddities:
            if column in (None, place) and not (timed and what in _BREAKS):
                yield f"{what}: line {line:,}" + f" and {times - 1:,} more" * (times > 1)


_NO_NUMBER = "cells that are no numbers count as missing samples"
_EMPTY_ROW = "empty rows were skipped"
_COMMENT = "comments among the samples were skipped"
_EMPTY_LINE = "empty lines in a single column count as missing samples"
_WORDS = "rows of text among the samples were skipped"
_SAME_HEADINGS = "headings that came again were skipped"
_OTHER_HEADINGS = "other headings among the samples were skipped"
_BREAKS = (_EMPTY_ROW, _COMMENT, _SAME_HEADINGS)  # They lose no sample, but may part two signals.
_FOOTER = "a short table under the samples was left out"
MAX_FOOTER_ROWS = 32
_NUMBERS_ALONE = re.compile(r"\W*\d[\W\deE]*")
_MIN_BLOCK_ROWS = 16  # An empty row nearer to an end sets no signal apart.
_TOO_LONG = "cells past the last column were ignored"
_TOO_SHORT = "rows with too few cells count as missing samples"


def read_rows(rows: Iterable[Row | Floats], layout: Layout, parsers: Parsers, padded: bool = False) -> Values:
    """Parse the rows from the layout's start. A matrix among them is a run of rows that is parsed already.

    If they are `padded` with spaces, a short row is all missing.
    """
    width, table = max(layout.kinds) + 1, _Appended("d", len(parsers))
    flat, named = table.recent, max(width, len(layout.headings.names))
    one_column = width == len(parsers) == 1  # A column of labels may follow the numbers.
    plain = 0 in parsers and 0 in layout.kinds  # Then a row that parses is no footer.
    blank_rows, blank_lines, last_blank = _Appended("q"), _Appended("q"), -1  # of each run of empty lines
    odd: dict[tuple[str, int | None], _Appended] = defaultdict(partial(_Appended, "q"))  # lines
    count, end, line, last_line, piece = 0, 0, layout.start, 0, on_disk.PIECE_SAMPLES
    other: tuple[int, int] | None = None  # the count of rows and the line at the first other headings
    unread, unread_line, unread_text = 0, 0, ""  # rows of numbers since the last sample, and their first
    for row in rows:
        if not isinstance(row, list):
            table.flush(row)
            end = count = count + len(row)
            last_line = line = line + len(row)
            continue
        line += 1
        try:
            values = [parse(row[place]) for place, parse in parsers.items()]
            is_sample = plain or layout.holds_samples(row)
        except (ValueError, IndexError):
            if is_blank(row):
                if count > last_blank:
                    blank_rows.append(last_blank := count)
                    blank_lines.append(line)
                if one_column:
                    table.append(math.nan)
                    count += 1
                continue
            is_sample = layout.holds_samples(row)
            if not is_sample and (what := _text_row(row, layout)) is not None:
                if what == _OTHER_HEADINGS:
                    other = other or (count, line)
                odd[what, None].append(line)
                continue
            if not is_sample and _NUMBERS_ALONE.fullmatch(text := " ".join(row)):
                if unread_line <= last_line:
                    unread, unread_line, unread_text = 0, line, text
                unread += 1
            values = [math.nan] * len(parsers)
            for at, (place, parse) in enumerate(parsers.items()):
                try:
                    values[at] = parse(cell(row, place))
                except ValueError:
                    if cell(row, place).lower() not in MISSING:
                        odd[_NO_NUMBER, place].append(line)
        if padded and len(row) < width:
            values = [math.nan] * len(values)
            odd[_TOO_SHORT, None].append(line)
        elif (
            len(row) > named
            and end
            and not is_blank(row[named:])
            and Kind.NUMBER in map(kind_of, row[width:])
        ):
            if "-0" in row:  # No whole number is written so.
                raise InputError(
                    f"line {line:,} has more cells than columns, as its decimal commas part them; "
                    "save it with semicolons between the columns"
                )
            odd[_TOO_LONG, None].append(line)
        flat.extend(values)
        count += 1
        if is_sample:
            end, last_line = count, line
        if len(flat) > piece:
            table.flush()
    # What follows the last sample is a footer, unless it is a table in its own right.
    if unread_line > last_line and unread > MAX_FOOTER_ROWS:
        raise InputError(
            f"from line {unread_line:,} on, its numbers are written in another way ({unread_text[:40]!r}); "
            "give each column a heading, or save each part apart"
        )
    oddities = []
    if other and 0 < end - other[0] < min(MAX_FOOTER_ROWS, other[0] / 4):
        end, last_line = other[0], other[1] - 1
        oddities.append(Oddity(_FOOTER, other[1]))
    matrix = first_rows(table.whole(), end)
    found = {key: lines.whole() for key, lines in odd.items()}
    if last_blank >= 0:
        gaps = first_rows(gaps := blank_rows.whole(), int(np.count_nonzero(gaps < end)))
        lines, step = first_rows(blank_lines.whole(), len(gaps)), 1 + one_column
        if 0 < len(gaps) == len(range(1, end, step)) and np.all(gaps == 1 + step * row_numbers(gaps)):
            # The file is double-spaced.
            matrix = matrix[row_numbers(matrix, (end + 1) // 2) * 2] if one_column else matrix
        elif len(gaps) and one_column:
            found[_EMPTY_LINE, None] = lines
        elif len(gaps):
            found[_EMPTY_ROW, None] = lines[(gaps >= _MIN_BLOCK_ROWS) & (gaps < end - _MIN_BLOCK_ROWS)]
    for (what, column), lines in found.items():
        if times := int(np.count_nonzero(lines <= last_line)):
            oddities.append(Oddity(what, int(lines[0]), times, column))
    columns = {place: mapped(itemgetter((..., at)), matrix) for at, place in enumerate(parsers)}
    return Values(columns, sorted(oddities, key=attrgetter("line")))


class _Appended:
    """Numbers that come one at a time, and may be as many as a long file's lines."""

    def __init__(self, code: str, width: int | None = None) -> None:
        self.recent: array[Any] = array(code)
        self._shape, self._spool = (-1, width) if width else (-1,), Spool()

    def append(self, value: float) -> None:
        self.recent.append(value)
        if len(self.recent) > on_disk.PIECE_SAMPLES:
            self.flush()

    def flush(self, *more: Array) -> None:
        """Put the `recent` numbers away, and then some `more`."""
        for block in (np.array(self.recent).reshape(self._shape), *more):
            self._spool.add(0, block)
        del self.recent[:]

    def whole(self) -> Array:
        self.flush()
        return self._spool.column(0)


def _text_row(row: Row, layout: Layout) -> str | None:
    """Return what a row without a sample is, or None if it is only spoilt."""
    text, headings = tabbed(row), layout.headings
    own = (" ".join(filter(None, cells)).split() for cells in (headings.names, headings.units))
    if text.lstrip("#%/;!* ").split() in own or text in layout.titles.values():
        return _SAME_HEADINGS
    if text.startswith(COMMENT_MARKS):
        return _COMMENT
    if max(layout.kinds) == 0:
        worded = re.match(r"[\[<*=]*[^\W\d]", text)
        return _OTHER_HEADINGS if worded and (headings.names or layout.titles) else None
    if is_summary(row[0]):
        return _WORDS
    if any(kind_of(cell(row, place)) is kind for place, kind in layout.kinds.items()):
        titled = row[0][:1].isalpha() and any(one.startswith(row[0]) for one in layout.titles.values())
        return _WORDS if titled else None
    named = layout.is_heading(row) and layout.has_names(row)
    return _OTHER_HEADINGS if named else _WORDS
