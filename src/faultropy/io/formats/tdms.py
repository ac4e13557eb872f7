"""National Instruments' TDMS."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from logging import LogRecord
from pathlib import Path
from threading import get_ident
from typing import Any

import numpy as np
from nptdms import TdmsFile
from nptdms.log import log_manager

from faultropy.errors import InputError
from faultropy.io import on_disk, stored_bytes
from faultropy.io.channels import Channel, Request
from faultropy.io.limits import require_bytes
from faultropy.io.on_disk import Spool
from faultropy.io.variables import Variables

_INTERLEAVED = 1 << 5  # among a segment's flags


def load(path: Path, request: Request) -> list[Channel]:
    """Return the chosen signals, scaled. If there are several groups, names begin with the group's."""
    variables, notes, spool = Variables(request), {}, Spool()
    with _warnings() as warned, path.open("rb") as raw, TdmsFile.open(raw) as file:
        groups = [group for group in file.groups() if group.channels()]
        count = sum(len(channel) for group in groups for channel in group.channels())
        require_bytes(8 * count)
        cut = file.file_status.incomplete_final_segment
        if cut and (last := file._reader._segments[-1]).final_chunk_lengths_override == {}:
            # npTDMS counts nothing of a cut chunk that holds text, but then fails to pass over it.
            last.num_chunks, last.final_chunk_lengths_override = last.num_chunks - 1, None
        if count > on_disk.HELD_SAMPLES:
            # npTDMS reads a segment's channel whole, and has no public way to read part of it.
            file._reader._segments = [part for whole in file._reader._segments for part in _parts(whole)]
        shared = ["the file is cut short: its last segment is incomplete"] if cut else warned[:]
        scopes = {"": file.properties}
        for group in groups:
            prefix = f"{group.name}/" if len(groups) > 1 else ""
            scopes[prefix] = {**file.properties, **group.properties}
            for channel in group.channels():
                name, properties = prefix + channel.name, dict(channel.properties)
                axis = f"{properties.get('wf_xname')} {properties.get('wf_xunit_string')}"
                if re.search("freq|order|hz", axis, re.IGNORECASE):
                    variables.add_other(name, "a spectrum")
                elif len(channel):
                    warned.clear()
                    if count <= on_disk.HELD_SAMPLES or len(channel) == 1:
                        variables.add(name, channel[:])
                    else:
                        for chunk in channel.data_chunks():
                            spool.add(name, _plain(chunk[:]))
                        variables.add_vector(name, spool.column(name), column=False)
                    notes[name] = [one for one in dict.fromkeys(warned) if not (cut and "Cropping" in one)]
                    if any("scale" in warning for warning in warned):
                        notes[name].append("the scale could not be applied, so these are raw counts")
                        properties = {
                            key: value for key, value in properties.items() if key.startswith("wf_")
                        }
                    scopes[f"{name}/"] = properties
    if cut and not notes:
        raise InputError(shared[0])
    for prefix, properties in scopes.items():
        for key, value in properties.items():
            variables.add_scalar(prefix + key, value)
    chosen = variables.signals()
    for one in chosen:
        one.notes += (*shared, *notes.get(one.name, ()))
    return chosen


def _parts(segment: Any) -> Iterator[Any]:
    """Yield npTDMS's description of a segment as that of several short ones, over the same bytes."""
    channels = [one for one in segment.ordered_objects if one.has_data and one.number_values]
    interleaved = segment.toc_mask & _INTERLEAVED and all(one.data_type.size for one in channels)
    sizes = [one.data_size for one in channels]
    at_once = sum(sizes) * segment.num_chunks if interleaved else max(sizes, default=0)
    if at_once <= stored_bytes.BLOCK_BYTES or any(hasattr(one, "daqmx_metadata") for one in channels):
        yield segment  # The chunks of DAQmx are no longer than its driver's buffer.
        return
    position, cut = segment.data_position, segment.final_chunk_lengths_override

    def counts(one: Any) -> list[int]:
        last = one.number_values if cut is None else cut.get(one.path, 0)
        return [one.number_values] * (segment.num_chunks - 1) + [last]

    runs = [(channels, sum(counts(channels[0])))]
    if not interleaved:
        chunks = zip(*map(counts, channels), strict=True)
        runs = [([one], count) for chunk in chunks for one, count in zip(channels, chunk, strict=True)]
    for group, count in runs if segment.num_chunks else ():
        width = sum(one.data_type.size or 0 for one in group)  # Text has none, and stays whole.
        step = max(1, stored_bytes.BLOCK_BYTES // width if width else count)
        for start in range(0, count, step):
            own = [copy(one) for one in group]
            for one in own if width else ():
                one.number_values = min(step, count - start)
                one.data_size = one.number_values * one.data_type.size
            end = position + sum(one.data_size for one in own)
            part = type(segment)(segment.position, segment.toc_mask, end, position, False)
            part.ordered_objects, part.num_chunks, position = own, 1, end
            part.object_index = {one.path: place for place, one in enumerate(own)}
            yield part


def _plain(values: Any) -> Any:
    """Return a chunk in a type that a file can hold. Text is no signal, whatever it says."""
    return values if np.asarray(values[:1]).dtype.kind in "iufcM" else np.zeros(len(values), bool)


@contextmanager
def _warnings() -> Iterator[list[str]]:
    """Gather what npTDMS would print for this thread."""
    messages, thread = [], get_ident()

    def keep(record: LogRecord) -> bool:
        if get_ident() == thread:
            messages.append(f"npTDMS says: {record.getMessage()}")
        return get_ident() != thread

    log_manager.console_handler.addFilter(keep)
    try:
        yield messages
    finally:
        log_manager.console_handler.removeFilter(keep)
