"""Tell the signals among columns of one length from the time, counters, settings and spectra."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from faultropy._types import Floats
from faultropy.errors import InputError
from faultropy.io import timing
from faultropy.io.axis_names import CLOCK, NEUTRAL_NAME, TIME_WORDS, axis_unit, is_counter_name, is_time_name
from faultropy.io.channels import Channel, Request, words
from faultropy.io.on_disk import first_rows, floats
from faultropy.io.quantities import Stated, last_part
from faultropy.io.setting_columns import holds_a_setting, state_setting
from faultropy.io.time_columns import (
    finest,
    is_split_clock,
    joined_clock,
    keeps_time,
    pair_by_name,
    pair_by_place,
    runs_apart,
)

HEAD_ROWS = 256  # A column's role is judged on its first rows.
TACHO = "the tachometer"  # The role of a column that the user names as such.

_LABEL_NAMES = {"label", "labels", "class", "target", "fault", "id"}
_SPECTRUM_WORDS = {"psd", "fft", "spec", "spectrum", "spectra", "frf", "coh", "coherence", "correlation"}
_FREQUENCY_WORDS = {"f", "freq", "freqs", "frequency", "frequencies", "frequenz"}
_FREQUENCY_WORDS |= {"hz", "khz", "cpm", "order", "orders"}


@dataclass
class Roles:
    """The columns that say something about the signals beside them."""

    request: Request
    time_unit: str = ""  # as stated for the whole file
    time: list[Channel] = field(default_factory=list)  # one, or the hour, minute, second and microsecond
    own_time: dict[Channel, Channel] = field(default_factory=dict)  # where signals have one each
    rivals: list[Channel] = field(default_factory=list)  # time columns at another pace than `time`
    counter: Channel | None = None
    settings: list[Channel] = field(default_factory=list)
    mixed_rates: bool = False  # Then one time column is not that of every signal.
    ramp: Channel | None = None  # It may be the time under a name that is not understood.
    _timings: dict[Any, timing.Timing] = field(default_factory=dict)
    _remarks: list[str] | None = None

    @property
    def columns(self) -> list[Channel]:
        """The columns that `describe` reads."""
        counter = [self.counter] if self.counter and (not self.time or self._is_coarse()) else []
        return [*(self.time or filter(None, [self.ramp])), *counter, *self.own_time.values(), *self.settings]

    def describe(self, signal: Channel, stated: Stated) -> None:
        """Give a signal its rate, speed and notes, and put its samples on their clock."""
        request = self.request
        self.time, self.settings = ([c for c in own if c.role != TACHO] for own in (self.time, self.settings))
        if self._remarks is None:
            self._remarks = [note for column in self.settings if (note := state_setting(column, stated))]
        signal.notes += tuple(self._remarks)
        stated.apply(signal)
        if request.ignores_time:
            return
        time = [self.own_time[signal]] if signal in self.own_time else self.time
        if request.time_column is not None and not (time and request.names_as_time(time[0])):
            raise InputError(
                f"it has no column {request.time_column!r} beside {signal.name}; see --time-column"
            )
        if self.rivals and not (self.own_time or signal.rate or request.rate):
            raise InputError(
                f"the time columns {time[0].name!r} and {self.rivals[0].name!r} run at different rates; "
                f"name that of {signal.name} with --time-column"
            )
        length = len(signal.samples)
        if signal in self.own_time or self.mixed_rates:  # A shorter signal ends in empty cells.
            filled = np.flatnonzero(~np.isnan(floats(signal.samples)))
            length = int(filled[-1]) + 1 if len(filled) else 0
            signal.samples = first_rows(signal.samples, length)
            signal.speed = None if signal.speed is None else first_rows(signal.speed, length)
        rate = request.rate or signal.rate
        if (key := (*time, length, rate)) not in self._timings:
            self._timings[key] = self._timing(time, length, rate)
        measured = self._timings[key]
        if self.rivals and self.own_time and not measured.doubt and not measured.agrees(signal.rate or 1.0):
            signal.rate = None  # What the file states is another signal's.
        shares_it = self.mixed_rates and signal not in self.own_time
        if not (shares_it and signal.rate) or measured.agrees(signal.rate):
            measured.apply(signal, request.rate)

    def _timing(self, time: list[Channel], length: int, rate: float | None) -> timing.Timing:
        def whole(column: Channel) -> Floats:
            return floats(first_rows(column.samples, length))

        numbered = timing.Timing()
        # A counter shows what a coarse time cannot. Beside a time, it may also start again.
        counter = self.counter if self.counter in self.columns else None
        if counter and not (time and np.any(np.diff(whole(counter)) < 1)):
            numbered = timing.measure(f"the column {counter.name!r}", whole(counter), 1.0, 1.0)
        if not time:
            ramp, doubt = f"the column {self.ramp and self.ramp.name!r}", ""
            if self.ramp:
                doubt = f"{ramp} rises, but may not be the time; see --time-column"
                if not counter and timing.skips(whole(self.ramp)):
                    numbered = timing.measure(ramp, whole(self.ramp), 0.0, rate)
            return numbered._replace(rate=None, doubt=doubt)
        stamps, unit = whole(time[0]), axis_unit(time[0], self.request.time_unit, self.time_unit)
        if len(time) > 1:
            stamps, unit = joined_clock(list(map(whole, time))), 1.0
        elif time[0].unit == CLOCK:
            stamps = timing.unwrap_midnight(stamps)
        source, rows = f"the time column {time[0].name!r}", numbered.sampling.positions
        if rows is None:
            return timing.measure(source, stamps, unit, rate)
        measured = timing.measure(source, stamps[np.rint(rows).astype(np.intp)], unit, rate)
        sampling = measured.sampling._replace(positions=measured.sampling.restore(rows), order=None)
        return measured._replace(sampling=sampling, notes=numbered.notes + measured.notes)

    def _is_coarse(self) -> bool:
        return bool(np.any(np.diff(self.time[0].samples[:HEAD_ROWS]) == 0)) and len(self.time) == 1


def assign_roles(columns: Sequence[Channel], request: Request, time_unit: str = "") -> Roles:
    """Mark the columns that are no signals, and return those that tell of the rate and speed."""
    roles = Roles(request, time_unit)
    heads = {column: np.asarray(column.samples[:HEAD_ROWS], float) for column in columns if not column.role}
    roles.time = [column for column in heads if request.names_as_time(column)][:1]
    if not roles.time and is_split_clock(heads):
        roles.time = list(heads)[:4]
    for column in roles.time:
        column.exclude("the time column" if len(roles.time) == 1 else "a part of the time")
    times, frequency = roles.time[:1], False
    for column, head in heads.items():
        if column.role:
            continue
        name = last_part(column.name)
        parts = words(name)
        ordered = (
            len(heads) > 1 and is_time_name(parts) and (keeps_time(parts, head) or timing.advances(-head))
        )
        if column.unit == CLOCK or ordered:
            times.append(column)
            column.exclude("the time column")
        elif is_time_name(parts) and len(parts) < 3 and parts[0] in TIME_WORDS and timing.advances(head):
            column.exclude("the time column")
        elif len(heads) == 1 and parts == ["sample", "number"] and timing.advances(head):
            column.exclude("the sample number")  # of packets whose samples are no numbers
        elif len(heads) > 1 and holds_a_setting(name, str(column.unit), head):
            roles.settings.append(column)
            column.role = "a rate or a speed"
        elif _is_frequency_axis([*parts, str(column.unit).lower()], head):
            frequency = True
            column.exclude("a frequency axis")
        elif _SPECTRUM_WORDS.intersection(parts) and not np.any(head < 0) and "time" not in parts:
            column.role = "a spectrum"
        elif len(heads) > 1 and " ".join(parts) in _LABEL_NAMES and np.all(head == head.round()):
            column.role = "a label"
        elif turn := _clock_in_turn(head):
            column.exclude(f"a mix: one value in {turn} is a rising clock; save it as {turn} columns")
    rest = {column: head for column, head in heads.items() if not column.role}
    if frequency and not times:
        for column in rest:
            column.role = "a spectrum"
    elif len(rest) > 1:
        _find_unnamed_axes(rest, roles, times)
    if times and not roles.time:
        roles.time = [finest(times, heads)]
        roles.own_time = pair_by_place(times, heads) or pair_by_name(times, heads)
        roles.rivals = [one for one in times if runs_apart(one, roles.time[0], heads)]
    return roles


def _find_unnamed_axes(heads: dict[Channel, Floats], roles: Roles, times: list[Channel]) -> None:
    """Find the counters, and a time column that only its values give away."""
    coarse = None if times else next(iter(heads))  # Only a first column may repeat its stamps.
    ramps = [column for column, head in heads.items() if timing.advances(head, repeats=column is coarse)]
    if len(ramps) == len(heads):  # With nothing else, a ramp is the signal, unless it is named as a counter.
        ramps = [column for column in ramps[:-1] if is_counter_name(column.name)]
    for column in ramps:
        name = " ".join(words(last_part(column.name)))
        unit = axis_unit(column)
        if timing.counts(heads[column]) and not (unit and not times and not is_counter_name(name)):
            roles.counter = roles.counter or column
            column.exclude("the sample number")
        elif (times and np.array_equal(heads[column], times[0].samples[:HEAD_ROWS])) or (
            not times and (unit or NEUTRAL_NAME.fullmatch(name))
        ):
            times.append(column.exclude("the time column"))
        elif not times:
            column.role = "a rising column"
            roles.ramp = roles.ramp or column


def _clock_in_turn(head: Floats) -> int:
    """Return how many values take turns with a clock, as those of a table without its line ends do, or 0."""
    if len(head) < HEAD_ROWS:
        return 0
    rising = (head[12:252] > head[:240]).reshape(-1, 12).all(axis=0)
    if 0 < np.count_nonzero(rising) < rising.size:
        for turn in (2, 3, 4, 6):
            if timing.advances(head[int(rising.argmax()) % turn :: turn]):
                return turn
    return 0


def _is_frequency_axis(parts: list[str], head: Floats) -> bool:
    named = TIME_WORDS.isdisjoint(parts) and not _FREQUENCY_WORDS.isdisjoint(parts)
    numbered = parts[0] == "order" and timing.counts(head)  # the order of the rows
    return named and not numbered and not np.any(head < 0) and timing.advances(head)
