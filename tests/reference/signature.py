"""The spectral features of one window, in double precision and from their definitions."""

import numpy as np
from scipy import signal, stats


def coefficients(x):
    ramp = round(0.025 * len(x))
    taper = np.ones(len(x))
    for i in range(ramp + 1):
        taper[i] = taper[-1 - i] = np.sin(np.pi / 2 * min((i + 0.5) / (0.025 * len(x)), 1)) ** 2
    return np.fft.rfft((x - x.mean()) * taper)[1:]


def band_spectrum(x, bands):
    power = np.abs(coefficients(x)) ** 2
    means = [power[i * len(power) // bands : (i + 1) * len(power) // bands].mean() for i in range(bands)]
    return np.log(means / np.sum(means))


def frame_powers(x, frame):
    hann = signal.windows.cosine(frame) ** 2
    starts = range(0, len(x) - frame + 1, frame // 4)
    powers = np.array([np.abs(np.fft.rfft((x[i : i + frame] - x.mean()) * hann)[1:]) ** 2 for i in starts])
    return powers + 1e-8 * powers.mean()


def background(x, frame):
    levels = np.log(stats.gmean(frame_powers(x, frame)))
    return levels - levels.mean()


def temporal_entropy(x, frame):
    powers = frame_powers(x, frame)
    return np.log(np.log(len(powers)) - stats.entropy(powers) + 0.01)


def band_envelopes(spectrum, count):
    width = len(spectrum) // count
    return [np.abs(np.fft.ifft(spectrum[i * width : (i + 1) * width])) for i in range(count)]


def envelope(x):
    spectrum = coefficients(x)
    bands = band_envelopes(spectrum, 8)
    coupling = [np.corrcoef(bands[i], bands[j])[0, 1] for i in range(8) for j in range(i + 1, 8)]
    quantiles = [
        np.log(sorted(band)[int(q * len(band))] ** 2 / np.mean(band**2))
        for band in band_envelopes(spectrum, 4)
        for q in (0.1, 0.5, 0.75, 0.9, 0.97, 0.995)
    ]
    (whole,) = band_envelopes(spectrum, 1)
    whole = whole / whole.mean() - 1
    power = np.abs(np.fft.rfft(whole)[1:]) ** 2 / len(whole)
    edges = [i - 1 + round((len(power) - 15) ** (i / 16)) for i in range(1, 16)]
    rhythm = [np.log(part.mean()) for part in np.split(power, edges)]
    decay = [whole[lag:] @ whole[:-lag] / (whole @ whole) for lag in (1, 2, 4, 8, 16, 32)]
    return np.array([*coupling, *quantiles, *rhythm, *decay])
