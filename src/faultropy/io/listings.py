"""Tables with known headings, such as a manifest or a table of bearings, in a text file or a workbook."""

import io
import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from faultropy.errors import InputError
from faultropy.io.failures import warnings_as_notes
from faultropy.io.formats.text import as_utf8
from faultropy.io.limits import MAX_MANIFEST_BYTES, require_bytes
from faultropy.io.reading import format_of, reader_of
from faultropy.io.tables.cells import NOT_GIVEN, Row, cell, tabbed, unguarded
from faultropy.io.tables.delimiters import find_delimiter, rows_of, split
from faultropy.io.tables.headings import is_row_label, is_units
from faultropy.io.tables.parser import UNDER_HEADINGS, NumberedRows, parse_table
from faultropy.io.tables.titles import with_commas

_HEAD_BYTES = 16 << 10
_HEAD_ROWS = 200


class Columns(NamedTuple):
    """The `Form` of a listing: the other headings of each field, of which the first is required.

    Only a line with the `mark` is worth splitting to look for them.
    """

    headings: Mapping[str, tuple[str, ...]]
    mark: re.Pattern[str]

    def fields(self, row: Row, units: Row | None = None) -> dict[str, int]:
        """Return the column of each field that a row names, if it names the required one."""
        parts = enumerate(name_and_unit(unguarded(text)) for text in row)
        # A speed with no unit may be in Hz or a setting of the drive.
        names = [name * bool(name != "speed" or unit or cell(units or [], at)) for at, (name, unit) in parts]
        fields: dict[str, int] = {}
        for field, others in self.headings.items():
            for wanted in (field, *others):
                if wanted in names:
                    fields.setdefault(field, names.index(wanted))
        return fields if next(iter(self.headings)) in fields else {}

    def find_body(self, lines: NumberedRows) -> int:
        """Say that any row may belong to the body."""
        return UNDER_HEADINGS

    def align(self, above: NumberedRows) -> NumberedRows:
        """Return the rows as they are."""
        return above

    def score(self, row: Row) -> int:
        """Count a row's fields. A title may say "File:" too, but the headings name more."""
        return len(self.fields(row))

    def is_units(self, row: Row, names: Row) -> bool:
        """Tell whether a row has units, and lists nothing."""
        required = cell(row, next(iter(self.fields(names).values()))).lower()
        unnamed = (
            required in NOT_GIVEN or is_row_label(required) or required[0] + required[-1] in ("()", "[]")
        )
        return unnamed and is_units(row)


@dataclass(frozen=True)
class Listing:
    """The rows under known headings."""

    headings: list[str]  # in lower case
    fields: dict[str, int]  # the column of each field that it has
    units: dict[str, str]  # of each field, from its heading or a row of units
    rows: list[tuple[int, Row]]  # each with its line number
    decimal_point: bool
    titles: dict[int, str]  # by line, in tabbed cells

    def cell(self, row: Row, field: str) -> str:
        """Return a row's text for a field."""
        return cell(row, self.fields.get(field, len(row)))

    def require_distinct_headings(self) -> None:
        """Refuse a field that has two columns."""
        for heading in (self.headings[place] for place in self.fields.values()):
            if self.headings.count(heading) > 1:
                raise InputError(f"several columns are headed {heading!r}; rename all but one")

    def require_headed(self, line: int, row: Row) -> None:
        """Refuse a row that runs past the headings."""
        if any(row[len(self.headings) :]):
            raise InputError(f"line {line} has more cells than headings; quote a value that has a comma")


def name_and_unit(heading: str) -> tuple[str, str]:
    """Return the words of a heading and its unit.

    >>> name_and_unit("sample_rate (khz)")
    ('sample rate', 'khz')
    """
    name = " ".join(re.sub(r"[-_]|\.(?!\d)", " ", normalize("NFKC", heading)).strip("#%*: ").lower().split())
    match = re.fullmatch(r"(.*?) ?(?:[(\[](.*)[)\]]|(?: in | ?/ ?| )(k?hz|rpm))", name)
    return (match[1], match[2] or match[3] or "") if match else (name, "")


def find_listings(path: Path, columns: Columns, *, head_only: bool = False) -> dict[str, Listing]:
    """Return a file's tables that have the first of the `columns`, by the title of their sheet."""
    kind = format_of(path)
    if kind == "xlsx":
        with warnings_as_notes():  # A cell that is warned of is read as an error, and refused with its line.
            found = {
                title: _listing(islice(rows, _HEAD_ROWS if head_only else None), columns, False)
                for title, rows in reader_of("xlsx").sheets(path).items()
            }
    else:
        found = {"": _text_listing(path, columns, head_only)} if kind == "text" else {}
    return {title: listing for title, listing in found.items() if listing}


def _text_listing(path: Path, columns: Columns, head_only: bool) -> Listing | None:
    text = str(as_utf8(path, _HEAD_BYTES), errors="replace")
    lines = [line for line in text.splitlines() if columns.mark.search(line)][:_HEAD_ROWS]
    delimiter = find_delimiter(lines, columns.score)
    if not any(columns.score(split(line, delimiter)) for line in lines):
        return None
    if not head_only:
        require_bytes(path.stat().st_size, MAX_MANIFEST_BYTES, "split the manifest")
        try:
            text = str(as_utf8(path), "utf-8")
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise InputError(f'line {line} is not in UTF-8; save it as "CSV UTF-8" or xlsx') from None
    rows = rows_of(io.StringIO(text.rstrip("\x1a"), newline=None), delimiter)
    return _listing(rows, columns, delimiter == ",")


def _listing(rows: Iterable[Row], columns: Columns, decimal_point: bool) -> Listing | None:
    tidy = ([sys.intern(unguarded(text)) for text in row] for row in rows)
    head = list(islice(tidy, _HEAD_ROWS))
    if not (parts := parse_table(head, columns)):
        return None
    headings = [" ".join(normalize("NFC", text).lower().split()) for text in parts.headings.names]
    below = [text.strip("()[]- ").lower() for text in parts.headings.units]
    fields = columns.fields(headings, below)
    units = {field: name_and_unit(headings[at])[1] or cell(below, at) for field, at in fields.items()}
    required, others = next(iter(columns.headings.items()))
    keys, body = {required, *others}, []  # Only a row with one of these may be headings that come again.
    for line, row in enumerate(chain(head[parts.start :], tidy), parts.start + 1):
        lower = [text.lower() for text in row]
        again = {} if keys.isdisjoint(lower) else columns.fields(row, below)
        if len(again) > 1 and not again.items() <= fields.items():
            raise InputError(
                f"line {line} has other headings than line {parts.headings.names_line}; use one order"
            )
        is_rule = not "".join(row).strip("-=:_")  # or an empty row
        if len(again) < 2 and lower != headings and not is_rule:
            body.append((line, row))
    titles = {line: tabbed(row) for line, row in parts.titles.items()}
    return Listing(
        headings, fields, units, body, decimal_point, with_commas(titles) if decimal_point else titles
    )
