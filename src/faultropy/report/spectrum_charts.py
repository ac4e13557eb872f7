"""Spectra and waterfalls, with cursors where the shaft and the bearing put their lines."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from faultropy._types import Floats
from faultropy.bearings.geometry import Bearing
from faultropy.bearings.result import EnvelopeDiagnosis
from faultropy.report.chart import (
    AMBER,
    FAULT_COLOURS,
    FAULT_FREQUENCIES,
    GREY,
    INK,
    SKY,
    Chart,
    Readout,
    Series,
)
from faultropy.report.spectra import Amplitudes

_HARMONICS = 5  # of the fault named, that are in view at first
_OTHER_HARMONICS = 3.3
_SHAFT_HARMONICS = 10
_MAX_CURSORS = 20
_HEADROOM = 1.08
_MIN_TOP_DB = 25  # so that mere noise is not stretched until it looks like lines
_DB_STEP = 0.1
_RIDGE_LINES = 400
_RIDGE_HEIGHT = 0.35  # of a waterfall's height, for its tallest line
_RIDGE_STEPS = 1500
_HZ = "frequency (Hz)"


@dataclass(frozen=True)
class Cursors:
    """What is known of a machine's lines. `named` is the fault whose harmonics are all marked."""

    rpm: float | None = None
    bearing: Bearing | None = None
    named: str | None = None
    impacts: Sequence[float] = ()
    in_orders: bool = False

    @classmethod
    def of(cls, found: EnvelopeDiagnosis) -> "Cursors":
        """Return the cursors of a diagnosis. A ball fault can show at the cage's rate."""
        named = found.evidence[0].fault if found.fault else None
        impacts = [one.hz for one in found.findings if one.hz and not named]
        return cls(found.rpm, found.bearing, named, impacts, in_orders=bool(found.speed))

    @property
    def expected(self) -> dict[str, float]:
        """Each fault's frequency, by the geometry."""
        return {**self.bearing.frequencies(self.rpm)} if self.bearing and self.rpm else {}  # type: ignore[dict-item]

    @property
    def reach_hz(self) -> float:
        """How far a spectrum must go to show the lines that matter."""
        firsts = [self.expected[self.named]] if self.named in self.expected else self.impacts
        fastest = max(self.expected.values(), default=0)
        if firsts:
            return max((_HARMONICS + 0.5) * max(firsts), 1.1 * fastest)
        return _OTHER_HARMONICS * fastest or math.inf

    def shaft(self, top_hz: float, harmonics: int) -> list[Series]:
        """Return cursors at the shaft's first orders."""
        if not self.rpm:
            return []
        label = f"shaft {self.rpm / 60:.1f} Hz"
        return [
            _harmonics(self.rpm / 60, min(top_hz, (harmonics + 0.5) * self.rpm / 60), GREY, label, "X", 0.6)
        ]

    def faults(self, top_hz: float, others: int) -> list[Series]:
        """Return cursors at all harmonics of what was found, and at the first of the `others`."""
        series = [_harmonics(hz, top_hz, AMBER, f"impacts {hz:.1f} Hz", "", 1.2) for hz in self.impacts]
        for fault, hz in self.expected.items():
            reach, width = (top_hz, 1.2) if fault == self.named else (min(top_hz, (others + 0.5) * hz), 0.7)
            label = f"{fault} {hz:.1f} Hz"
            series.append(_harmonics(hz, reach, FAULT_COLOURS[fault], label, FAULT_FREQUENCIES[fault], width))
        return series


