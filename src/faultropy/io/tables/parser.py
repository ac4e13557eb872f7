"""The one parser of tables: it parts rows of text into titles, headings and a body.

What the body and its headings look like is the caller's to say, as a `Form`. A recording knows its body,
which is rows of samples (`layout`). A manifest or a table of bearings knows its headings (`io.listings`).
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, TypeAlias

from faultropy.errors import InputError
from faultropy.io.tables.cells import Row, cell, is_blank, trimmed

NumberedRows: TypeAlias = dict[int, Row]  # the rows that are not empty, by their number from 1

UNDER_HEADINGS = 0  # where a body begins that only its headings give away
_MAX_TO_UNITS = 3  # lines from the names


class Form(Protocol):
    """What one kind of table looks like."""

    def find_body(self, lines: NumberedRows) -> int | None:
        """Return the line of the first row of the body, `UNDER_HEADINGS`, or None if there is no body."""

    def align(self, above: NumberedRows) -> NumberedRows:
        """Return the rows that may hold names or units, the likeliest first, each cell over its column."""

    def score(self, row: Row) -> Any:
        """Rank an aligned row as the names. One that cannot be gets a false value."""

    def is_units(self, row: Row, names: Row) -> bool:
        """Tell whether an aligned row gives the units of the columns with these names."""


@dataclass
class Headings:
    """A table's names and units, a cell for each column, and the lines that they are in."""

    names: Row = field(default_factory=list)
    units: Row = field(default_factory=list)
    names_line: int = 0
    units_line: int = 0


class Parts(NamedTuple):
    """The other rows above a table's body, its headings, and the count of rows before the body."""

    titles: NumberedRows
    headings: Headings
    start: int


def parse_table(rows: Sequence[Row], form: Form, heading_row: int | None = None) -> Parts | None:
    """Return the parts of a table from its first rows. `heading_row` counts from 1, and 0 means none."""
    lines = {line: row for line, row in enumerate(rows, 1) if not is_blank(row)}
    if heading_row and heading_row not in lines:
        raise InputError(f"line {heading_row} is empty or past the end, so it holds no headings")
    body = form.find_body({line: row for line, row in lines.items() if line > (heading_row or 0)})
    if body is None:
        return None
    above = {line: row for line, row in lines.items() if line < body or body == UNDER_HEADINGS}
    found = Headings() if heading_row == 0 else _find_headings(above, form, heading_row)
    if body == UNDER_HEADINGS:
        if not found.names:
            return None
        body = found.names_line + 1 + (found.units_line == found.names_line + 1)
    own = found.names_line, found.units_line
    return Parts(
        {line: row for line, row in above.items() if line < body and line not in own}, found, body - 1
    )


def _find_headings(above: NumberedRows, form: Form, stated: int | None) -> Headings:
    rows = form.align(above)
    scores = {line: score for line, row in rows.items() if (score := form.score(row))}
    best = stated or max(scores, key=scores.__getitem__, default=0)
    if not best:
        return Headings()
    found = Headings(rows.get(best) or trimmed(above[best]), [], best)
    for line, row in rows.items():
        labelled = line != best and "unit" in cell(above[line], 0).lower()
        if (0 < line - best <= _MAX_TO_UNITS or labelled) and form.is_units(row, found.names):
            found.units, found.units_line = row, line
    return found
