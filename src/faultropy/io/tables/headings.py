"""What names and units look like. Over samples, they must account for the columns one to one."""

import re
from collections import Counter
from collections.abc import Sequence

from faultropy.errors import InputError
from faultropy.io.axis_names import names_an_axis
from faultropy.io.channels import words
from faultropy.io.quantities import HERTZ, RPM, TIME_UNITS
from faultropy.io.tables.cells import Kind, Row, cell, kind_of, lone_number, trimmed
from faultropy.io.tables.parser import NumberedRows
from faultropy.signal.units import find_unit

_NEAR = 16  # rows above the samples
_KNOWN_UNITS = TIME_UNITS | HERTZ | RPM
_UNIT = re.compile(
    r"[(\[].*[)\]]|-|units?|[mk]?(?:g|v|n|a|pa)|amperes?|newtons?|nm|db|%|eu"
    r"|(?:.?m|in)(?:/s(?:ec)?.{0,3})?|mils?|(?:[°º\ufffd]|deg ?)[cf]|°|deg(?:rees)?|rad|h+:mm:ss.*"
)
_SIGNAL_WORD = re.compile(
    r"[agv]?[xyz]|a|(?:acc|vib|vel|amp|sig|val|hor|vert|sensor)\w*|ch|chan|channel|ai|de|fe|nde|axial|radial"
)
# A first cell that says what its row is, and heads no column.
_ROW_LABEL = re.compile(
    r"(?:(?:channel|column|signal|sensor|data|y) ?)?"
    r"(?:head(?:er|ing)s?|columns?|fields|names?|legend|labels?|titles?|channels?|units?|format|source)"
    r"(?: label)?"
)
_REMARK = re.compile(r"comment|remark|note|event|mark|annot|kommentar|bemerk", re.IGNORECASE)
_SETTING = re.compile(
    r"(?<!\d)[:=]\s*\d|^[^\d(\[]+\s\d[\d.,]* ?[(\[]?k?hz[)\]]?\s*$"
    r"|^sampl\w* (?:rate|freq|interval|period)\D*\d",
    re.IGNORECASE,
)


def looks_like_a_name(text: str) -> bool:
    """Tell whether a cell reads like the usual name of a column."""
    parts = words(text)
    if not 0 < len(parts) < 7 or text.strip("()[] ").lower() in TIME_UNITS.keys() - {"millis", "micros"}:
        return False
    return (
        names_an_axis(text) or any(map(_SIGNAL_WORD.fullmatch, parts)) or bool(re.search(r"\w ?[(\[]", text))
    )


def is_setting(text: str) -> bool:
    """Tell whether a text gives a value, as "Rate: 2000" does."""
    return bool(_SETTING.search(text[:200]))


def is_row_label(text: str) -> bool:
    """Tell whether a row's first cell is a word such as "Columns:" or "Legend"."""
    return bool(_ROW_LABEL.fullmatch(" ".join(words(text))))


def is_units(row: Row) -> bool:
    """Tell whether at least half of a row's cells are units."""
    texts = [text.lower() for text in row if text]
    units = [text for text in texts if text in _KNOWN_UNITS or find_unit(text) or _UNIT.fullmatch(text)]
    return 2 * len(units) >= len(texts) and not any(map(looks_like_a_name, set(texts[1:]) - set(units)))