def _harmonics(first: float, top_hz: float, colour: str, label: str, name: str, width: float) -> Series:
    numbers = range(1, 1 + min(int(top_hz // first), _MAX_CURSORS))
    if name == "X":
        tags = [f"{number}X" for number in numbers]
    else:  # "4xBSF" is the second harmonic of "2xBSF"
        factor, _, plain = name.rpartition("\u00d7")
        counts = [number * int(factor or 1) for number in numbers if name]
        tags = [plain if count == 1 else f"{count}\u00d7{plain}" for count in counts]
    return Series("cursors", first * np.array(numbers), [], colour, label, width, tags=tags)


def plain(lines: Amplitudes, cursors: Cursors, before: Amplitudes | None = None) -> Chart:
    """Return the spectrum of all that was recorded."""
    title = {"g": "Acceleration spectrum", "mm/s": "Velocity spectrum, whole band"}.get(lines.unit or "")
    return _amplitudes(title or "Spectrum", lines, before, cursors, [])


def low(lines: Amplitudes, cursors: Cursors, before: Amplitudes | None = None) -> Chart:
    """Return the spectrum of velocity, or else of the low frequencies, with the shaft's harmonics."""
    top = float(lines.hz[-1])
    marks = cursors.shaft(top, _SHAFT_HARMONICS) + cursors.faults(top, 0)
    title = "Velocity spectrum" if lines.unit else "Spectrum, low frequencies"
    return _amplitudes(title, lines, before, cursors, marks)


def envelope(lines: Amplitudes, cursors: Cursors, before: Amplitudes | None = None) -> Chart:
    """Return the envelope's spectrum in the recording's unit, with each fault's cursors."""
    top = float(lines.hz[-1])
    marks = cursors.shaft(top, 3) + cursors.faults(top, 1 if cursors.named else 3)
    return _amplitudes(f"Envelope spectrum{_band(lines)}", lines, before, cursors, marks, cursors.reach_hz)


def _band(lines: Amplitudes) -> str:
    return f", {lines.band[0]:.0f}-{lines.band[1]:.0f} Hz" if lines.band else ""


def _scaled(unit: str | None) -> tuple[float, str]:
    """Return the factor on a peak amplitude, and the name of the result. Velocity is judged by its RMS."""
    return (math.sqrt(0.5), "mm/s RMS") if unit == "mm/s" else (1.0, f"{unit or 'raw units,'} peak")


def _amplitudes(
    title: str,
    lines: Amplitudes,
    before: Amplitudes | None,
    cursors: Cursors,
    marks: list[Series],
    reach: float = math.inf,
) -> Chart:
    (factor, unit), hz = _scaled(lines.unit), lines.hz
    right = min(reach, float(hz[-1])) or 1.0
    drawn = [Series("line", hz, factor * lines.amplitude, INK, width=0.8)]
    if before and before.unit == lines.unit:
        label = "baseline" + _band(before) * (before.band != lines.band)
        healthy = _on_grid(before, lines.step_hz, len(hz))
        drawn.insert(0, Series("line", hz, factor * healthy, SKY, label, 1.2))
    top = _HEADROOM * max(float(one.y[hz <= right].max()) for one in drawn) or 1.0
    chart = Chart(
        title + f", axis {lines.axis}" * bool(lines.axis), _HZ, unit, [*marks, *drawn], (0, right), (0, top)
    )
    return _with_orders(chart, cursors, Readout(lines.step_hz, "Hz", unit, amplitudes=True))


def _with_orders(chart: Chart, cursors: Cursors, readout: Readout) -> Chart:
    shaft = cursors.rpm / 60 if cursors.rpm else None
    return replace(chart, readout=readout, shaft_hz=shaft, in_orders=cursors.in_orders and bool(shaft))


def _on_grid(lines: Amplitudes, step_hz: float, count: int) -> Floats:
    """Return the amplitudes at other steps, with no peak lost between them."""
    hz = step_hz * np.arange(count)
    amplitude = np.interp(hz, lines.hz, lines.amplitude, right=0) * (step_hz < lines.step_hz)
    places = np.rint(lines.hz / step_hz).astype(int)
    np.maximum.at(amplitude, places[places < count], lines.amplitude[places < count])
    return np.asarray(amplitude)


def over_noise(found: EnvelopeDiagnosis) -> Chart:
    """Return the envelope spectrum as it was searched, with marks on the lines that were found."""
    hz, db, cursors = found.spectrum.hz, found.spectrum.db, Cursors.of(found)
    best = found.evidence[0] if found.fault else None
    lines = (best.harmonics, best.sidebands) if best else ((), ())
    # A narrow band's envelope holds nothing above the band's width, and a cursor there would look unmet.
    end = float(hz[db > 0].max(initial=0)) or float(hz[-1])
    right = min(1.02 * end, max([cursors.reach_hz, *(1.05 * line.hz for group in lines for line in group)]))
    shown = hz <= right
    series = cursors.shaft(right, 1) + cursors.faults(right, 1 if best else 3)
    series.append(Series("line", hz[shown], np.maximum(db[shown], 0), INK, width=0.8))
    for name, group in zip(("harmonics", "sidebands"), lines, strict=True):
        places = [line.hz for line in group], [line.db for line in group]
        colour = FAULT_COLOURS[best.fault] if best and name == "harmonics" else GREY
        series.append(Series("dots", *places, colour, name))
    top = math.ceil(max(_MIN_TOP_DB, 1.1 * float(db[shown].max())))
    title = f"Envelope spectrum over its noise, {found.spectrum.view}"
    chart = Chart(title, _HZ, "dB over the noise", series, (0, right), (0, top))
    return _with_orders(chart, cursors, Readout(found.spectrum.step_hz, "Hz", "dB", round(top / _DB_STEP)))


def waterfall(
    title: str, rows: Sequence[tuple[str, str, Amplitudes]], cursors: Cursors, *, marked: bool
) -> Chart:
    """Return spectra of one unit, each with a name and a colour, to one scale. The first is in front."""
    last = rows[-1][2]
    factor, unit = _scaled(last.unit)
    right = min(cursors.reach_hz if marked else math.inf, float(last.hz[-1]))
    step = last.step_hz * math.ceil(right / last.step_hz / _RIDGE_LINES)
    hz = step * np.arange(int(right / step) + 1)
    heights = [factor * _on_grid(lines, step, len(hz)) for *_, lines in rows]
    tallest = float(np.max(heights)) or 1.0
    gap = tallest * (1 / _RIDGE_HEIGHT - 1) / len(rows)
    series = cursors.faults(right, 0) if marked else []
    ridges = [
        Series("ridge", hz, np.r_[0, height[1:-1], 0], colour, name, 0.7, base=place * gap)
        for place, ((name, colour, _), height) in enumerate(zip(rows, heights, strict=True))
    ]
    limits = -gap / 4, max(float(one.y.max()) for one in ridges) + gap / 4
    footnote = f"All to one scale: the tallest line is {tallest:.3g} {unit}."
    footnote += " Their bands differ." * (len({lines.band for *_, lines in rows}) > 1)
    chart = Chart(title, _HZ, "", [*series, *ridges[::-1]], (0, right), limits, footnote=footnote)
    return _with_orders(chart, cursors, Readout(step, "Hz", unit, _RIDGE_STEPS))
