"""CSV, TSV and other delimited text, with any extension or none."""

import io
import mmap
import re
from codecs import iterdecode
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice, zip_longest
from json import detect_encoding
from pathlib import Path

import numpy as np

from faultropy._types import Floats
from faultropy.errors import InputError
from faultropy.io.channels import Channel, Request
from faultropy.io.limits import require_bytes
from faultropy.io.on_disk import Spool, joined
from faultropy.io.stored_bytes import count_lines, gathered, in_blocks
from faultropy.io.tables.cells import Labels, Numbers, Parsers, Row, cell, is_blank, kind_of
from faultropy.io.tables.columns import SNIFFED_ROWS, Table, choose_among
from faultropy.io.tables.delimiters import SPACES, find_delimiter, refuse_split_numbers, split, split_heading
from faultropy.io.tables.layout import Layout, find_layout
from faultropy.io.tables.rows import MAX_FOOTER_ROWS, Values, read_rows
from faultropy.io.tables.titles import with_commas

_LINE = re.compile(rb"[^\r\n]*(?:\r*\n|\r)|[^\r\n]+")
_HEAD_BYTES = 1 << 20
_FOOTER_BYTES = 8 << 10
_MAX_SIDEWAYS_BYTES = 128 << 20
_MIN_SIDEWAYS_SAMPLES = 200


def load(path: Path, request: Request) -> list[Channel]:
    """Return the chosen signals."""
    return choose_among([("", text_table(as_utf8(path), request))], request)


def as_utf8(path: Path, size: int | None = None) -> memoryview:
    """Return a text file's contents without a byte-order mark, uncopied if they are in UTF-8."""
    with path.open("rb") as file:
        data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))[:size]
    encoding = detect_encoding(bytes(data[:4]))
    if not encoding.startswith("utf-8"):
        data = gathered(
            text.encode() for text in iterdecode(map(bytes, in_blocks(data)), encoding, "replace")
        )
    if re.search(rb"[\0-\x08\x0e-\x19]", data[:512]):
        raise InputError("it is not text, nor of a known binary format; export it as CSV, WAV or .mat")
    return data[3:] if encoding == "utf-8-sig" else data


def text_table(
    data: memoryview, request: Request, delimiter: str | None = None, titles: dict[int, str] | None = None
) -> Table:
    """Return the table in a text in UTF-8. More `titles` may stand apart from it."""
    skipped = request.heading_row or 0
    raw = [
        match[0]
        for match in islice(_LINE.finditer(data[: _HEAD_BYTES + 256 * skipped]), skipped + SNIFFED_ROWS)
    ]
    lines = [line.decode(errors="replace") for line in raw]
    delimiter = delimiter or find_delimiter(lines[max(0, skipped - 1) :])
    head = [split(line, delimiter) for line in lines]
    wide = [row for row in head if len(row) >= _MIN_SIDEWAYS_SAMPLES]
    if 0 < len(wide) <= 64 and len(head) < _MIN_SIDEWAYS_SAMPLES:
        return _sideways_table(data, request, delimiter)
    layout = _layout(head, 0 if delimiter == SPACES and not skipped else request.heading_row)
    if delimiter == SPACES:
        head[: layout.start] = [split_heading(line, head[layout.start]) for line in lines[: layout.start]]
        layout = _layout(head, request.heading_row)
        layout.titles = {line: lines[line - 1].strip() for line in layout.titles}
    elif delimiter == ",":
        layout.titles = with_commas(layout.titles)
        if len(layout.headings.names) <= max(layout.kinds) or not layout.headings.names[0]:
            refuse_split_numbers(head[layout.start :][:256])
        if len(layout.headings.names) < 2 and not re.search("[.,]", "".join(lines[layout.start :])):
            delimiter = "\t"  # In a column of whole numbers, a later comma is within a number.
    layout.titles |= titles or {}
    body = data[sum(map(len, raw[: layout.start])) :]
    return Table(
        head, layout, request, partial(_read_body, body, raw[layout.start :], layout, delimiter), delimiter
    )


