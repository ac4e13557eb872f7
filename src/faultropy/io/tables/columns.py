"""The channels of a table, judged on its first rows and read once they are chosen."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import islice, zip_longest

import numpy as np

from faultropy.errors import InputError
from faultropy.io.axis_names import CLOCK
from faultropy.io.channels import Channel, Request
from faultropy.io.limits import require_channels
from faultropy.io.long_tables import find_keys, gives_units, require_one_unit, split_by_sensor
from faultropy.io.roles import HEAD_ROWS, Roles, assign_roles
from faultropy.io.tables.cells import (
    WITH_UNIT,
    Kind,
    Labels,
    Numbers,
    Parsers,
    Row,
    cell,
    clock,
    duration,
    is_duration,
    kind_of,
)
from faultropy.io.tables.layout import Layout
from faultropy.io.tables.rows import Values, read_rows
from faultropy.io.tables.titles import counts_in, stated_in, time_unit_in
from faultropy.io.timing import advances
from faultropy.signal.units import find_unit

SNIFFED_ROWS = 1000  # The samples must begin within the first half of these.
_AFTER_WORDS = re.compile(r"(?:->|[^\W\d] ?[:=]) *[-+]?[\d.,]+$")
_MAX_LABELS = 8  # such as "ch:1". More values are a signal's.


class Table:
    """The columns under a `layout`, which `read` parses whole. The `delimiter` hints at the decimals."""

    def __init__(
        self,
        head: Sequence[Row],
        layout: Layout,
        request: Request,
        read: Callable[[Parsers], Values],
        delimiter: str = "",
    ) -> None:
        self.layout, self._request, self._read, self._delimiter = layout, request, read, delimiter
        body = head[layout.start : layout.start + HEAD_ROWS]
        width = max(len(layout.headings.names), len(body[0]), max(layout.kinds) + 1)
        columns = islice(zip_longest([""] * width, *body, fillvalue=""), width)
        cells = [list(map(str.strip, column[1:])) for column in columns]
        self._numbers = {at: Numbers(cells[at]) for at, kind in layout.kinds.items() if kind is Kind.NUMBER}
        self._marks = {column.mark for column in self._numbers.values() if column.mark}
        for column in self._numbers.values():
            column.adopt(self._marks or ({"."} if delimiter == "," else set()))
        self._parsers: dict[int, Callable[[str], float]] = {
            at: self._numbers.get(at, clock) for at in layout.kinds
        }
        worded = set(range(width)) - layout.kinds.keys()
        self._parsers |= {at: duration for at in sorted(worded) if _holds_durations(cells[at])}
        heads = read_rows(body, layout, self._parsers).columns
        self._columns = [self._column(place, heads) for place in range(width)]
        for place in worded - self._parsers.keys():
            _refuse_worded_numbers(self._columns[place].name, cells[place])
        self._values: Values | None = None
        self._roles = self._split(cells)
        if not self._roles:
            roles = assign_roles(self._columns, request, time_unit_in(layout.titles))
            self._roles = dict.fromkeys(self._columns, roles)
        self.channels = list(self._roles)

    def fill(self, chosen: Sequence[Channel]) -> None:
        """Give the chosen channels their samples, rate and speed."""
        roles = self._roles[chosen[0]]
        timed = self.layout.timed = bool(roles.time or roles.counter)
        # With no clock, only the first column shows that a row such as "Run,2" is no sample.
        first = [] if timed else [self._columns[min(self.layout.kinds)]]
        values = self._values or self._load([*first, *chosen, *roles.columns])
        if not self._request.ignores_time:
            values.require_one_block(timed)
        signals = [channel for channel in self.channels if not channel.role]
        if not (timed or self.layout.headings.names or self._request.ignores_time):
            _refuse_wrapped(len(chosen[0].samples), len(self.layout.kinds), counts_in(self.layout.titles))
        stated = stated_in(self.layout.titles, "," if self._marks == {","} else ".", signals)
        if chosen[0] not in self._columns:  # Each sensor of a long table has its own rate and speed.
            stated.signals = signals
        for channel in chosen:
            place = self._columns.index(channel) if channel in self._columns else None
            channel.notes += (*self.layout.notes, *values.notes(place, timed))
            self._roles[channel].mixed_rates = len({signal.rate for signal in signals}) > 1
        for channel in chosen:
            self._roles[channel].describe(channel, stated)

    def _column(self, place: int, heads: Mapping[int, np.ndarray]) -> Channel:
        headings = self.layout.headings
        name, unit = cell(headings.names, place), cell(headings.units, place).strip("()[] ")
        origins = {"name": f"line {headings.names_line}" if name else "its position"}
        origins |= {"unit": f"line {headings.units_line}"} if unit else {}
        unit = CLOCK if self._parsers.get(place) in (clock, duration) else unit
        column = Channel(name or str(place), heads.get(place, np.empty(0)), place, unit=unit, origins=origins)
        return column if place in heads else column.exclude("a column without numbers")

    def _split(self, cells: list[list[str]]) -> dict[Channel, Roles]:
        """Return the columns of each sensor, if it is a long table. That takes reading all of it."""
        clocked = Kind.CLOCK in self.layout.kinds.values()  # Then a date that changes is only midnight.
        heads = [[] if clocked and kind_of(column[0]) is Kind.DATE else column for column in cells]
        keys = find_keys(self._columns, heads, [place not in self._parsers for place in range(len(cells))])
        worded = [one for one in self._columns if one.role and (one in keys or gives_units(one.name))]
        if not keys and not worded:
            return {}
        labels = {column: Labels() for column in worded}
        self._parsers |= {self._columns.index(column): parser for column, parser in labels.items()}
        self._values = self._load([self._columns[place] for place in self._parsers])
        for column, parser in labels.items():
            column.labels = list(parser.codes)
        sensors = split_by_sensor(self._columns, keys, self._request, time_unit_in(self.layout.titles))
        for column in () if sensors else worded:
            require_one_unit(column)
        return sensors

    def _load(self, columns: Sequence[Channel]) -> Values:
        places = sorted({self._columns.index(column) for column in columns})
        values = self._read({place: self._parsers[place] for place in places})
        for place in places:
            self._columns[place].samples = values.columns[place]
        marks = {column.mark for column in self._numbers.values() if column.mark}
        for place in self._numbers.keys() & places:
            if doubtful := self._numbers[place].doubt(marks, self._delimiter):
                raise InputError(
                    f"{doubtful!r} in column {self._columns[place].name} may have decimals or thousands; "
                    "save the file with decimal points and no thousands separator"
                )
        return values


def _holds_durations(cells: Sequence[str]) -> bool:
    """Tell whether a column is a clock with a unit in each cell, as in MATLAB's timetables."""
    seconds = [duration(text) for text in cells if is_duration(text)]
    if 2 * len(seconds) <= len(cells):
        return False
    return any(advances(sign * np.array(seconds), repeats=True) for sign in (1, -1))


