"""Manifests, and the gathering of recordings from files, manifests and folders."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

from faultropy._arguments import positive
from faultropy._types import PathLike
from faultropy.errors import InputError
from faultropy.io.entry import Entry, Row
from faultropy.io.failures import reading
from faultropy.io.folders import files_in, files_matching
from faultropy.io.manifest_table import Table, exists, find_table, split_heading
from faultropy.io.manifest_values import NOT_GIVEN, day_comes_first, parse_quantity, parse_time
from faultropy.io.quantities import HERTZ, RPM
from faultropy.io.results import is_result

__all__ = ["Entry", "collect", "is_manifest", "read_manifest"]

_NEVER_MANIFESTS = {".mat", ".npy", ".npz", ".wav", ".tdms", ".h5"}
_TABLES = {".csv", ".tsv", ".txt", ".xlsx"}


def read_manifest(path: PathLike) -> list[Entry]:
    """Read a table that lists recordings.

    Parameters
    ----------
    path : path-like
        A CSV, TSV or xlsx table with a ``file`` column, relative to the table, and any of ``label``,
        ``rate``, ``rpm``, ``channel``, ``bearing``, ``time`` and ``point``.

    Returns
    -------
    list of Entry
        One for each row. A file that is missing fails only when its entry is read.

    Raises
    ------
    InputError
        If there is no ``file`` column, or a value is wrong or ambiguous. The message names the line.
    """
    path = Path(path)
    with reading(path):
        table = find_table(path)
        if table is None:
            raise InputError("a manifest needs a row of headings with a column named 'file'")
        for heading in (table.headings[place] for place in table.fields.values()):
            if table.headings.count(heading) > 1:
                raise InputError(f"several columns are headed {heading!r}; rename all but one")
        folder, rows = path.parent, table.rows
        rows[:] = [numbered for numbered in reversed(rows) if not _is_remark(numbered[1], table, folder)]
        day_first = day_comes_first([table.cell(row, "time") for _, row in rows])
        # Each row is let go as its entry is made, so that a long manifest is not held twice.
        places = {heading: place for place, heading in enumerate(table.headings) if heading} | table.fields
        entries = [_entry(*rows.pop(), table, places, folder, day_first) for _ in range(len(rows))]
        if not entries:
            raise InputError("the manifest lists no recordings")
        if len({entry.time.tzinfo is None for entry in entries if entry.time}) > 1:
            raise InputError("some times have a time zone and others none; write them all one way")
    return entries


def is_manifest(path: Path) -> bool:
    """Tell a manifest from a recording. An unreadable file counts as a recording, and fails as one."""
    if path.suffix.lower() in _NEVER_MANIFESTS:
        return False
    try:
        with reading(path):
            table = find_table(path, head_only=True)
    except InputError:
        return False
    if table is None:
        return False
    # A recording may name its source, in a title row or all the way down a column.
    cells = [table.cell(row, "file") for _, row in table.rows]
    names = [cell for cell in cells if re.search(r"[^\d\s.,:;eE+-]", cell) or exists(path.parent, cell)]
    repeated = len(names) > 64 and len(set(names[:-1])) == 1
    return (
        not cells or (2 * len(names) >= len(cells) and not repeated) or {"label", "file"} <= set(table.fields)
    )


def collect(
    sources: PathLike | Entry | Iterable[PathLike | Entry],
    *,
    labelled: bool = False,
    rate: float | None = None,
    rpm: float | None = None,
    channel: str | int | None = None,
    bearing: str | None = None,
) -> list[Entry]:
    """List the recordings of files, manifests and folders, in the order given.

    Parameters
    ----------
    sources : path-like or Entry, or an iterable of them
        A folder is searched to any depth, and a manifest in it describes the files that it lists.
    labelled : bool
        Whether every recording must have a label. A folder's subfolders then give labels.
    rate, rpm, channel, bearing : optional
        Values for every recording, which override the manifests' and the files'.
    """
    options: dict[str, Any] = {"rate": rate, "rpm": rpm, "channel": channel, "bearing": bearing}
    options = {name: value for name, value in options.items() if value is not None}
    options |= {name: positive(name, options[name]) for name in ("rate", "rpm") if name in options}
    entries: list[Entry] = []
    for source in [sources] if isinstance(sources, str | os.PathLike | Entry) else sources:
        entries += [source] if isinstance(source, Entry) else _expand(os.fspath(source), labelled)
    if not entries:
        raise InputError("no recordings were given")
    if labelled:
        _require_labels(entries)
    for place, entry in enumerate(entries if options else ()):
        entries[place] = replace(entry, **options)
    return entries


def _expand(source: str, labelled: bool) -> list[Entry]:
    path = Path(source)
    if path.is_dir():
        return _folder_entries(path, labelled)
    if is_manifest(path):
        return read_manifest(path)
    if not path.exists() and re.search(r"[*?]", source):  # Windows shells leave patterns to the program.
        matches = files_matching(source)
        if matches:
            return [entry for match in matches for entry in _expand(match, labelled)]
    return [Entry(source, source)]


def _folder_entries(folder: Path, labelled: bool) -> list[Entry]:
    files = [file for file in files_in(folder) if not is_result(Path(file))]
    manifests = [path for path in map(Path, files) if is_manifest(path)]
    entries = _listed(manifests, labelled)
    covered = {os.path.normpath(path) for path in (*manifests, *(entry.location for entry in entries))}
    entries += [Entry(file, file) for file in files if os.path.normpath(file) not in covered]
    if not entries:
        raise InputError(f"{folder}: the folder holds no recordings")
    if not labelled:
        return entries
    return [
        entry if entry.label else replace(entry, label=_subfolder(entry.path, folder)) for entry in entries
    ]


def _listed(manifests: list[Path], labelled: bool) -> list[Entry]:
    """Return the entries of a folder's manifests, unless they list a file twice over."""
    named = [path for path in manifests if path.stem.lower() == "manifest"]
    listings = {path: read_manifest(path) for path in named or manifests}
    listed = [{os.path.normpath(entry.location) for entry in listing} for listing in listings.values()]
    if sum(map(len, listed)) == len(set().union(*listed)):
        return [entry for listing in listings.values() for entry in listing]
    if labelled:
        raise InputError(f"the folder has several manifests; name one of {', '.join(map(str, listings))}")
    return []


