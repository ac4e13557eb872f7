"""Records that hold runs of samples: a channel each, snapshots, or parts of one stream."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import chain, groupby
from typing import Any

import numpy as np

from faultropy._types import Floats, Integers
from faultropy.errors import InputError
from faultropy.io import on_disk
from faultropy.io.axis_names import names_an_axis
from faultropy.io.channels import Channel, Request
from faultropy.io.documents.columns import MAX_AXES, Columns
from faultropy.io.documents.lists import ARRAYS, Array, BlockList, kinds_in
from faultropy.io.limits import require_channels
from faultropy.io.long_tables import names_a_sensor
from faultropy.io.on_disk import Spool, computed, floats, row_numbers, spans
from faultropy.io.quantities import last_part
from faultropy.io.sampling import WAY_OUT
from faultropy.io.timing import USUAL_UNITS, unwrap_midnight

MIN_SNAPSHOT = 256  # samples. A shorter run is of no use on its own.
_SETTING = re.compile(r"(?:.*_)?(?:units?|scale(?:.?factor)?|sensitivity|gain)", re.IGNORECASE)
_JITTER = 0.1


def by_sensor(records: BlockList, runs: Collection[str]) -> Iterator[tuple[str, BlockList]]:
    """Yield each sensor's packets, with what tells it from the others."""
    keys = [key for key in records[0] if names_a_sensor(last_part(key)) and key not in runs and key != "id"]

    def labels(record: dict[str, Any]) -> tuple[str, ...]:
        return tuple(one if isinstance(one := record.get(key), str) else f"{key} {one}" for key in keys)

    sensors = _dealt(records, labels) if keys else {(): records}
    varied = [at for at in range(len(keys)) if len({sensor[at] for sensor in sensors}) > 1]
    for sensor, packets in sensors.items():
        for place, stream in enumerate(streams := _streams(packets, runs)):
            yield " ".join([sensor[at] for at in varied] + [f"stream {place}"] * (len(streams) > 1)), stream


def _streams(packets: BlockList, runs: Collection[str]) -> list[BlockList]:
    """Part the packets that have no run in common, as each kind has its own rate, unit and stamps."""
    signals, first = [key for key in runs if not names_an_axis(last_part(key))], packets[0]
    if all(len(_run(first.get(key))) > MAX_AXES for key in signals):
        return [packets]
    kinds: dict[str, int] = {}  # of each run of samples

    def kind(packet: dict[str, Any]) -> int:
        held = {key: len(run) for key in signals if (run := _run(packet.get(key)))}
        long = [key for key in held if held[key] > MAX_AXES]  # A shorter one may be a list of tags.
        own = next((kinds[key] for key in held if key in kinds), len(kinds) if long else 0)
        kinds.update(dict.fromkeys(long, own))
        return own

    return list(_dealt(packets, kind).values())


def _dealt(records: BlockList, label: Callable[[dict[str, Any]], Any]) -> dict[Any, BlockList]:
    groups: dict[Any, BlockList] = defaultdict(partial(BlockList, records.file))
    for block in records.lists():
        dealt = defaultdict(list)
        for record in block:
            dealt[label(record)].append(record)
        for own, members in dealt.items():
            groups[own].extend(members)
        require_channels(len(groups))
    return groups


def join_packets(
    packets: BlockList,
    runs: Collection[str],
    request: Request,
    rate_in: Callable[[dict[str, Any]], float | None],
) -> dict[str, Any] | None:
    """Return packets as one record if their stamps show that they follow on, and None for snapshots."""

    def has_samples(packet: dict[str, Any]) -> bool:
        return any(map(_run, map(packet.get, runs)))

    first = packets[0] | next(filter(has_samples, packets), {})
    fields, axes = {key: value for key, value in first.items() if key not in runs}, _axes(first, runs)
    settings = [key for key in fields if _SETTING.fullmatch(last_part(key))]
    stamps = {key: BlockList(packets.file) for key in fields if names_an_axis(last_part(key))}
    joined, spool, changed = {key: BlockList(packets.file) for key in runs}, Spool(), ""
    for block in packets.lists():
        for key in settings:
            if not changed and any(one.get(key, fields[key]) != fields[key] for one in block):
                changed = key
        block = list(filter(has_samples, block))
        for key, cells in stamps.items():
            cells.extend([packet.get(key) for packet in block])
        for key, run in joined.items():
            parts = [_run(packet.get(key)) or _missing(key, packet, axes) for packet in block]
            spool.add(key, np.fromiter(map(len, parts), np.intp))
            for are_short, group in groupby(parts, lambda part: isinstance(part, list)):
                for part in [list(chain.from_iterable(group))] if are_short else group:
                    run.extend(part)
    if not (joined := {key: run for key, run in joined.items() if run}):
        return None
    by_length = {len(joined[key]): key for key in sorted(joined, key=lambda key: -len(joined[key]))}
    counts = [spool.column(key) for key in by_length.values()]  # of each packet's samples, the most first
    lengths = counts[0]
    shortest, longest = lengths.min(), lengths.max()
    inner = any(names_an_axis(last_part(key)) for key in joined)
    inner |= any(names_an_axis(key) for run in joined.values() if isinstance(run[0], dict) for key in run[0])
    if changed and longest < MIN_SNAPSHOT:
        raise InputError(f"{changed!r} changes from one record to another; save each setting apart")
    if changed:
        return None
    if request.ignores_time or len(lengths) == 1 or (inner and shortest < MIN_SNAPSHOT):
        return fields | joined
    rate = rate_in(fields)
    if rate and (numbers := _first_fit(stamps, counts, rate)) is not None:
        if inner:
            return fields | joined
        stated = [rate_in({name: value}) or rate for name, value in fields.items()]
        counter = {"sample number": Channel("", numbers)}
        return fields | joined | _off_the_clock(joined, numbers, rate, stated) | counter
    if longest < MIN_SNAPSHOT:
        raise InputError(
            f"its records hold {longest} samples each, and no time stamps at a stated rate show "
            f"that they follow on; give --rate or, {WAY_OUT}"
        )
    return None