def _refuse_wrapped(rows: int, width: int, counts: Sequence[int]) -> None:
    """Refuse columns without names that a title counts together, as one signal that runs along the lines."""
    if width > 1 and rows not in counts and any(abs(count - rows * width) < width for count in counts):
        raise InputError(
            f"a title counts its {width} columns as one series, which may run along the lines; "
            "save it with one value to a line or, if the columns are channels, give them headings"
        )


def _refuse_worded_numbers(name: str, cells: Sequence[str]) -> None:
    """Refuse a signal that would pass for a column of words, and leave another to be read in its place."""
    matches = (WITH_UNIT.fullmatch(text) for text in cells)
    if all(match and find_unit(match[2]) for match in matches) and len(set(cells)) > 1:
        raise InputError(
            f"the cells of column {name} have a unit, as in {cells[0]!r}; move it to the heading"
        )
    if len(set(cells)) > _MAX_LABELS and all(map(_AFTER_WORDS.search, filter(None, cells[1:-1]))):
        raise InputError(
            f"the cells of column {name} hold more than a number, as in {cells[1]!r}; "
            "give each value a column of its own"
        )


def choose_among(tables: Sequence[tuple[str, Table]], request: Request) -> list[Channel]:
    """Return the chosen signals of a file's tables. If it has several, names begin with the table's title."""
    named = [(title, channel) for title, table in tables for channel in table.channels]
    require_channels(len(named))
    if len(tables) > 1:
        for position, (title, channel) in enumerate(named):
            channel.name, channel.position = f"{title}/{channel.name}".removeprefix("/"), position
    chosen = request.choose([channel for _, channel in named])
    for _, table in tables:
        if own := [channel for channel in chosen if channel in table.channels]:
            table.fill(own)
    return chosen
