"""What a cell of text holds: a number, a time stamp, a missing value or words."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum, auto
from typing import TypeAlias
from unicodedata import normalize

from faultropy._types import Floats
from faultropy.io.limits import MAX_CHANNELS
from faultropy.io.quantities import TIME_UNITS

Row: TypeAlias = list[str]
Parsers: TypeAlias = Mapping[int, Callable[[str], float]]  # what reads a cell, for each of some columns

NOT_GIVEN = {"", "-", "--", "---", "\u2013", "\u2014", "?", "na", "n/a", "#n/a", "nan", "-nan", "nat"}
NOT_GIVEN |= {"null", "none", "missing", "unknown"}
# An error costs a recording one sample. In a manifest it is refused.
MISSING = NOT_GIVEN | {"err", "error", "over", "overload", "#value!", "#div/0!", "#num!", "#ref!"}

_SUMMARIES = {"total", "sum", "mean", "average", "min", "max", "rms", "count"}
_DATE = r"(?:\d{1,4}[-./]\w{1,3}[-./]\d{1,4}|\d\d? [a-z]{3,9} \d{4}|[a-z]{3,9} \d\d?,? \d{4})"
_CLOCK = re.compile(
    rf"(?:(?:{_DATE}|\d+ days?),?[ T_]+)?(\d\d?):(\d\d?)(?::(\d\d?))?(?:[.,:](\d+))?\s?([ap]m)?"
    r" ?(?:z|utc|gmt|[+-]\d\d(?::?\d\d)?)?",
    re.IGNORECASE,
)
_DATE_ALONE = re.compile(_DATE, re.IGNORECASE)
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+(?:[{decimal}]\d*)?")
    for mark, decimal in (",.", ".,")
}
_SPACED_THOUSANDS = re.compile("(?<=\\d)['\u2019\u00a0\u202f](?=\\d{3})")
_PLAIN = re.compile(r"-?[0-9]+\.?[0-9]*")
_NUMBERED = re.compile(r"\(\d\)")  # more likely a heading than an accountant's negative
_HUNDREDS = re.compile(r"[-+]?\d{3}")
WITH_UNIT = re.compile(r"((?>[-+]?[\d.,]+(?:[eE][-+]?\d+)?)) ?(\D.*)")
EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


class Kind(Enum):
    """What a cell holds."""

    BLANK = auto()
    MISSING = auto()
    NUMBER = auto()
    CLOCK = auto()
    DATE = auto()
    TEXT = auto()


def cell(row: Row, place: int) -> str:
    """Return a cell's text, which is empty past the end of the row."""
    return row[place].strip() if place < len(row) else ""


def is_blank(row: Row) -> bool:
    """Tell whether a row has nothing in it."""
    return not any(map(str.strip, row))


def is_summary(text: str) -> bool:
    """Tell whether a cell begins a row of totals or the like."""
    return text.strip().rstrip(":").lower() in _SUMMARIES


def tabbed(row: Row) -> str:
    """Return the cells that are not empty, with tabs between them, as titles are kept."""
    return "\t".join(filter(None, map(str.strip, row)))


