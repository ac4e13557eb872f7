"""What commands print: results on stdout; progress, notes and failures on stderr."""

import dataclasses
import json
import math
import re
import shutil
import sys
import textwrap
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

import typer

if TYPE_CHECKING:
    from faultropy.batch.runner import Runner

SOME_FAILED = 1  # the exit code of a batch with bad files
REFUSED = 2  # the exit code when the job could not be done at all

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_GAP = "  "
_NARROWEST_WRAP = 24


def say(text: str = "") -> None:
    """Print a line of results."""
    _progress.clear()
    print(_printable(text))


def note(text: str) -> None:
    """Print a remark that is no part of the results."""
    _progress.clear()
    sys.stdout.flush()
    print(_printable(text), file=sys.stderr)


def print_table(
    headers: Sequence[str],
    rows: Iterable[Sequence[Any]],
    *,
    title: str | None = None,
    right: Collection[str] = (),
) -> None:
    """Print aligned columns; those named in `right` to the right. None is an empty cell.

    No cell is ever cut. On a terminal the last column is wrapped to fit, so put the long text there.
    """
    table = [
        ["" if cell is None else _printable(str(cell)).replace("\n", " ") for cell in row]
        for row in (headers, *rows)
    ]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    indent = sum(widths[:-1]) + len(_GAP) * (len(widths) - 1)
    columns = shutil.get_terminal_size().columns
    wrap = sys.stdout.isatty() and indent + widths[-1] > columns and headers[-1] not in right
    if title:
        say(title)
    last_rule = widths[-1] if headers[-1] in right else len(table[0][-1])
    table.insert(1, ["-" * width for width in widths[:-1]] + ["-" * last_rule])
    for row in table:
        cells = [
            cell.rjust(width) if header in right else cell.ljust(width)
            for header, cell, width in zip(headers, row, widths, strict=True)
        ]
        if not wrap:
            say(_GAP.join(cells).rstrip())
            continue
        # With too little room beside the other columns, a long last cell goes under them.
        below = columns - indent < min(_NARROWEST_WRAP, len(row[-1]))
        margin = 2 * len(_GAP) if below else indent
        lines = textwrap.wrap(
            row[-1], max(columns - margin, 1), break_long_words=False, break_on_hyphens=False
        )
        for start, line in zip_longest([_GAP.join(cells[:-1])], [""] * below + lines, fillvalue=""):
            say((start.ljust(margin) + line).rstrip())


def print_json(value: Any) -> None:
    """Print strict JSON, also of dataclasses, arrays, paths and times. NaN and infinity become null."""
    _progress.clear()
    if not isinstance(value, Iterator):
        print(json.dumps(_jsonable(value), indent=2))
        return
    print("[", end="")  # item by item, so that a long batch is never in memory as text
    for index, item in enumerate(value):
        text = textwrap.indent(json.dumps(_jsonable(item), indent=2), "  ")
        print("," if index else "", text, sep="\n", end="")
    print("\n]")


def runner(workers: int, scheduler: str | None = None) -> "Runner":
    """Return a Runner that shows its progress."""
    from faultropy.batch.runner import Runner

    return Runner(workers, scheduler, _progress)


def finish(failures: Iterable[tuple[str, str]]) -> None:
    """List the (file, reason) pairs that could not be used, if there are any, and exit non-zero."""
    failures = list(failures)
    if failures:
        note(f"{count(len(failures), 'recording')} could not be used:")
        for name, reason in failures:
            note(f"  {about(name, reason)}")
        raise typer.Exit(SOME_FAILED)


def about(name: str, message: str) -> str:
    """Return `message` headed by the file's name, unless it already is."""
    bare = message.removeprefix(f"{name}: ").removeprefix(f"{PurePath(name).name}: ")
    return f"{name}: {bare}"


def count(number: int, noun: str) -> str:
    """Return "1 row" or "2,000 rows"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _printable(text: str) -> str:
    """Spell out control characters, so that a file's name cannot drive the terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def _jsonable(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if hasattr(value, "tolist"):
        return _jsonable(value.tolist())
    if dataclasses.is_dataclass(value):
        return {field.name: _jsonable(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {str(key): _jsonable(item) for key, item in value.items()}
    if isinstance(value, Iterable):
        return [_jsonable(item) for item in value]
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


class _Progress:
    """A bar on a terminal, and a line now and then in a log. Quick jobs show neither.

    It draws only when called: a thread that refreshed it would rule out forking the workers.
    """

    def __init__(self) -> None:
        self._started: dict[str, float] = {}
        self._shown_at = 0.0
        self._drawn = 0

    def __call__(self, label: str, done: int, total: int) -> None:
        now = time.monotonic()
        if done == 0:
            self._started[label] = now
            self._shown_at = self._shown_at or now
        elif done == total:
            self.clear()
        elif now - self._shown_at > 0.2 and (sys.stderr.isatty() or now - self._shown_at > 5):
            self._shown_at = now
            minutes, seconds = divmod(round((now - self._started[label]) * (total - done) / done), 60)
            self._show(_printable(label), done / total, f"{done:,}/{total:,}, {minutes}:{seconds:02} left")

    def _show(self, label: str, share: float, state: str) -> None:
        if sys.stderr.isatty():
            line = f"{label} [{'#' * round(20 * share):-<20}] {state}".lstrip().ljust(self._drawn)
            line = line[1 - shutil.get_terminal_size().columns :]
            print(f"\r{line}", end="", file=sys.stderr, flush=True)
            self._drawn = len(line)
        else:
            note(f"{label} {state}".lstrip())

    def clear(self) -> None:
        if self._drawn:
            print(f"\r{' ' * self._drawn}\r", end="", file=sys.stderr, flush=True)
            self._drawn = 0


_progress = _Progress()