def _layout(head: list[Row], heading_row: int | None) -> Layout:
    layout = find_layout(head, heading_row)
    if layout is None:
        where = f" in its first {SNIFFED_ROWS:,} lines (see --heading-row)" * (len(head) == SNIFFED_ROWS)
        raise InputError(f"it has no column of numbers{where}, nor a manifest's column headed 'file'")
    return layout


def _rows(data: memoryview, delimiter: str) -> Iterator[Row]:
    lines = chain.from_iterable(map(_LINE.finditer, in_blocks(data, lines=True)))
    return (split(match[0].decode(errors="replace"), delimiter) for match in lines)


def _sideways_table(data: memoryview, request: Request, delimiter: str) -> Table:
    """Return the table of a file that has a line for each channel."""
    require_bytes(len(data), _MAX_SIDEWAYS_BYTES, "save each channel as a column, not as a line")
    lines = dict(enumerate(_rows(data, delimiter), 1))
    rows = map(
        list, zip_longest(*(row for row in lines.values() if len(row) >= _MIN_SIDEWAYS_SAMPLES), fillvalue="")
    )
    head = list(islice(rows, SNIFFED_ROWS))
    layout = _layout(head, request.heading_row)
    titles = {line: "\t".join(row) for line, row in lines.items() if len(row) < _MIN_SIDEWAYS_SAMPLES}
    layout.titles |= {line - len(lines) - 1: text for line, text in titles.items()}
    return Table(
        head, layout, request, partial(read_rows, chain(head[layout.start :], rows), layout), delimiter
    )


def _read_body(
    body: memoryview, lines: list[bytes], layout: Layout, delimiter: str, parsers: Parsers
) -> Values:
    """Return some columns: in one call if the rows are plain, and otherwise row by row where they are not."""
    body = _without_cut_line(body, layout, delimiter)
    rows = list(islice(_rows(body, delimiter), 3))
    # Some loggers append a summary to the first row.
    odd = int(len(rows) == 3 and len(rows[0]) != len(rows[1]) == len(rows[2]))
    start, footer = odd * len(lines[0]), _footer_start(body, layout, delimiter)
    plain, quote = body[start:footer], '"' * any(b'"' in line for line in lines[odd:])
    parse = partial(_parse_plain, first=rows[odd], parsers=parsers, delimiter=delimiter, quote=quote)
    columns = parse(plain) if count_lines(body[footer:], lines[0][-1]) <= MAX_FOOTER_ROWS else None
    # The libraries drop empty lines, which only a clock can vouch for, and join lines after a stray quote.
    if columns is None or (
        (quote or not layout.timed) and len(columns[min(parsers)]) < count_lines(plain, lines[0][-1])
    ):
        runs = _runs_or_rows(plain, partial(parse, beside_rows=True), parsers, delimiter, lines[0][-1])
        mixed = chain(rows[:odd], runs, _rows(body[max(start, footer) :], delimiter))
        return read_rows(mixed, layout, parsers, delimiter == SPACES)
    if odd:
        ahead = read_rows(rows[:1], layout, parsers).columns
        columns = {place: joined([ahead[place], columns[place]]) for place in parsers}
    return Values(columns)


def _runs_or_rows(
    text: memoryview,
    parse: Callable[[memoryview], dict[int, Floats] | None],
    parsers: Parsers,
    delimiter: str,
    line_end: int,
) -> Iterator[Row | Floats]:
    """Yield each short run of plain lines as a matrix, so that a spoilt line slows only its neighbours."""
    # Without its first value, a row may be a remark.
    first = min(
        (place for place, one in parsers.items() if not isinstance(one, Labels)), default=min(parsers)
    )
    for run in in_blocks(text, lines=True, share=1 / 64):
        columns = parse(run)
        if (
            columns
            and len(columns[first]) == count_lines(run, line_end)
            and not np.isnan(columns[first]).any()
        ):
            yield np.column_stack([columns[place] for place in parsers])
        else:
            yield from _rows(run, delimiter)