def trimmed(row: Row) -> Row:
    """Return a row without padding, and without the empty cells at its end."""
    cells = [text.strip() for text in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def unguarded(text: str) -> str:
    """Undo what keeps a spreadsheet from taking text for a formula or a number."""
    text = text.strip().strip("\ufeff\u200b")
    if text.startswith('="') and text.endswith('"'):
        return text[2:-1]
    return text[1:] if re.match(r"'+[-=+@\t\r]", text) else text


def without_zero_decimals(text: str) -> str:
    """Return 6205.0 as 6205: a column of whole numbers with gaps is often saved so."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", text)


def number(cell: str, decimal: str = ".") -> float:
    """Return the number in a cell, or raise ValueError.

    >>> number("-0,25", ","), number("1,234.5"), number("1.234", ",")
    (-0.25, 1234.5, 1234.0)
    """
    thousands = "," if decimal == "." else "."
    cell = cell.strip()
    if not cell.isascii() or "'" in cell or '"' in cell:
        cell = (
            normalize("NFKC", _SPACED_THOUSANDS.sub("", unguarded(cell)))
            .replace("\u2212", "-")
            .removeprefix("'")
        )
    if cell[-1:] in ")-" and (negative := re.fullmatch(r"\(([\d.,]+)\)|([\d.,]+)-", cell)):
        cell = f"-{negative[1] or negative[2]}"  # a spreadsheet's accounting formats
    if thousands in cell and _GROUPED[thousands].fullmatch(cell):
        cell = cell.replace(thousands, "")
    if "_" in cell:  # Python would read a name such as 105_1 as a number.
        raise ValueError(cell)
    return float(cell.replace(",", "."))


def lone_number(cell: str, decimal: str | None) -> float:
    """Return a number that has no column to show its decimal mark. `decimal` settles one such as 1,234."""
    return number(cell, decimal_mark([cell])[0] or decimal or ("," if "," in cell else "."))


def clock(cell: str) -> float:
    """Return the seconds of the day in a time stamp, or raise ValueError.

    A rate needs only the time of day, so it does not matter whether the day or the month comes first.

    >>> clock("01/02/2024 00:01:02,5"), clock("1:00:00 PM"), clock("09:39.5")
    (62.5, 46800.0, 579.5)
    """
    match = _CLOCK.fullmatch(cell.strip())
    if not match:
        raise ValueError(cell)
    hour, minute, second, fraction, half = match.groups()
    if fraction and not second:  # A spreadsheet shows only minutes and seconds.
        hour, minute, second = "0", hour, minute
    hours = int(hour) % 12 + 12 * (half.lower() == "pm") if half else int(hour)
    return 3600 * hours + 60 * int(minute) + int(second or 0) + float(f"0.{fraction or 0}")


def is_duration(cell: str) -> bool:
    """Tell whether a cell is a time with its unit, such as "0.2 ms"."""
    match = WITH_UNIT.fullmatch(cell.strip())
    return bool(match and match[2].lower() in TIME_UNITS and kind_of(match[1]) is Kind.NUMBER)


def duration(cell: str) -> float:
    """Return the seconds in a time with its unit, or raise ValueError."""
    match = WITH_UNIT.fullmatch(cell.strip())
    if not match or match[2].lower() not in TIME_UNITS:
        raise ValueError(cell)
    return lone_number(match[1], None) * TIME_UNITS[match[2].lower()]


def kind_of(cell: str) -> Kind:
    """Return what a cell holds."""
    if _PLAIN.fullmatch(cell):
        return Kind.NUMBER
    cell = cell.strip()
    if cell.lower() in MISSING:
        return Kind.MISSING if cell else Kind.BLANK
    if ":" in cell or _NUMBERED.fullmatch(cell):
        return Kind.CLOCK if _CLOCK.fullmatch(cell) else Kind.TEXT
    try:
        value = number(cell, "," if cell.rfind(",") > cell.rfind(".") >= 0 else ".")
    except ValueError:
        return Kind.DATE if _DATE_ALONE.fullmatch(cell) else Kind.TEXT
    return Kind.MISSING if math.isnan(value) else Kind.NUMBER


def decimal_mark(cells: Iterable[str]) -> tuple[str | None, str | None]:
    """Return the decimal mark that a column's cells prove, or else a cell that can be read either way."""
    doubtful = None
    for cell in cells:
        cell = cell.strip()
        if EITHER_WAY.fullmatch(cell):
            doubtful = doubtful or cell
        elif (marks := re.findall("[.,]", cell)) and kind_of(cell) is Kind.NUMBER:
            repeated = marks.count(marks[-1]) > 1
            return ",."[marks[-1] == ","] if repeated else marks[-1], None
    return None, doubtful


class Numbers:
    """Reads the cells of a column, and keeps what all of them show about its decimal `mark`."""

    def __init__(self, head: Sequence[str]) -> None:
        self.mark, self.doubtful = decimal_mark(head)
        self._hundreds = self.mark is None and any(map(_HUNDREDS.fullmatch, head))
        thousands = "." if self.mark == "," else ","
        self._grouped = bool(self.mark) and thousands in "".join(head)

    def adopt(self, marks: set[str]) -> None:
        """Take the one mark that the other columns have, unless this one casts doubt on it."""
        fits = not self.doubtful or (self.doubtful[-4] in marks and not self._hundreds)
        if not self.mark and len(marks) == 1 and fits:
            self.mark, self.doubtful = min(marks), None

    def observe(self, values: Floats) -> None:
        """Take account of cells that a library has read."""
        self._hundreds |= not self.mark and bool(((abs(values) >= 100) & (abs(values) < 1000)).any())

    def __call__(self, text: str) -> float:
        """Return the number in a cell. One such as 1,234 has decimals until `doubt` says otherwise."""
        if self.mark == "." and "_" not in text:
            try:
                return float(text)
            except ValueError:
                pass
        if self._grouped:
            return number(text, self.mark or ".")
        text = text.strip()
        if EITHER_WAY.fullmatch(text):
            if text[-4] != self.mark:
                self.doubtful = self.doubtful or text
            return number(text, text[-4])
        if not self.mark:
            self._hundreds |= bool(_HUNDREDS.fullmatch(text))
            self.mark = decimal_mark([text])[0]
        return number(text, self.mark or ".")

    def doubt(self, marks: set[str], delimiter: str) -> str | None:
        """Return a cell that may be writing thousands, now that the table is known to have these `marks`."""
        if not self.doubtful or (written := self.doubtful[-4]) == self.mark:
            return None
        likely = written in marks if marks else written == "." or delimiter == ";"
        return None if likely and not (self.mark or self._hundreds) else self.doubtful


class Labels:
    """Reads the cells of a column of text, as numbers that `codes` explains."""

    def __init__(self) -> None:
        self.codes: dict[str, int] = {}

    def __call__(self, text: str) -> float:
        """Return the number of a cell's text. Past as many as could name sensors, new ones share the last."""
        if len(self.codes) > MAX_CHANNELS:
            return self.codes.get(text.strip(), MAX_CHANNELS)
        return self.codes.setdefault(text.strip(), len(self.codes))
