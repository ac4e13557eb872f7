"""The rate, speed and unit of time that the rows above a table state."""

import re
from collections.abc import Iterator, Mapping, Sequence
from unicodedata import normalize

from faultropy.io.channels import Channel
from faultropy.io.quantities import MIN_PLAIN_RATE, TIME_UNITS, Stated, interpret
from faultropy.io.tables.cells import EITHER_WAY, Kind, kind_of, lone_number

_NUMBER = r"\d+(?:[.,]\d+)*(?:e[-+]?\d+)?"
_NAME_AND_VALUE = re.compile(
    rf"((?:[^\d:=;,|\t]+\d\d? )?[^\d:=;,|\t]+)[\s:=;,|]+\+?((?>{_NUMBER}))(?! ?(?:/|(?:[x*~-]|to) ?)\d)"
    r"[ ,;|]*\t?[(\[{<]? ?(1/min|1/s|[^\W\d][\w/]*|\ufffds)?",
    re.I,
)
_NAME_AND_VALUES = re.compile(rf"([^\d\t]+?)[:= ]*((?:[\t ]+{_NUMBER}){{2,}})\s*", re.I)
_UNIT_OF = re.compile(r"([^\t:=;,]+?)[ _-]?(?:units?(?:[ _]label)?|dimension)[\s:=;,]+([^\t;,]+)", re.I)
_HAS_DECIMALS = re.compile(r"\bk|interval|period|\bdt|delta|incr|step", re.I)  # and never thousands
_TIME_IN = re.compile(r"\b(?:time|timestamps?|zeit)(?: ?[(\[]| (?:is |are )?in |_|/)([^\W\d]+)", re.I)
_COUNT = re.compile(r"\b(?:samples|points|values|npts|(?:sample|point) ?count|length)[\s:=;,]+(\d+)", re.I)
_SPLIT_NUMBER = re.compile(r"([:=;| ]\d{1,3}(?=\t\d+(?![\d.]))|\d(?=\t\d+ ?k?hz))\t", re.I)


def with_commas(titles: Mapping[int, str]) -> dict[int, str]:
    """Undo what splitting at commas makes of "Rate: 25,600" or "Rate,25,6 kHz"."""
    return {line: _SPLIT_NUMBER.sub(r"\g<1>,", _in_doubt(text)) for line, text in titles.items()}


def _in_doubt(text: str) -> str:
    """Turn "Rate (kHz),25,6", which may be one value or one a column, into two statements that disagree."""
    match = re.fullmatch(r"([^\d\t]+)\t(\d+)\t(\d*[1-9])", text)
    if not (match and _HAS_DECIMALS.search(match[1])):
        return text
    return match.expand(r"\1\t\2\t\t\1\t\3" if int(match[2]) else r"\1\t0.\3")  # No column's value is 0.


def counts_in(titles: Mapping[int, str]) -> list[int]:
    """Return the counts of titles such as "Number of points: 4096"."""
    return [int(count) for text in titles.values() for count in _COUNT.findall(text[:1000])]


def time_unit_in(titles: Mapping[int, str]) -> str:
    """Return the unit of a title such as "Time unit: ms", or "Time (ms)" with no value of its own."""
    for text in titles.values():
        named = _UNIT_OF.search(text[:1000])
        if named and named[1].strip(" #%;").lower() in ("time", "timestamp", "x", "x axis", "horizontal"):
            unit = re.sub(r"^time\b", "", named[2].strip(), flags=re.I).strip(" ()[]")
        else:
            match = _TIME_IN.search(text)
            alone = match and not re.match(r"\W*\d", text[match.end() :])
            unit = match[1] if match and alone and match[1].lower() in TIME_UNITS else ""
        if unit:
            return unit
    return ""


def stated_in(titles: Mapping[int, str], decimal: str, signals: Sequence[Channel]) -> Stated:
    """Return what titles such as "Sampling rate: 25.6 kHz" state. A row with a value a signal sets theirs."""
    stated, time_unit = Stated(), time_unit_in(titles)
    named = (match for text in titles.values() if (match := _UNIT_OF.search(text[:1000])))
    units = {match[1].strip(" #%;").lower(): match[2].strip() for match in named}
    for line, whole in titles.items():
        text = re.sub(r"(?<=\d) (?=\d{3}\b)", "", normalize("NFKC", whole[:1000]))
        origin = f"line {line}" if line > 0 else "the settings"
        if listing := _NAME_AND_VALUES.fullmatch(text):
            pairs = [(listing[1], value, "") for value in listing[2].split()]
        else:
            pairs = [*_pairs(text), *_pairs_above(text, titles.get(line + 1, ""))]
        for place, (key, value, unit) in enumerate(pairs):
            if kind_of(value) is not Kind.NUMBER:
                continue
            name = key.strip(" #%\"'")
            unit = unit or units.get(name.lower(), "")
            number = lone_number(value, None if _HAS_DECIMALS.search(f"{name} {unit}") else decimal)
            meaning = interpret(name, number, unit, time_unit)
            if meaning and meaning[1] < MIN_PLAIN_RATE and EITHER_WAY.fullmatch(value):
                continue  # 12.000 Hz is more likely twelve thousand.
            if listing and meaning and meaning[0] != "decimation" and len(pairs) == len(signals):
                field = meaning[0].removeprefix("bare ")
                setattr(signals[place], field, meaning[1])
                signals[place].origins[field] = f"{name!r} in {origin}"
            elif meaning:
                stated.add(re.sub("[./]", " ", name), meaning, f"{name!r} in {origin}")
    return stated


def _pairs(text: str) -> Iterator[tuple[str, str, str]]:
    # A unit may be the first word of the next name, so each search resumes before it.
    position = 0
    while match := _NAME_AND_VALUE.search(text, position):
        position = match.end(2)
        begins_a_name = (
            re.match(r"[\w ]*[:=]|\t\d", text[match.end() :]) and "hz" not in str(match[3]).lower()
        )
        yield match[1], match[2], "" if begins_a_name else match[3] or ""


def _pairs_above(text: str, below: str) -> list[tuple[str, str, str]]:
    """Return the settings of a row of names over a row of values."""
    names, values = text.split("\t"), below.split("\t")
    if len(names) != len(values) or any(kind_of(name) is not Kind.TEXT for name in names):
        return []
    return [(name, value, "") for name, value in zip(names, values, strict=True)]
