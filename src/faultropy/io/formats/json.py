"""JSON and JSON Lines: arrays, records of one sample each, or packets of several."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from faultropy.errors import InputError
from faultropy.io.channels import Channel, Request
from faultropy.io.documents.columns import MAX_AXES, Columns, flatten, runs_in
from faultropy.io.documents.lists import ARRAYS, Array, BlockList, as_blocks, kinds_in
from faultropy.io.documents.packets import MIN_SNAPSHOT, by_sensor, join_packets
from faultropy.io.documents.parser import Indexed, NotJson, is_indexed, parse
from faultropy.io.formats import text
from faultropy.io.limits import require_channels
from faultropy.io.on_disk import floats
from faultropy.io.quantities import interpret, last_part
from faultropy.io.variables import Variables, join

_SUFFIXES = (".json", ".jsonl", ".ndjson")
_COLUMN_LISTS = ("columns", "sensors", "channels", "names", "fields", "axes", "headers", "header")
_SCALARS = (str, int, float, type(None))


def load(path: Path, request: Request) -> list[Channel]:
    """Return the chosen signals. A rate, speed or unit may be a field."""
    try:
        values, notes = parse(text.as_utf8(path))
    except NotJson as error:
        if path.suffix.lower() not in _SUFFIXES and error.line == 2:  # a table under a title in JSON
            return text.load(path, request)
        raise
    walk = _Walk(request)
    walk.visit("", values[0] if len(values) == 1 else values)
    chosen = walk.variables.signals()
    for channel in chosen:
        channel.notes += notes
    return chosen


class _Walk:
    """Gathers a document's arrays under the names of their fields."""

    def __init__(self, request: Request) -> None:
        self.request, self.variables, self.columns = request, Variables(request), Columns()
        self.rate = request.rate  # the last that was stated, by which packets are judged

    def visit(self, name: str, value: Any) -> None:
        if isinstance(value, _SCALARS):
            self.variables.add_scalar(name, value)
            self.rate = self._rate_in({name: value})
        elif isinstance(value, dict):
            self._visit_fields(name, value)
        elif isinstance(value, Indexed):
            self._visit_indexed(name, *value)
        elif isinstance(value, Channel):
            self.variables.add_channel(replace(value, name=name), column=False)
        elif dict in (kinds := kinds_in(value)):
            self._visit_records(name, as_blocks(value))
        elif kinds == {list}:
            self._visit_rows(name, as_blocks(value), [])
        elif kinds:
            self.variables.add_channel(self.columns.of_cells(name or "0", value), column=False)

    def _rate_in(self, fields: dict[str, Any]) -> float | None:
        """Return the user's rate, or else that of these fields, or else the last one that was stated."""
        stated = (interpret(last_part(key), one) for key, one in fields.items() if type(one) in (int, float))
        return self.request.rate or next((one[1] for one in stated if one and "rate" in one[0]), self.rate)

    def _visit_fields(self, name: str, fields: dict[str, Any]) -> None:
        if is_indexed(fields):
            self._visit_indexed(name, list(fields), list(fields.values()))
            return
        headings: Array = next(
            (fields[key] for key in _COLUMN_LISTS if isinstance(fields.get(key), ARRAYS)), []
        )
        _refuse_interleaved(fields)
        for key, value in sorted(fields.items(), key=lambda item: not isinstance(item[1], _SCALARS)):
            if headings and isinstance(value, ARRAYS) and kinds_in(value) == {list}:
                self._visit_rows(join(name, key), as_blocks(value), headings)
            else:
                self.visit(join(name, key), value)

    def _visit_indexed(self, name: str, keys: Array, values: Array) -> None:
        if (index := self.columns.of_cells(name, keys)).role:
            raise InputError(f"{name or 'its object'} has both numbered rows and named fields; part them")
        if np.any(np.diff(numbers := floats(index.samples)) != 1):
            self.visit(join(name, "time" if index.unit or numbers[0] > 1e9 else "index"), index)
            name = join(name, "value")
        self.visit(name, values)

    def _visit_rows(self, name: str, rows: BlockList, headings: Array) -> None:
        """Visit a matrix, whose longer side is time."""
        if len(rows) > 1 and kinds_in(rows[0]) <= {str} and rows[1] and not isinstance(rows[1][-1], str):
            headings = rows.pop(0)
        widths = set[int]()
        for block in rows.blocks():
            widths.update(block.shape[1:] if isinstance(block, np.ndarray) else map(len, block))
        if len(rows) >= max(widths) or (len(rows) > MAX_AXES and {len(headings)} == widths):
            if len(widths) > 1:
                raise InputError(f"the rows of {name or 'its array'} differ in length")
            channels = self.columns.of_rows(rows)
        else:
            require_channels(len(rows))
            channels = [self.columns.of_cells("", row) if row else Channel("") for row in rows]
        headings = list(headings) if len(headings) == len(channels) else [None] * len(channels)
        for place, (channel, heading) in enumerate(zip(channels, headings, strict=True)):
            fields = heading if isinstance(heading, dict) else {"name": heading}
            own = f"{name}[{place}]" if name else str(place)
            channel.name = join(name, str(fields["name"])) if fields.get("name") else own
            if not channel.unit and (unit := fields.get("units") or fields.get("unit")):
                channel.unit, channel.origins["unit"] = str(unit), "the list of columns"
            self.variables.add_channel(channel)

    def _visit_records(self, name: str, items: BlockList) -> None:
        if items.kinds != {dict}:  # settings, then a line a sample
            settings = flatten([next(item for item in items if isinstance(item, dict))])[0]
            rows = ([item for item in block if not isinstance(item, dict)] for block in items.lists())
            self._visit_fields(name, {**settings, "data": BlockList(items.file, rows)})
            return
        runs = runs_in(items)
        # A first or last record with other fields than the rest holds settings.
        for end in (0, -1):
            if (count := len(items)) <= 2:
                break
            # Any one record may be a logger's remark or lack a value, and those of two kinds may take turns.
            places = (count // 4, count // 2, count // 2 + 1, 3 * count // 4)
            own, *usual = flatten([items[end], *(items[min(max(1, at), count - 2)] for at in places)], runs)
            own = {key: value for key, value in own.items() if value is not None}
            if 2 * len(set(own).difference(*usual)) >= len(own) > 0:
                items.pop(end)
                self._visit_fields(name, own)
                runs = runs_in(items) if own.keys() & runs else runs
        first = flatten([items[0]], runs)[0]
        if runs:
            self._visit_packets(name, items.map(partial(flatten, runs=runs)), runs)
        elif len(items) == 1:
            self._visit_fields(name, first)
        else:
            for key, channel in self.columns.of_records(items).items():
                channel.name = join(name, key)
                if isinstance(first.get(key), str) and np.ptp(floats(channel.samples)) == 0:
                    self.variables.add_scalar(channel.name, first[key])
                self.variables.add_channel(channel)

    def _visit_packets(self, name: str, records: BlockList, runs: Collection[str]) -> None:
        for sensor, packets in by_sensor(records, runs):
            scope = join(name, sensor) if sensor else name
            whole = (
                join_packets(packets, runs, self.request, self._rate_in) if len(packets) > 1 else packets[0]
            )
            for place, packet in enumerate([whole] if whole else packets):
                self._visit_fields(scope if whole else f"{scope or 'record'}[{place}]", packet)


def _refuse_interleaved(fields: dict[str, Any]) -> None:
    """Refuse a single array of samples beside a field that declares several channels."""
    runs = [key for key, run in fields.items() if isinstance(run, ARRAYS) and len(run) >= MIN_SNAPSHOT]
    for key, value in (
        fields.items() if len(runs) == 1 and not kinds_in(fields[runs[0]]) & {list, dict} else ()
    ):
        count = len(value) if isinstance(value, ARRAYS) else value if type(value) is int else 0
        if key != runs[0] and re.search("channels|axes|channel.?count", key, re.IGNORECASE) and count > 1:
            raise InputError(f"{runs[0]} is one array for {count} channels; give each an array of its own")
