"""Work out from a table's first rows where its samples begin and what its columns are."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from faultropy.io.limits import require_channels
from faultropy.io.quantities import interpret
from faultropy.io.tables.cells import (
    Kind,
    Row,
    cell,
    is_blank,
    is_summary,
    kind_of,
    lone_number,
    tabbed,
    trimmed,
)
from faultropy.io.tables.headings import Shape, is_units, looks_like_a_name
from faultropy.io.tables.parser import Headings, NumberedRows, parse_table

_Item = TypeVar("_Item")

COMMENT_MARKS = ("#", "%", "//")
_VALUES = (Kind.NUMBER, Kind.CLOCK)
_MAX_TITLE_TABLE = 32  # rows of numbers among the titles
_MAX_LEADING = 4  # values, such as a rate, ahead of the samples


@dataclass
class Layout:
    """The shape of a table."""

    kinds: dict[int, Kind]  # of the columns that hold numbers or time stamps
    start: int = 0  # the first row of samples
    headings: Headings = field(default_factory=Headings)
    titles: dict[int, str] = field(default_factory=dict)  # by line (under 0 if elsewhere), in tabbed cells
    notes: tuple[str, ...] = ()
    timed: bool = False  # A time column or counter shows whether the rows run on.

    def holds_samples(self, row: Row) -> bool:
        """Tell a row of samples, by its first value, from a title, a heading or a footer."""
        if not row or is_summary(row[0]):
            return False
        for place, kind in self.kinds.items():
            found = kind_of(cell(row, place))
            if found is Kind.TEXT and re.search(r"\d", row[place]):  # a spoilt value among sound ones
                others = [other for other in self.kinds if other != place]
                return bool(others) and self.fits(row, others)
            if found is not Kind.BLANK:
                return found is kind or (found is Kind.MISSING and not self.has_words(row))
        return False

    def is_heading(self, row: Row) -> bool:
        """Tell whether a row has words over the columns of values."""
        kinds = [kind_of(cell(row, place)) for place in self.kinds]
        # The first column, an index, often has no heading; nor need the columns of a split clock.
        spans = kinds[-1] is not Kind.BLANK or (len(row) > max(self.kinds) and kinds.count(Kind.TEXT) > 1)
        return Kind.TEXT in kinds and spans and not self.holds_samples(row)

    def has_names(self, row: Row) -> bool:
        """Tell whether many of a row's cells read like the usual names of columns."""
        return 2 * sum(map(looks_like_a_name, row)) >= len(self.kinds)

    def is_all_words(self, row: Row) -> bool:
        """Tell whether a row has words over each column of values."""
        return all(kind_of(cell(row, place)) is Kind.TEXT for place in self.kinds)

    def fits(self, row: Row, places: Iterable[int]) -> bool:
        """Tell whether the cells at `places` hold what their columns do."""
        return all(kind_of(cell(row, place)) is self.kinds[place] for place in places)

    def has_words(self, row: Row) -> bool:
        """Tell whether a row has words in any column of values."""
        return any(kind_of(cell(row, place)) is Kind.TEXT for place in self.kinds)


