"""The spectra of a diagnosed recording. A diagnosis needs none of them, so they are measured for the page."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from faultropy._types import Floats
from faultropy.batch.loading import stored_axes
from faultropy.diagnosis.verdicts import Diagnosis
from faultropy.errors import InputError
from faultropy.io.recording import Stream
from faultropy.signal.checks import fingerprint
from faultropy.signal.envelope_spectrum import band_envelope
from faultropy.signal.fourier import fast_length_from, fast_length_within
from faultropy.signal.levels import TOP_HZ, lowest_hz
from faultropy.signal.orders import EXACT_TAPS, Rotation
from faultropy.signal.spectra import highest_of_each
from faultropy.signal.units import ACCELERATIONS, IN_SI, VELOCITIES

_MAX_PIECES = 8  # that are averaged, spread over a long recording
_MAX_SAMPLES = 1 << 20  # of a piece
_MIN_SAMPLES = 64
_SPEED_POINTS = 4096  # of a piece
_PADDING = 4  # so that a line between two bins reads under 1% low
_LOW_ORDERS = 10, 100  # the least and the most that the spectrum of low frequencies shows
_ENVELOPE_ORDERS = 40  # without a bearing
_HARMONICS = 8  # of a bearing's fastest fault
_LOWEST_SHARE = 1 / 8  # of a band's top, for its bottom
_SHOWN_TURNS = 8
_SHOWN_SECONDS = 0.25  # without a speed
_SLOWEST_SHARE = 0.25  # of the mean speed, under which a piece would be stretched without bound


@dataclass(frozen=True)
class Amplitudes:
    """Peak amplitudes at even steps from 0 Hz. `band` is that of an envelope."""

    step_hz: float
    amplitude: Floats
    unit: str | None
    band: tuple[float, float] | None = None
    axis: str = ""

    @property
    def hz(self) -> Floats:
        """The frequency of each line."""
        return self.step_hz * np.arange(len(self.amplitude), dtype=np.float64)

    def thinned(self, most: int, top_hz: float = math.inf) -> "Amplitudes":
        """Return at most so many lines up to a frequency, each the highest of those around it."""
        amplitude = self.amplitude[self.hz <= top_hz]
        size = math.ceil(len(amplitude) / most)
        return replace(self, step_hz=size * self.step_hz, amplitude=highest_of_each(amplitude, size))


@dataclass(frozen=True)
class Measured:
    """What the page draws of a recording's samples.

    `low` is of velocity where the unit is known. If `tracked`, the spectra are of samples at equal angles
    of the shaft, and their frequencies are those at `rpm`. `samples` are a few turns, from `start` s on.
    """

    plain: Amplitudes
    low: Amplitudes
    envelope: Amplitudes | None
    rpm: float | None
    tracked: bool
    samples: Floats
    start: float
    method: str


def samples_of(result: Diagnosis, held: Mapping[str, Stream]) -> Stream:
    """Return the samples that were diagnosed: those `held` under their digest, or those in their file."""
    if result.digest in held:
        return held[result.digest]
    if result.entry is None:
        raise InputError("its samples were in memory; give them to write_report as recordings")
    entry = result.entry
    # A model may have chosen the channel, or the order of the axes.
    names = tuple((result.channel or "").split(","))
    for wanted in (None, names if len(names) > 1 else names[0]):
        try:
            stream = entry.open_stream(wanted)
        except InputError:
            continue
        if digest(stream) == result.digest:
            return stream
    raise InputError("the file has changed or gone since it was diagnosed")


def digest(stream: Stream) -> str:
    """Return what `Diagnosis.digest` is for these samples."""
    return fingerprint(*stored_axes(stream))


def measure(result: Diagnosis, stream: Stream, lines: int) -> Measured:
    """Return spectra of at most so many lines, from a few pieces of the span that decided."""
    rate, found = result.rate, result.envelope
    if not rate or stream.length < _MIN_SAMPLES:
        raise InputError("it is too short")
    rpm = found.rpm if found else stream.rpm
    speed = found.speed if found else None
    begin, end = (round(rate * seconds) for seconds in found.span) if found else (0, stream.length)
    low_top = float(np.clip(TOP_HZ, *np.multiply(_LOW_ORDERS, rpm / 60))) if rpm else TOP_HZ
    low_top = min(low_top, rate / 2)
    # Two lines to a step of resolution keep a peak's shape, by which the cursor finds its centre.
    size = fast_length_within(min(end - begin, _MAX_SAMPLES, int(lines / 2 / low_top * rate)))
    count = min(_MAX_PIECES, round(2 * (end - begin) / size - 1))
    starts = np.linspace(begin, end - size, count).astype(int).tolist()
    axis = stream.axes.index(found.axis) if found and found.axis in stream.axes else 0
    band = _band(*found.spectrum.band, rate) if found else None
    unit = stream.unit and ("g" if stream.unit in ACCELERATIONS else "mm/s")
    gain = IN_SI[stream.unit] / IN_SI[unit] if stream.unit and unit else 1.0

    plains, envelopes, loudest = [], [], (-1.0, 0, np.empty(0))
    for start in starts:
        rows = gain * stream.read(start, start + size)
        rows -= rows.mean(axis=1, keepdims=True)
        times = np.linspace(start, start + size, _SPEED_POINTS) / rate
        own = np.interp(times, speed.seconds, speed.rpm) if speed else None
        if own is not None and own.min() <= _SLOWEST_SHARE * own.mean():
            continue
        seconds = size / rate * (own.mean() / rpm if own is not None and rpm else 1)
        plains.append(_spectrum(rows, seconds, size / rate, own, rate / 2))
        if band and rows[axis].any():
            envelope, _ = band_envelope(rows[axis], rate, band)
            envelopes.append(_spectrum(envelope[None], seconds, size / rate, own, band[1] - band[0])[0])
        loudest = max(loudest, (float(np.abs(rows[axis]).max()), start, rows[axis]), key=lambda one: one[0])
    if not plains:
        raise InputError("the shaft stops in every part of it")

    step, names = rate / size / _PADDING, stream.axes if len(stream.axes) > 1 else [""]
    axes = [Amplitudes(step, row, unit, axis=name) for row, name in zip(_average(plains), names, strict=True)]
    lows = [_velocity(one, rpm).thinned(lines, low_top) for one in axes]
    demodulated = None
    if found and envelopes:
        orders = _HARMONICS * max(found.bearing.orders.values()) if found.bearing else _ENVELOPE_ORDERS
        demodulated = Amplitudes(step, _average(envelopes), unit, band, names[axis])
        demodulated = demodulated.thinned(lines, orders * found.rpm / 60)
    _, start, row = loudest
    shown = min(size, max(_MIN_SAMPLES, round(rate * (_SHOWN_TURNS * 60 / rpm if rpm else _SHOWN_SECONDS))))
    first = int(np.clip(np.abs(row).argmax() - shown // 2, 0, size - shown))
    method = f"of seconds {begin / rate:.4g} to {(starts[-1] + size) / rate:.4g}, with a Hann window at "
    method += f"{rate / size:.2g} Hz resolution"
    method += f", as the RMS average of {len(plains)} pieces" * (count > 1)
    return Measured(
        plain=axes[axis].thinned(lines),
        low=max(lows, key=lambda one: float(np.square(one.amplitude).sum())),
        envelope=demodulated,
        rpm=rpm,
        tracked=bool(speed),
        samples=row[first : first + shown],
        start=(start + first) / rate,
        method=method,
    )


def _band(low: float, high: float, rate: float) -> tuple[float, float]:
    """Return the diagnosis's band, less the bottom of one from 0 Hz, where the shaft's tones would beat."""
    return max(low, high * _LOWEST_SHARE), min(high, rate / 2)


def _spectrum(rows: Floats, seconds: float, nominal: float, speeds: Floats | None, top_hz: float) -> Floats:
    """Return the amplitudes of rows that span `seconds` at the reference speed, at the steps of `nominal`."""
    scale = float(np.abs(rows).max()) or 1.0  # any unit must fit single precision
    rows = rows / scale
    if speeds is not None:
        rotation = Rotation.of(speeds)
        count = fast_length_from(math.ceil(rows.shape[1] / rotation.speeds.min()))
        rows = rotation.resample(rows.astype(np.float32), count, EXACT_TAPS).astype(np.float64)
    length = rows.shape[1]
    window = 1 - np.cos(2 * np.pi / length * np.arange(length))
    rows = (rows - (rows @ window / length)[:, None]) * window
    amplitudes = 2 * scale / length * np.abs(np.fft.rfft(rows, _PADDING * length))
    wanted = np.arange(round(top_hz * nominal * _PADDING) + 1) * seconds / nominal
    return np.array([np.interp(wanted, np.arange(len(row)), row, right=0) for row in amplitudes])


def _average(spectra: list[Floats]) -> Floats:
    return np.asarray(np.hypot.reduce(spectra, axis=0) / math.sqrt(len(spectra)))


def _velocity(plain: Amplitudes, rpm: float | None) -> Amplitudes:
    """Return the spectrum in mm/s, if its unit is known. Integration would inflate the lowest lines."""
    if plain.unit is None or plain.unit in VELOCITIES:
        return plain
    lowest = max(min(lowest_hz(rpm), 0.4 * (rpm or math.inf) / 60), 2 * _PADDING * plain.step_hz)
    radians = 2 * np.pi * np.where(plain.hz >= lowest, plain.hz, np.inf)
    return replace(
        plain, amplitude=plain.amplitude * IN_SI[plain.unit] / IN_SI["mm/s"] / radians, unit="mm/s"
    )
