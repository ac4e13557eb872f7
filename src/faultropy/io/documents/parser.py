"""Parse JSON a window at a time.

This module only finds where a window's whole members end. A library then parses, and so checks, each run of
them. Parsers that stream by themselves yield every token to Python, and refuse the NaN that Python writes.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from faultropy._types import Floats
from faultropy.errors import InputError
from faultropy.io import on_disk, stored_bytes
from faultropy.io.documents.lists import Array, BlockList, kinds_in
from faultropy.io.limits import MAX_FIELDS, MAX_STRING_BYTES, require_bytes
from faultropy.io.stored_bytes import TemporaryFile, count_lines, release

_STRING = rb'"(?:[^"\\\n]++|\\.)*+"'
_NAME = re.compile(rb"(%s)\s*:\s*" % _STRING)
_SCALAR = re.compile(rb'%s|[^\s,\]}"]*' % _STRING)
_TIME = re.compile(r"-?\d[-+.:\deTZ ]*")
_SPACE = re.compile(rb"\s*")
_APART = re.compile(rb"[\s,\0\x1e]*")  # what may lie between a text's values
_APART_TEXT = re.compile(_APART.pattern.decode())
_ANOTHER_LINE = re.compile(rb"\n\s*\S")
_OPEN, _CLOSE, _QUOTE, _SEPARATOR = range(1, 5)
_MIN_INDEX = 8  # Fewer numbered fields are axes.
_MIN_ARROW_BYTES = 256


class Indexed(NamedTuple):
    """An object whose names number its values, as pandas writes a column."""

    numbers: Array
    values: Array


class NotJson(InputError):
    """A text that cannot be parsed, from `line` on."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"it is cut short or not JSON (line {line:,}: {cause})")
        self.line = line


def is_indexed(fields: dict[str, Any]) -> bool:
    """Tell whether an object's names are the numbers of rows, or the times of single samples."""
    if len(fields) < _MIN_INDEX:
        return False
    cells = first.values() if isinstance(first := next(iter(fields.values())), dict) else [first]
    return all(map(str.isdigit, fields)) or (
        not kinds_in(cells) & {list, dict} and all(map(_TIME.fullmatch, fields))
    )


def parse(text: memoryview) -> tuple[BlockList, tuple[str, ...]]:
    """Return the values that follow each other in a text in UTF-8, and a note if the last is unfinished."""
    parser = _Parser(text)
    values = BlockList(parser.file)
    try:
        for block in parser.values():
            values.extend(block)
    except NotJson:
        if len(values) < 2 or _ANOTHER_LINE.search(text, parser.last_start):
            raise
        return values, ("the last line is cut short, and was left out",)
    return values, ()


class _Parser:
    def __init__(self, text: memoryview) -> None:
        self._text, self._at, self._size = text, 0, stored_bytes.BLOCK_BYTES // 16
        # As Python's objects, values take up to twenty times the room of their text.
        self.file = TemporaryFile() if len(text) > 2 * on_disk.HELD_SAMPLES else None
        self.last_start = 0  # of the outermost value that is being parsed
        self._in_records = False

    def values(self) -> Iterator[list[Any]]:
        """Yield the outermost values, some at a time."""
        while window := self._window(_APART):
            is_last = self._at + len(window) == len(self._text)
            if stop := len(window) if is_last else 1 + _last_boundary(window, _BETWEEN_VALUES):
                yield from self._values_in(window[:stop])
                self._at += stop
            else:
                self.last_start = self._at
                yield [self._long_value()]
                self._in_records = True

    def _values_in(self, piece: bytes) -> Iterator[list[Any]]:
        text = piece.decode(errors="replace")
        if "\n" in (lines := text.rstrip()):
            with suppress(ValueError):  # One call is much quicker than one a line.
                values = json.loads("[" + lines.replace("\n", ",") + "]")
                if len(values) == 1 + lines.count("\n") and kinds_in(values) <= {dict, list}:
                    self._in_records = True
                    yield values
                    return
        decoder, values, at = json.JSONDecoder(), [], 0
        try:
            while (at := _APART_TEXT.match(text, at).end()) < len(text):  # type: ignore[union-attr]
                value, end = decoder.raw_decode(text, at)
                if self._in_records and not isinstance(value, dict | list):
                    raise json.JSONDecodeError("Expecting a record", text, at)
                self._in_records, at = isinstance(value, dict | list), end
                values.append(value)
        except json.JSONDecodeError as error:
            self.last_start = self._at + len(piece) - len(piece.split(b"\n", text.count("\n", 0, at))[-1])
            yield values
            raise self._error(error.msg, error.lineno) from None
        yield values

    def _long_value(self) -> Any:
        if self._skip(b"["):
            return BlockList(self.file, self._members(b"[]"))
        if self._skip(b"{"):
            return self._object()
        start, end = _SCALAR.match(self._text, self._at).span()  # type: ignore[union-attr]
        require_bytes(end - start, MAX_STRING_BYTES, "save samples as an array of numbers, not as one string")
        value, self._at = self._loads(bytes(self._text[start:end])), end
        return value

    def _object(self) -> dict[str, Any] | Indexed:
        fields: dict[str, Any] = {}
        blocks = self._members(b"{}")
        for block in blocks:
            if not fields and is_indexed(block):
                index, values = (BlockList(self.file, [list(one)]) for one in (block, block.values()))
                for more in blocks:
                    index.extend(list(more))
                    values.extend(list(more.values()))
                return Indexed(index, values)
            fields |= {name: self._put_away(value) for name, value in block.items()}
            if len(fields) > MAX_FIELDS:
                raise InputError(f"it has an object of over {MAX_FIELDS:,} fields; save samples as arrays")
        return fields

    def _put_away(self, value: Any) -> Any:
        """Return a field with its arrays in the file, since an object may have thousands."""
        if self.file and isinstance(value, dict):
            if is_indexed(value):
                return Indexed(self._put_away(list(value)), self._put_away(list(value.values())))
            return {name: self._put_away(one) for name, one in value.items()}
        return BlockList(self.file, [value]) if self.file and isinstance(value, list) else value

    def _members(self, brackets: bytes) -> Iterator[Any]:
        """Yield the members of the array or object that has just begun, as lists or as dictionaries."""
        self._window(_SPACE, 1)
        while not self._skip(brackets[1:]):
            window = self._window(_SPACE)
            if (stop := _last_boundary(window, _BETWEEN_MEMBERS)) > 0:
                piece = brackets[:1] + window[:stop] + brackets[1:]
                numbers = _numbers(piece) if brackets == b"[]" else None
                yield self._loads(piece) if numbers is None else numbers
                self._at += stop
            elif brackets == b"[]":
                yield [self._long_value()]
            elif name := _NAME.match(self._text, self._at):
                key, self._at = self._loads(name[1]), name.end()
                yield {key: self._long_value()}
            else:
                raise self._error("Expecting property name enclosed in double quotes")
            following = self._window(_SPACE, 1)
            if following != brackets[1:] and not self._skip(b","):
                raise self._error("Expecting ',' delimiter")
            if following == b"," and self._window(_SPACE, 1) == brackets[1:]:
                raise self._error("Expecting value")

    def _window(self, passed: re.Pattern[bytes], size: int | None = None) -> bytes:
        """Move over what is `passed`, and return the bytes that follow."""
        self._at = passed.match(self._text, self._at).end()  # type: ignore[union-attr]
        window = bytes(self._text[self._at : self._at + (size or self._size)])
        release(self._text)
        return window

    def _skip(self, mark: bytes) -> bool:
        found = self._text[self._at : self._at + 1] == mark
        self._at += found
        return found

    def _loads(self, piece: bytes) -> Any:
        try:
            return json.loads(piece.decode(errors="replace"))
        except json.JSONDecodeError as error:
            raise self._error(error.msg, error.lineno) from None

    def _error(self, cause: str, line: int = 1) -> NotJson:
        return NotJson(count_lines(self._text[: self._at + 1]) + line - 1, cause)