def typical(items: Sequence[_Item], count: int = 32) -> Sequence[_Item]:
    """Return a few of the rows or lines, from the later half where there are many, clear of the titles."""
    later = items[len(items) // 2 :] if len(items) > 2 * count else items
    return later[:: max(1, len(later) // count)]


def find_layout(rows: Sequence[Row], heading_row: int | None = None) -> Layout | None:
    """Return the layout, or None if the rows hold no columns of values. `heading_row` counts from 1."""
    form = _Samples(heading_row)
    if not (parts := parse_table(rows, form, heading_row)):
        return None
    titles, found, start = parts
    unfit = [line for line, row in form.near.items() if not row and line > found.names_line]
    for line in [] if heading_row else unfit[:2]:
        form.shape.refuse_if_headings(line, rows[line - 1])
    layout = Layout(form.kinds, start, found)
    headed = found.names and not interpret(found.names[0], 1000)  # "Rate" heads the number under it.
    if form.leading and (not headed or form.shape.has_axis):
        layout.start, layout.headings = form.after_leading - 1, found if headed else Headings()
        if not headed:
            titles = {line: row for line, row in enumerate(rows[: layout.start], 1) if not is_blank(row)}
        values = ", ".join(cell(row, 0) for row in form.leading)
        layout.notes = (f"what it begins with ({values}) is far from the samples, and was not taken for one",)
    layout.titles = {line: tabbed(row) for line, row in titles.items()}
    # Past the last column, a heading may name a setting whose value stands under it.
    width, line = max(layout.kinds) + 1, layout.headings.names_line
    pairs = zip(layout.headings.names[width:], rows[line][width:] if line < start else [], strict=False)
    layout.titles |= {line: text} if (text := "\t".join(map(": ".join, pairs))) else {}
    return layout


class _Samples:
    """The `Form` of a recording: its body is rows of values, and any words over their columns may head it."""

    def __init__(self, heading_row: int | None) -> None:
        self._stated = heading_row
        self._numbered: NumberedRows = {}  # a row such as 0, 1, 2 that heads the columns
        self.near: NumberedRows = {}  # as `Shape.near` gives them

    def find_body(self, lines: NumberedRows) -> int | None:
        places, rows = list(lines), list(lines.values())
        require_channels(max(map(len, rows), default=0))
        layout = Layout(_value_columns(typical(rows)))
        first = _first_sample(layout, rows)
        if first is None:
            return None
        if self._stated is None and _numbers_the_columns(rows[first : first + 4]):
            self._numbered, first = {places[first]: trimmed(rows[first])}, first + 1
        # A column that ends early is missed by the typical rows. One with words too lists settings.
        top = rows[first : first + 32] if len(rows) > first + 32 else []
        early = {
            place: kind
            for place, kind in _value_columns(top[4::4]).items()
            if sum(kind_of(cell(row, place)) is Kind.TEXT for row in top) < 2
        }
        self.kinds = dict(sorted((early | layout.kinds).items()))
        after = first + _leading_values(self.kinds, rows[first : first + 256])
        self.leading, self.after_leading = rows[first:after], places[after]
        self.shape = Shape(rows[after : after + 32], list(self.kinds))
        return places[first]

    def align(self, above: NumberedRows) -> NumberedRows:
        self.near = self.shape.near(above, self._stated)
        return self._numbered or {
            line: row for line, row in self.near.items() if line == self._stated or self.shape.is_worded(row)
        }

    def score(self, row: Row) -> tuple[bool, ...]:
        return self.shape.score(row)

    def is_units(self, row: Row, names: Row) -> bool:
        return is_units(row[: self.shape.width])


def _first_sample(layout: Layout, rows: Sequence[Row]) -> int | None:
    """Return where the samples begin, past any short table of events or settings."""
    first = None
    for at, row in enumerate(rows):
        if first is None:
            first = at if _begins(layout, rows[at : at + 3]) else None
        elif at - first > min(_MAX_TITLE_TABLE, len(rows) / 4):
            break
        elif not (row[0].lstrip("+-. ")[:1].isdigit() or row in rows[:first]):
            few = sum(map(layout.holds_samples, rows[first:at])) < 6
            if not layout.is_heading(row):  # It may have too few names, or follow rows that had words too.
                named = len(row) > 1 and all(map(looks_like_a_name, row))
                begins = few and not layout.holds_samples(row) and (named or layout.has_words(rows[first]))
            elif len(layout.kinds) > 1:
                begins = layout.has_names(row) or (few and layout.is_all_words(row))
            else:  # Over one column, any remark might pass, unless the rows before it were wider.
                wider = len(rows[first]) > len(rows[len(rows) // 2])
                begins = (few and wider) or (layout.has_names(row) and not row[0].startswith(COMMENT_MARKS))
            first = None if begins else first
    return first


def _leading_values(places: Iterable[int], rows: Sequence[Row]) -> int:
    """Count the first rows of whole numbers, such as a rate, that lie far outside the samples after them."""
    for count, row in enumerate(rows[:_MAX_LEADING] if len(rows) > 32 else ()):
        for place in places:
            if not re.fullmatch(
                r"[1-9]\d+(?:[.,]0+(?:e\+00)?)?|[1-9][.,]\d+e\+0[2-9]", cell(row, place), re.I
            ):
                return count
            cells = (cell(later, place) for later in rows[_MAX_LEADING:])
            values = [lone_number(text, None) for text in cells if kind_of(text) is Kind.NUMBER] or [math.nan]
            value = lone_number(cell(row, place), None)
            margin = max(max(values) - min(values), 0.1 * value)
            if value % 1 or not (value > max(values) + margin or value < min(values) - margin):
                return count
    return _MAX_LEADING * (len(rows) > 32)


def _value_columns(rows: Sequence[Row]) -> dict[int, Kind]:
    """Return the columns of the commonest kind of row, and any that it merely leaves empty."""
    shapes = Counter(tuple(map(kind_of, row)) for row in rows)
    scores = {shape: count * sum(kind in _VALUES for kind in shape) for shape, count in shapes.items()}
    if not any(scores.values()):
        return {}
    best = max(reversed(scores), key=scores.__getitem__)
    numbers = Counter(at for one in shapes.elements() for at, kind in enumerate(one) if kind is Kind.NUMBER)
    return {
        place: kind if kind in _VALUES else Kind.NUMBER
        for place, kind in enumerate(best)
        if kind in (*_VALUES, Kind.MISSING) or (kind is Kind.BLANK and numbers[place] > len(rows) / 8)
    }


def _begins(layout: Layout, rows: Sequence[Row]) -> bool:
    """Tell whether the first of a few rows is a sample, and not a number among the titles."""
    if not layout.holds_samples(rows[0]) or len(rows[0]) <= max(layout.kinds):
        return False
    if all(text.strip() in ("", "-", "--", "---") for text in rows[0]):
        return False  # a rule under the headings, or units that are all none
    lone = len(layout.kinds) > 1 and sum(bool(text.strip()) for text in rows[0]) == 1
    if lone and (len(rows[0]) == 1 or kind_of("".join(rows[0])) is Kind.MISSING):
        return False
    later = [row for row in rows[1:] if not row[0].startswith(COMMENT_MARKS)]
    labelled = any(kind_of(text) is Kind.TEXT for text in rows[0])
    return (layout.fits(rows[0], layout.kinds) and not labelled) or not any(map(layout.is_heading, later))


def _numbers_the_columns(rows: Sequence[Row]) -> bool:
    """Tell whether the first row is the header 0, 1, 2 of a table whose columns had no names."""
    if len(rows) < 3:
        return False
    first = [text.strip() for text in rows[0]]
    indexed = not first[0] and cell(rows[1], 0) == "0"
    names = first[indexed:]
    if names != [str(place) for place in range(len(names))]:
        return False
    if indexed:
        return True
    if len(names) < 2 or all(re.fullmatch(r"[-+]?\d+", text.strip()) for text in rows[1]):
        return False
    # Under two columns, 0,1 may be a first sample at time 0.
    times = [lone_number(cell(row, 0), ".") for row in rows[1:3] if kind_of(cell(row, 0)) is Kind.NUMBER]
    return len(names) > 2 or (len(times) == 2 and not 0 < 1.9 * times[0] < times[1] < 2.1 * times[0])
