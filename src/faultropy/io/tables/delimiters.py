"""Find what separates the cells of a text file, and split its lines."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product

import numpy as np

from faultropy.errors import InputError
from faultropy.io.tables.cells import Kind, Row, cell, is_duration, kind_of
from faultropy.io.tables.headings import is_row_label, is_setting, looks_like_a_name
from faultropy.io.tables.layout import COMMENT_MARKS, typical
from faultropy.io.timing import advances, counts

MARKS, SPACES = ",\t;|", " "
_UNSPLIT = re.compile(r"[;|\t]|\d,|,\d|^\s*[-+.\d]+(?:[eE][-+]?\d+)? | [-+]\d+$")
_MIN_EVIDENCE = 16  # rows
_DECIMAL_COMMA = re.compile(r"[-+]?\d+(,\d+)?(e[-+]?\d+)?", re.IGNORECASE)


def rows_of(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    """Return the rows of lines in which a quoted cell may hold delimiters, and run over several lines."""
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def split(line: str, delimiter: str) -> Row:
    """Return the cells of one line. A stray quote never swallows the lines that follow."""
    if '"' in line:
        if line.strip() == '""':  # how a missing value is written in a single column
            return ["nan"]
        text = " ".join(line.split()) if delimiter == SPACES else line.rstrip("\r\n")
        return next(rows_of([text], delimiter))
    return line.split() if delimiter == SPACES else line.rstrip("\r\n").split(delimiter)


def split_heading(line: str, sample: Row) -> Row:
    """Split a line above columns that are separated by spaces, although its names may have spaces too."""
    text = line.strip().lstrip("#%/ ")
    splits = [re.split(r"\s+(?![\s(\[])", text), split(text, SPACES), re.split(r"\s{2,}|\t|, ?", text)]
    if is_setting(text):
        return [text]
    splits = splits['"' in text :]
    # A date and a time of day may share one heading.
    widths = len(sample), len(sample) - (kind_of(sample[0]) is Kind.DATE)
    for cells, width in product(splits, widths):
        if cells and len(cells) == width + is_row_label(cells[0]) * (len(cells) > width):
            return cells
    # Whether too few or too many names can be placed is judged as in any table.
    return splits[0] if all(map(looks_like_a_name, splits[0])) else [text]


def find_delimiter(lines: Sequence[str], known: Callable[[Row], int] | None = None) -> str:
    """Return the delimiter that sets most `known` headings apart in one line, or else most values in all."""
    if known:
        rows = ((mark, split(line, mark)) for mark, line in product(MARKS, lines or [""]))
        return max(rows, key=lambda one: (known(one[1]), len(one[1])))[0]
    filled = [line for line in lines if not (line.isspace() or line.startswith(COMMENT_MARKS))]
    sample = [line.strip("\r\n ")[:400] for line in typical(filled, 12)]
    marks = [mark for mark in MARKS + SPACES if mark == "," or mark in "".join(sample)]
    delimiter = max(marks, key=lambda mark: sum(_share_of_values(one, mark) for one in sample))
    return "\t" if delimiter == "," and _is_one_column_of_decimal_commas(filled) else delimiter


def _share_of_values(line: str, delimiter: str) -> float:
    """Score a line by its values. Words count nearly as much, unless they look like several cells."""
    kinds = [(text, kind) for text in split(line, delimiter) if (kind := kind_of(text)) is not Kind.BLANK]
    worded = [text for text, kind in kinds if kind is Kind.TEXT and not is_duration(text)]
    values, plain = len(kinds) - len(worded), sum(not _UNSPLIT.search(text) for text in worded)
    weight = 0.95 if delimiter == SPACES else 1  # Spaces also split cells that tabs have set apart.
    return weight * (values + 0.9 * plain) / len(kinds) if values else 0.0


def refuse_split_numbers(body: Sequence[Row]) -> None:
    """Refuse rows of whole numbers, split at commas, of which some are plainly the decimals of others."""
    if any("." in text or "," in text for row in body for text in row):
        return
    for place in range(1, max(map(len, body))):
        pairs = [
            (cell(row, place - 1), cell(row, place)) for row in body if cell(row, place) not in ("", "0")
        ]
        if len(pairs) < _MIN_EVIDENCE or not all(re.fullmatch(r"\d+(e[-+]\d+)?", two) for _, two in pairs):
            continue
        wholes, parts = zip(*pairs, strict=True)
        padded = any(part[0] == "0" for part in parts) and not any(re.match(r"0\d", one) for one in wholes)
        ends = {part[-1] for part in parts}
        trimmed = len(ends) > 5 and "0" not in ends and len(set(pairs)) > 100
        values = np.array(parts, float)
        of_seconds = kind_of(wholes[0]) is Kind.CLOCK and advances(values) and not counts(values)
        if padded or trimmed or of_seconds or "-0" in wholes:
            raise _either_way(pairs[0])


def _is_one_column_of_decimal_commas(lines: Sequence[str]) -> bool:
    """Tell whether lines such as 1,25 hold one number or two."""
    some = typical(lines)
    if 2 * sum(bool(_DECIMAL_COMMA.fullmatch(line.strip())) for line in some) <= len(some):
        return False
    lines = [line.strip("\r\n ") for line in lines]
    numbers = [place for place, line in enumerate(lines) if _DECIMAL_COMMA.fullmatch(line)]
    pairs = [lines[place].split(",") for place in numbers if "," in lines[place]]
    if not pairs or any(re.match(r"[-+]?[\d.]+,(-\d|\d*\.\d)", line) for line in lines):
        return False
    if any(whole == "-0" for whole, _ in pairs):
        return True
    heading = split(lines[numbers[0] - 1], ",") if numbers[0] else []
    if len(heading) == 2 or advances(np.array([float(whole) for whole, _ in pairs])):
        return False
    padded = any(re.match(r"0\d", fraction) for _, fraction in pairs)
    if heading or padded or len(pairs) < len(numbers) - 1 or all(whole == "0" for whole, _ in pairs):
        return True
    raise _either_way(pairs[0])


def _either_way(pair: Sequence[str]) -> InputError:
    return InputError(
        f"{','.join(pair)!r} may be one number with a decimal comma or two columns; "
        "give each column a heading, or save it with semicolons between the columns"
    )