class Shape:
    """What the rows of samples show about the columns that headings must cover."""

    def __init__(self, body: Sequence[Row], places: list[int]) -> None:
        widths = [len(trimmed(row)) for row in body]
        self.places, self.body = places, body
        self.width = max(Counter(widths).most_common(1)[0][0], places[-1] + 1)
        self.cells = max(*widths[1:], len(body[-1]), self.width)
        self.has_axis = self.width > 1 and self._rises(0)

    def _rises(self, place: int) -> bool:
        """Tell whether a column is a time or a counter."""
        cells = [cell(row, place) for row in self.body[:: 1 + len(self.body) // 12]]
        if kind_of(cells[-1]) in (Kind.CLOCK, Kind.DATE):
            return True
        values = [lone_number(text, None) for text in cells if kind_of(text) is Kind.NUMBER]
        return len(values) > 2 and values == sorted(values) and (values[0] < values[-1] or values[0] > 1e9)

    def near(self, above: NumberedRows, stated: int | None) -> NumberedRows:
        """Return the rows near the samples, aligned and the nearest first. One that fits no way is empty."""
        rows: NumberedRows = {}
        for line, row in list(reversed(above.items()))[:_NEAR]:
            numbered = kind_of(cell(row, 0)) is Kind.NUMBER
            if not stated and numbered and len(trimmed(row)) >= max(2, self.width * (not rows)):
                break  # It ends another table.
            rows[line] = self._align(row, above.get(line + 1, [])) or []
        return rows

    def _align(self, row: Row, below: Row) -> Row | None:
        """Return a row with each cell over its column, or None if nothing shows which that is."""
        names = trimmed(row)
        marked, names[0] = names[0], names[0].lstrip("#%/;!* ")
        extra, label = len(names) - self.width, is_row_label(names[0])
        if extra > 0:
            past = range(self.width, len(names))
            if all(_REMARK.search(names[at]) or kind_of(cell(below, at)) is Kind.NUMBER for at in past):
                return names if extra > 1 or not label else None
            # Where the rows end in an empty cell, a word such as "label" may head a column of a few values.
            varied = not self.has_axis and len({one[0] for one in self.body}) > len(self.body) / 2
            keyword = (label or not names[0]) and (
                marked != names[0] or ":" in marked or self.cells < len(names) or (label and varied)
            )
            timed = self.has_axis and names_an_axis(names[1]) and not self._rises(1)
            if extra == 1 and (keyword or (timed and not names_an_axis(names[0]))):
                return names[1:]
            numbers = any(kind_of(names[at]) is Kind.NUMBER for at in past)  # under the names of settings
            return names if self.cells >= len(names) or (numbers and self.width > 1) else None
        timed = len(names) > 1 and names_an_axis(names[1])
        if label and ":" in marked and len(names) > 1 and (timed or not self.has_axis):
            return self._align(names[1:], below)
        if extra == 0 or len(row) >= self.width or len(names) > self.places[-1]:
            return ["", *names[1:]] if label and self.has_axis else names
        if names[0].strip("()[]").lower() in TIME_UNITS and is_units(names):
            return names
        # An index, or the date before the time of day, often has no heading.
        indexed = 0 not in self.places or (self.has_axis and names_an_axis(names[0]) == self._rises(1))
        plain = looks_like_a_name(names[0]) and (len(names) > 1 or not re.search(r"\w \w", names[0]))
        dated = kind_of(self.body[0][0]) is Kind.DATE
        return ["", *names] if extra == -1 and indexed and (plain or (dated and len(names) > 1)) else None

    def is_worded(self, row: Row) -> bool:
        """Tell whether an aligned row has words over the values, and is no setting."""
        cells = [cell(row, place) for place in self.places]
        timed = self.width > 1 and names_an_axis(cell(row, 0)) and not is_setting(row[0])
        kinds = [Kind.TEXT if timed and text.isdigit() else kind_of(text) for text in cells]
        if Kind.TEXT not in kinds or not {Kind.NUMBER, Kind.CLOCK, Kind.DATE}.isdisjoint(kinds):
            return False
        if self.width == 1 and re.search(r"\s-?\d+[.,]\d+$", row[0]):  # a spoilt first sample
            return False
        spans = kinds[-1] is not Kind.BLANK or kinds.count(Kind.TEXT) > 1 or is_units(row)
        return spans and (timed or not is_setting(" ".join(row)))

    def score(self, row: Row) -> tuple[bool, ...]:
        """Rank a row as the names. Over one column, any title might pass, so only nearness counts."""
        units = is_units(row[: self.width])
        if self.width == 1:
            return True, not units or looks_like_a_name(row[0])
        signals = [cell(row, place) for place in self.places[self.has_axis :]]
        first = looks_like_a_name(row[0]) and (names_an_axis(row[0]) or row[0][-1] in ")]")
        leads = self.has_axis and (first if row[0] else not units)
        named = leads or 2 * sum(map(looks_like_a_name, signals)) > len(signals)
        return named, all(signals), len(set(signals)) == len(signals), leads, not units

    def refuse_if_headings(self, line: int, row: Row) -> None:
        """Refuse a row that fits no way, but is plainly meant as headings."""
        names = trimmed(row)
        if len(names) < 2 or set(map(kind_of, names)) != {Kind.TEXT} or is_setting(" ".join(names)):
            return
        if len(names) == 2 and names[0].endswith(":"):  # a setting whose value is a word
            return
        halved = len(self.places) == 2 * len(names) and not re.search("[.,]", "".join(self.body[-1]))
        if halved or 2 * sum(map(looks_like_a_name, names)) > len(names):
            commas = "if commas are its decimal marks too, save it with semicolons between the columns; or "
            raise InputError(
                f"line {line} has {len(names)} headings over {self.width} columns; "
                f"{commas * (len(names) < self.width)}give each column one heading, "
                "or give --heading-row 0 and choose by position"
            )