def _subfolder(path: Path, folder: Path) -> str | None:
    parts = path.relative_to(folder).parts if path.is_relative_to(folder) else ()
    return parts[0] if len(parts) > 1 and parts[0] != ".." else None


def _require_labels(entries: list[Entry]) -> None:
    bare = [entry for entry in entries if not entry.label]
    if not bare:
        return
    first = bare[0]
    advice = (
        "give a manifest with the columns 'file' and 'label', or a folder with a subfolder for each label"
    )
    if not first.columns and not first.path.exists():
        raise InputError(f"{first.name}: no such file or folder")
    if not first.columns and len(entries) == 1 and first.path.suffix.lower() in _TABLES:
        with reading(first.path):
            find_table(first.path, head_only=True)  # raises if it is empty, damaged or needs an extra
        raise InputError(f"{first.name}: it has no column headed 'file'; {advice}")
    if first.columns and "label" not in first.columns:
        advice = f"the manifest has no column headed 'label', only {', '.join(first.columns)}"
    elif first.columns:
        advice = "fill in the manifest's column 'label', or remove those rows"
    names = ", ".join(entry.name for entry in bare[:5]) + f" and {len(bare) - 5:,} more" * (len(bare) > 5)
    raise InputError(f"no label for {names}; {advice}")


def _is_remark(row: list[str], table: Table, folder: Path) -> bool:
    """Tell whether a row is a comment, a footer, a row of units or the headings again."""
    name = table.cell(row, "file")
    if exists(folder, name):
        return False
    if re.match(r"#(?!\d+$)", row[0]) or [cell.lower() for cell in row] == table.headings:
        return True
    if not name:
        return not table.cell(row, "label")
    alone = len(table.fields) > 1 and sum(map(bool, row)) == 1
    return (alone or name.lower().rstrip(":") in ("total", "sum")) and not re.search(r"\.\w{1,7}$", name)


def _entry(
    line: int, row: list[str], table: Table, places: dict[str, int], folder: Path, day_first: bool | None
) -> Entry:
    if any(row[len(table.headings) :]):
        raise InputError(
            f"line {line} has more cells than there are headings; quote a value that has a comma"
        )
    swallowed = (re.split(r"[,;\t|]", text) for cell in row for text in cell.split("\n")[1:])
    if "\n" in table.cell(row, "label") or any(exists(folder, table.cell(one, "file")) for one in swallowed):
        raise InputError(f'line {line} has a cell that runs over the next lines; close or remove its " mark')
    values: dict[str, Any] = {}
    for field, place in table.fields.items():
        text = table.cell(row, field)
        try:
            values[field] = _value(field, text, split_heading(table.headings[place])[1], table, day_first)
        except InputError as error:
            raise InputError(f"line {line}, column {table.headings[place]!r}: {error}") from None
    name = values.pop("file")
    return Entry(_locate(folder, name), name, columns=Row(places, tuple(row)), **values)


def _value(field: str, text: str, unit: str, table: Table, day_first: bool | None) -> Any:
    if field == "file" and not text:
        raise InputError("no file is named")
    if field in ("rate", "rpm"):
        return parse_quantity(
            text, HERTZ if field == "rate" else RPM, unit, decimal_point=table.decimal_point
        )
    if field == "time":
        return parse_time(text, day_first)
    if field in ("channel", "bearing"):  # A column of whole numbers with gaps is often saved as 6205.0.
        return None if text.lower() in NOT_GIVEN else re.sub(r"^(\d+)[.,]0+$", r"\1", text)
    return text or None


def _locate(folder: Path, name: str) -> Path:
    """Return the file that a manifest means, even if it was written on Windows or on another machine."""
    if exists(folder, name):
        return folder / name
    path = folder / os.path.expanduser(name.replace("\\", "/"))  # noqa: PTH111 (Path's raises for no such user)
    parts = PureWindowsPath(name).parts
    if not exists(folder, str(path.absolute())) and PureWindowsPath(name).drive:
        tails = ("/".join(parts[start:]) for start in range(1, len(parts)))
        return next((folder / tail for tail in tails if exists(folder, tail)), path)
    return path