def _marks(separators: bytes) -> bytes:
    codes = {b"[{": _OPEN, b"]}": _CLOSE, b'"': _QUOTE, separators: _SEPARATOR}
    return bytes(next((code for own, code in codes.items() if byte in own), 0) for byte in range(256))


_BETWEEN_MEMBERS, _BETWEEN_VALUES = _marks(b","), _marks(b", \t\r\n\0\x1e")


def _last_boundary(window: bytes, table: bytes) -> int:
    """Return the place of the bracket that ends the members, else of the last end of one, else -1."""
    if table is _BETWEEN_MEMBERS and not any(mark in window for mark in b'"[]{}'):
        return window.rfind(b",")
    if b"\\" in window:
        window = window.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    codes = np.frombuffer(window.translate(table), np.int8)
    marks = codes[places := np.flatnonzero(codes != 0)]
    marks[np.logical_xor.accumulate(marks == _QUOTE)] = _QUOTE
    depths = np.cumsum((marks == _OPEN).view(np.int8) - (marks == _CLOSE), dtype=np.int32)
    if (beyond := depths < 0).any():
        return int(places[beyond.argmax()])
    ends = (marks == _SEPARATOR) | ((marks == _CLOSE) & (table is _BETWEEN_VALUES))
    return int(places[ends & (depths == 0)].max(initial=-1))


def _numbers(piece: bytes) -> Floats | None:
    """Return an array of plain numbers, or of equal rows of them, which Arrow parses three times as fast."""
    # arro3 aborts the process if its error quotes a zero byte.
    if len(piece) < _MIN_ARROW_BYTES or any(mark in piece for mark in b'"{nN\0') or _has_leading_zero(piece):
        return None
    from arro3.core import DataType, Field, Schema, list_flatten, list_offsets
    from arro3.io import read_json

    in_rows = piece.startswith(b"[[")
    kind = DataType.list(DataType.list(DataType.float64()) if in_rows else DataType.float64())
    with suppress(Exception):  # arro3 raises no narrower type.
        table = read_json(memoryview(b'{"a":%s}' % piece), Schema([Field("a", kind)])).read_all()
        items = list_flatten(table["a"].chunks[0])
        values: Floats = (list_flatten(items) if in_rows else items).to_numpy()
        even = not in_rows or np.ptp(np.diff(list_offsets(items).to_numpy())) == 0
        if even and len(values) == 1 + piece.count(b","):  # Arrow overlooks a comma too many or too few.
            return values.reshape(len(items), -1) if in_rows else values
    return None


def _has_leading_zero(piece: bytes) -> bool:
    """Tell whether a number such as 0544 has lost its point, which Arrow would overlook."""
    codes = np.frombuffer(piece, np.uint8)
    digits = (codes >= ord("0")) & (codes <= ord("9"))
    within = digits | (codes == ord("."))
    before = np.flatnonzero(~within[:-2] & (codes[1:-1] == ord("0")) & digits[2:])
    return not np.isin(codes[before - 1], list(b"eE")).all()  # 1e-05 is sound.
