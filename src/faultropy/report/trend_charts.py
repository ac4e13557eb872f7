"""The charts of a measuring point over time."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from faultropy._types import Floats
from faultropy.monitoring.result import CompactSpectrum, Reading, Trend
from faultropy.report import spectrum_charts
from faultropy.report.chart import (
    AMBER,
    BLUE,
    FAULT_COLOURS,
    FAULT_FREQUENCIES,
    GREEN,
    GREY,
    INK,
    PALE,
    PINK,
    RED,
    SKY,
    Chart,
    Readout,
    Series,
)
from faultropy.report.spectra import Amplitudes
from faultropy.report.spectrum_charts import Cursors
from faultropy.report.wording import short_names

_STATE_COLOURS = {"baseline": GREY, "normal": BLUE, "changed": PINK, "high": RED}
_DAY = 86_400
_MAX_RIDGES, _LATEST_RIDGES = 20, 4
_MAX_DAYS_WITHOUT_YEAR = 180
_SAME_SPEED = 0.02  # past this spread, a waterfall is drawn in orders
_WIDE_RANGE = 20  # of a level's highest over its lowest, for a logarithmic axis
_Y_STEPS, _MAX_POINTS = 2000, 1000


class TrendCharts:
    """The charts of one trend. Times are days since `epoch`, by the clock of the recordings."""

    def __init__(self, trend: Trend, epoch: str = "1970") -> None:
        self.trend, self.readings = trend, trend.readings
        self.dates = bool(self.readings) and all(one.time for one in self.readings)
        self.states = np.array([one.state for one in self.readings], dtype=str)
        if self.dates:
            zero = np.datetime64(epoch, "s").item()
            seconds = [
                (one.time.replace(tzinfo=None) - zero).total_seconds() for one in self.readings if one.time
            ]
            self.x: Floats = np.rint(seconds) / _DAY
        else:
            self.x = np.arange(1.0, len(self.readings) + 1)

    def when(self, reading: Reading) -> str:
        """Return a reading's time, or else its file's short name."""
        return reading.when if reading.time else self._short_names[reading.file]

    @cached_property
    def _short_names(self) -> dict[str, str]:
        return short_names(one.file for one in self.readings)

    def severity(self) -> Chart:
        """Return the strongest sign of damage in each recording, with the limits."""
        series = [*self._by_state(self._values("severity")), *_limits(1, self.trend.limits.danger)]
        for state, colour in (("stopped", PALE), ("unusable", AMBER)):
            idle = self.x[self.states == state]
            series.append(Series("dots", idle, np.zeros(len(idle)), colour, state))
        return self._chart("Severity", "", series, tagged=True)

    def level(self) -> Chart:
        """Return the level over the baseline's, with the limits."""
        limits = _limits(self.trend.limits.alarm_db, self.trend.limits.danger_db)
        return self._chart(
            "Level over the baseline", "dB", [self._line(self._values("level_db"), INK, ""), *limits]
        )

    def physical(self) -> list[Chart]:
        """Return the velocity and the acceleration where their unit is known, and the impulsiveness."""
        limits = self.trend.limits
        groups = [
            (
                "Velocity",
                "mm/s RMS",
                {"velocity_rms": ""},
                _limits(limits.alarm_velocity, limits.danger_velocity),
            ),
            ("Acceleration", "g", {"acceleration_rms": "RMS", "peak": "peak"}, []),
            ("Impulsiveness", "", {"kurtosis": "kurtosis", "crest": "crest factor"}, []),
        ]
        charts = []
        for title, unit, names, levels in groups:
            pairs = zip(names.items(), (INK, SKY), strict=False)
            lines = [self._line(self._values(name), colour, label) for (name, label), colour in pairs]
            if len(values := np.concatenate([one.y for one in lines])):
                wide = bool(values.max() > _WIDE_RANGE * values.min() > 0)
                charts.append(self._chart(title, unit, [*lines[::-1], *levels], log_y=wide))
        return charts

    def fault_lines(self) -> Chart | None:
        """Return the depth of each fault's lines in the envelope, if any was measured."""
        series = []
        for fault, colour in FAULT_COLOURS.items():
            depths = 100 * np.array([one.depths.get(fault) for one in self.readings], np.float64)  # type: ignore[call-overload]
            line = self._line(depths, colour, f"{fault} ({FAULT_FREQUENCIES[fault]})")
            line.width = 1.6 if fault == self.trend.cause else 0.8
            series.append(line)
        if not any(one.y.size for one in series):
            return None
        series.sort(key=lambda one: one.width)
        return self._chart("Fault lines in the envelope", "% modulation", series)

    @cached_property
    def with_spectra(self) -> list[Reading]:
        """The readings of the running machine whose spectra were kept."""
        return [one for one in self.readings if one.spectra and one.state in _STATE_COLOURS]

    @cached_property
    def _healthy(self) -> Reading | None:
        """The baseline's reading that is most like the last one, in axis and then in speed."""
        latest = self.with_spectra[-1]

        def unlike(one: Reading) -> tuple[bool, float]:
            return _axis(one) != _axis(latest), round(abs((one.rpm or 1) / (latest.rpm or 1) - 1), 2)

        healthy = [one for one in self.with_spectra[-2::-1] if one.state == "baseline"]
        return min(healthy, key=unlike, default=None)

    def axes(self, *, brief: bool = False) -> str:
        """Return the axis of the latest spectra, and the baseline's if that is another."""
        axis = _axis(self.with_spectra[-1])
        other = _axis(self._healthy) if self._healthy and not brief else axis
        return f", on {axis}" * bool(axis) + f" (the baseline's on {other})" * (other != axis)

    def spectra(self, *, brief: bool = False) -> list[Chart]:
        """Return the latest spectra over the baseline's; if `brief`, the envelope's alone."""
        if not self.with_spectra:
            return []
        latest = self.with_spectra[-1]
        before = None if brief else self._healthy
        draws = {
            "envelope": spectrum_charts.envelope,
            "velocity": spectrum_charts.low,
            "plain": spectrum_charts.plain,
        }
        return [
            draws[kind](lines, self._cursors(latest), _lines(before, kind) if before else None)
            for kind in list(draws)[: 1 if brief else None]
            if (lines := _lines(latest, kind))
        ]

    def waterfalls(self) -> list[Chart]:
        """Return the envelope's and the plain spectra over time."""
        if len(self.with_spectra) < 2:
            return []
        latest = self.with_spectra[-1]
        speeds = np.array([one.rpm for one in self.with_spectra], np.float64)
        in_orders = bool(np.ptp(speeds) > _SAME_SPEED * speeds[-1])
        cursors = replace(self._cursors(latest), in_orders=in_orders)
        envelopes = self._ridges("envelope", latest.rpm if in_orders else None)
        # Fault lines follow the speed, while resonances stay where they are.
        return [
            spectrum_charts.waterfall("Waterfall of the envelope", envelopes, cursors, marked=True),
            spectrum_charts.waterfall(
                "Waterfall of the spectrum", self._ridges("plain"), Cursors(), marked=False
            ),
        ]

    def _ridges(self, kind: str, rpm: float | None = None) -> list[tuple[str, str, Amplitudes]]:
        """Return the latest spectra and others spread over time, in one unit, stretched to any `rpm`."""
        every = [(one, lines) for one in self.with_spectra if (lines := _lines(one, kind))]
        alike = [(one, lines) for one, lines in every if lines.unit == every[-1][1].unit]
        x = np.array([self._at(one) for one, _ in alike])
        spread = np.abs(x - np.linspace(x[0], x[-1], _MAX_RIDGES - _LATEST_RIDGES)[:, None]).argmin(axis=1)
        latest = np.arange(len(x))[-(_LATEST_RIDGES if len(x) > _MAX_RIDGES else 0) :]
        picked = [alike[at] for at in np.union1d(spread, latest)]
        ridges, mixed = [], len({_axis(one) for one, _ in picked}) > 1
        for name, (one, lines) in zip(self._names([one for one, _ in picked]), picked, strict=True):
            stretch = rpm / one.rpm if rpm and one.rpm else 1
            label = f"{name} {_axis(one)}" if mixed else name
            ridges.append((label, _STATE_COLOURS[one.state], replace(lines, step_hz=stretch * lines.step_hz)))
        return ridges

    def sparkline(self) -> Chart:
        """Return the severity alone, for the fleet's table."""
        line = self._line(self._values("severity"), INK, "")
        top = max(self.trend.limits.danger, float(line.y.max(initial=0)))
        series = [Series("level", [], [1], AMBER), line]
        return Chart("", "", "", series, y_range=(float(line.y.min(initial=0)) - top / 20, 1.05 * top))

    def _names(self, readings: Sequence[Reading]) -> list[str]:
        """Return dates or, where some share a day, times."""
        if not self.dates:
            return [f"no. {self._at(one):.0f}" for one in readings]
        times = [one.time for one in readings if one.time]
        span = times[-1].date() - times[0].date()
        daily = len({time.date() for time in times}) == len(times) or span.days > _MAX_DAYS_WITHOUT_YEAR
        style = "%Y-%m-%d" if daily else "%d %b %H:%M" if span else "%H:%M:%S"
        return [time.strftime(style) for time in times]

    def _cursors(self, reading: Reading) -> Cursors:
        evidence = self.trend.evidence
        named = Cursors.of(evidence).named if evidence else self.trend.cause
        return Cursors(reading.rpm, self.trend.bearing, named if self.trend.status != "cleared" else None)

    def _values(self, name: str) -> Floats:
        return np.array([getattr(one, name) for one in self.readings], np.float64)

    def _line(self, y: Floats, colour: str, label: str) -> Series:
        running = np.isfinite(y) & np.isin(self.states, list(_STATE_COLOURS))
        return Series("line" if running.sum() > 1 else "dots", self.x[running], y[running], colour, label, 1)

    def _by_state(self, y: Floats) -> list[Series]:
        known = np.isfinite(y)
        dots = [
            Series("dots", self.x[own], y[own], colour, state, 0.2)
            for state, colour in _STATE_COLOURS.items()
            if (own := known & (self.states == state)).any()
        ]
        return [self._line(y, PALE, ""), *dots]

    def _at(self, reading: Reading) -> float:
        return float(self.x[self._places[reading.file, reading.time]])

    @cached_property
    def _places(self) -> dict[tuple[str, object], int]:
        return {(one.file, one.time): place for place, one in enumerate(self.readings)}

    def _events(self, tagged: bool) -> list[Series]:
        """Return each episode as a span, and cursors where it was raised and where a user left a mark."""
        episodes = self.trend.episodes
        spans = [(self._at(one.onset), self._at(one.cleared or self.readings[-1])) for one in episodes]
        series = [Series("spans", np.reshape(spans, (-1, 2)).T, [], RED, "alarm episode" * tagged)]
        events: dict[str, tuple[Sequence[Reading | None], str]] = {
            "raised": ([one.raised for one in episodes if tagged], RED),
            "repair": ([one.reading for one in self.trend.marks if one.kind == "repair"], GREEN),
            "accepted": ([one.reading for one in self.trend.marks if one.kind == "accepted"], BLUE),
        }
        for name, (readings, colour) in events.items():
            places = [self._at(one) for one in readings if one]
            series.append(Series("cursors", places, [], colour, width=1, tags=[name] * len(places) * tagged))
        return series

    def _chart(
        self, title: str, unit: str, series: list[Series], *, log_y: bool = False, tagged: bool = False
    ) -> Chart:
        step = 1.0
        if self.dates:
            step = int(np.gcd.reduce(np.rint(_DAY * np.diff(self.x)).astype(np.int64)) or 1) / _DAY
        # The script counts whole steps from the left edge.
        first, last = (float(self.x.min()), float(self.x.max())) if len(self.x) else (1, 1)
        margin = step * max(1, round((last - first) / step / 100))
        return Chart(
            title,
            "" if self.dates else "recording",
            unit,
            [*self._events(tagged), *series],
            (first - margin, last + margin),
            log_y=log_y,
            integer_x=not self.dates,
            dates=self.dates,
            readout=Readout(step, "", unit, _Y_STEPS, _MAX_POINTS),
        )


def _limits(alarm: float | None, danger: float | None) -> list[Series]:
    limits = (alarm, AMBER, "alarm limit"), (danger, RED, "danger limit")
    return [
        Series("level", [], [value], colour, name, 1) for value, colour, name in limits if value is not None
    ]


def _axis(reading: Reading) -> str:
    return reading.spectra.plain.axis if reading.spectra else ""


def _lines(reading: Reading, kind: str) -> Amplitudes | None:
    kept: CompactSpectrum | None = getattr(reading.spectra, kind)
    return Amplitudes(kept.step_hz, kept.amplitude, kept.unit, kept.band) if kept else None