def _off_the_clock(
    joined: dict[str, BlockList], numbers: Floats, rate: float, stated: list[float]
) -> dict[str, Channel]:
    """Set aside the runs that the samples' `numbers` do not count, unless another `stated` rate is theirs."""
    others = [one for one in stated if one != rate and numbers[-1] < len(numbers)]  # if no packet is lost
    return {
        key: Channel(key).exclude(f"not at {rate:g} Hz, by the packets' stamps; give its --rate")
        for key, run in joined.items()
        if len(run) != len(numbers) and not np.isclose(rate * len(run) / len(numbers), others, 0.01).any()
    }


def _run(cell: Any) -> Array:
    return cell if isinstance(cell, ARRAYS) else [] if cell is None else [cell]


def _axes(packet: dict[str, Any], runs: Collection[str]) -> list[str]:
    """Return the runs of single values that are as long as a packet's longest."""
    held = {key: run for key in runs if (run := _run(packet.get(key)))}
    longest = max(map(len, held.values()), default=0)
    return [key for key, run in held.items() if len(run) == longest and not kinds_in(run) & {list, dict}]


def _missing(key: str, packet: dict[str, Any], axes: list[str]) -> list[None]:
    """Return the places of an axis that a packet lacks. Closing them up would move every later sample."""
    return [None] * max(len(_run(packet.get(axis))) for axis in axes) if key in axes else []


def _first_fit(stamps: dict[str, BlockList], counts: list[Integers], rate: float) -> Floats | None:
    """Return the samples' numbers by the first stamps that fit one of the `counts`."""
    for key, cells in stamps.items():
        if (channel := Columns().of_cells(key, cells)).role:
            continue
        for lengths in counts:
            if (numbers := _sample_numbers(channel, lengths, rate)) is not None:
                return numbers
    return None


def _sample_numbers(stamps: Channel, lengths: Integers, rate: float) -> Floats | None:
    """Return each sample's number, with gaps for lost packets, if the stamps fit the packets' lengths."""
    times, places = floats(stamps.samples), row_numbers(lengths, len(lengths) - 1)
    steps, usual = np.diff(unwrap_midnight(times) if stamps.unit else times), np.ceil(np.median(lengths))
    for unit in USUAL_UNITS if usual and np.isfinite(steps).all() else ():
        # A packet may be stamped at its first sample or at its last.
        surpluses = (steps * (unit * rate) - lengths[places + shift] for shift in (0, 1))
        surplus = min(surpluses, key=lambda samples: abs(samples).mean()) / usual
        if surplus.min() > -0.5 and abs(np.median(surplus)) < _JITTER:
            return _numbered(lengths, np.rint(surplus) * usual)
    return None


def _numbered(lengths: Integers, lost: Floats) -> Floats:
    """Count the samples of packets, and those that are `lost` after each."""
    starts, losses, count = [], [np.zeros(1)], 0
    for span in spans(lost):
        ends, own = count + np.cumsum(lengths[span]), lost[span]
        starts.append(ends[own > 0])
        losses.append(own[own > 0])
        count = ends[-1]
    resumed, before = np.concatenate(starts), np.cumsum(np.concatenate(losses))

    def fetch(start: int, size: int) -> Floats:
        rows = np.arange(start, start + size)
        return rows + before[resumed.searchsorted(rows, "right")]

    count = int(lengths.sum())
    return computed(fetch, count) if count > on_disk.HELD_SAMPLES else fetch(0, count)