def _parse_plain(
    text: memoryview, first: Row, parsers: Parsers, delimiter: str, quote: str, beside_rows: bool = False
) -> dict[int, Floats] | None:
    """Return the columns of lines like the `first`, or None if any needs more care."""
    numbers = {place: parse for place, parse in parsers.items() if isinstance(parse, Numbers)}
    marks, columns = {parse.mark for parse in numbers.values()}, None
    if {".", ","} <= marks or is_blank(first) or len(first) <= max(parsers) or not text:
        return None
    if delimiter != SPACES:
        from faultropy.io.tables.arrow import parse_plain

        columns = parse_plain(text, first, parsers, delimiter + ".,"["," in marks] + quote, not beside_rows)
    elif len(first) > 1 and len(numbers) == len(parsers):
        with suppress(ValueError):
            columns = _parse_spaced(text, parsers, len(first), whole=None in marks)
    for place, parse in numbers.items() if beside_rows else ():
        parse.observe(columns[place] if columns else np.empty(0))
    return columns


def _parse_spaced(body: memoryview, parsers: Parsers, width: int, *, whole: bool) -> dict[int, Floats] | None:
    """Parse columns that runs of spaces part, which Arrow cannot do.

    Where the first rows were `whole` numbers, a later point might group thousands, and needs more care.
    """
    spool = Spool()
    for block in in_blocks(body, lines=True):
        if whole and re.search(rb"\.", block):
            return None
        if re.search(rb"\S", block):
            table: Floats = np.loadtxt(io.BytesIO(block), comments=None, ndmin=2)
            if table.shape[1] != width:
                return None
            for place in parsers:
                spool.add(place, table[:, place].copy())
    return {place: spool.column(place) for place in parsers}


def _without_cut_line(body: memoryview, layout: Layout, delimiter: str) -> memoryview:
    """Drop a last line that a logger did not finish, and the padding that a power cut leaves after it."""
    end = len(body)
    while end and not (tail := bytes(body[max(0, end - _FOOTER_BYTES) : end]).rstrip(b"\0\x1a")):
        end = max(0, end - _FOOTER_BYTES)
    end = max(0, end - _FOOTER_BYTES) + len(tail)
    tail = bytes(body[max(0, end - _FOOTER_BYTES) : end])
    *earlier, last = tail.rstrip().splitlines()[-17:]
    rows = [split(line.decode(errors="replace"), delimiter) for line in (*earlier[1:], last)]
    if len(rows) < 3 or not all(map(layout.holds_samples, rows[-3:-1])):
        return body[:end]
    place = max(layout.kinds)
    begun = re.match(rb'\s*"?[-+.\d]', last) or layout.holds_samples(rows[-1])
    cut = len(rows[-1]) <= place and bool(cell(rows[-2], place))
    if not tail.endswith((b"\n", b"\r")) and len(rows[-1]) == place + 1:
        # A number may be cut anywhere. That shows where all the others have the same digits.
        *digits, found = (len(re.sub(r"^[^.,]*", "", cell(row, place))) for row in rows)
        spoilt = kind_of(cell(rows[-1], place)) is not kind_of(cell(rows[-2], place))
        cut = spoilt or (len(digits) == 15 and len(set(digits)) == 1 and found < digits[0])
    if not (cut and begun):
        return body[:end]
    layout.notes += ("the last line is cut short, and was left out",)
    return body[: end - len(tail) + tail.rindex(last)]


def _footer_start(body: memoryview, layout: Layout, delimiter: str) -> int:
    end = len(body)
    for line in reversed(bytes(body[-_FOOTER_BYTES:]).splitlines(keepends=True)[1:]):
        if layout.holds_samples(split(line.decode(errors="replace"), delimiter)):
            break
        end -= len(line)
    return end
