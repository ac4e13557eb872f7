"""The recordings of a job that writes a table, which must not overwrite them."""

import os
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

from faultropy._types import PathLike
from faultropy.io.atomic import require_writable
from faultropy.io.entry import Entry
from faultropy.io.manifest import collect, is_manifest

Sources: TypeAlias = PathLike | Entry | Iterable[PathLike | Entry]


def collect_for_output(sources: Sources, output: PathLike, **options: Any) -> list[Entry]:
    """`collect`, refusing an `output` that is a source, a recording, or the manifest of a source folder."""
    listed = [sources] if isinstance(sources, str | os.PathLike | Entry) else list(sources)
    named = [source for source in listed if not isinstance(source, Entry)]
    require_writable(output, named)
    entries = collect(listed, **options)
    target = Path(output).resolve()
    in_folder = any(target.is_relative_to(Path(source).resolve()) for source in named if target.exists())
    manifests = [target] if in_folder and _describes(target, entries) else []
    require_writable(output, chain(manifests, (entry.path for entry in entries)))
    return entries


def _describes(table: Path, entries: list[Entry]) -> bool:
    """Tell whether `table` is a manifest that some of `entries` came from."""
    if not any(entry.columns for entry in entries) or not is_manifest(table):
        return False
    return any(entry.columns == row.columns for row in collect(table)[:1] for entry in entries)
