"""Estimators of how a signal's power is spread over its components."""

import functools
import math
from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
from numpy.fft import irfft, rfft
from numpy.lib.stride_tricks import sliding_window_view

from faultropy._arguments import check_bool, check_choice, check_int, check_positive
from faultropy._core import spectra
from faultropy._types import Complexes, Floats
from faultropy.entropy.batches import CHUNK_SAMPLES
from faultropy.entropy.kernels import MAX_SAMPLES, Counts, Kernel, distribution, embedding, patterns
from faultropy.entropy.registry import estimator
from faultropy.errors import InputError

# Squaring the templates' matrix loses its small singular values. Above this ratio of squares, 11 digits stay.
MIN_EIGENVALUE = 1e-7
DAUBECHIES = {"haar": 1} | {f"db{moments}": moments for moments in range(1, 11)}
MAX_TAPS = 128
MAX_DEPTH = 16


def _one_sided(lines: Complexes, length: int, keeps_mean: bool = False) -> Floats:
    return spectra.powers(lines, length, keeps_mean, np.empty(lines.shape))


def _periodogram(rows: Floats, _delay: int) -> Floats:
    return _one_sided(rfft(spectra.rescale(rows)), rows.shape[1])


def _welch(rows: Floats, _delay: int, segment: int) -> Floats:
    parts = sliding_window_view(spectra.rescale(rows), segment, axis=1)[:, :: segment - segment // 2]
    parts = np.subtract(parts, parts.mean(axis=2, keepdims=True), order="C")
    parts *= 1 - np.cos(2 * np.pi / segment * np.arange(segment))
    return np.asarray(_one_sided(rfft(parts), segment, keeps_mean=True).sum(axis=1))


@estimator
def spectral_entropy(
    *, segment: int | None = None, normalize: bool = False, **shared: Unpack[Counts]
) -> Kernel:
    """Spectral entropy (Inouye et al. 1991): -sum p ln p over the lines' shares of the power.

    The spectrum is the one-sided periodogram of the signal less its mean, with no taper. It has
    N // 2 + 1 lines, and `normalize` divides by the logarithm of that. The sampling rate plays no part.

    Parameters
    ----------
    segment : int, optional
        Take Welch's spectrum instead: the mean over segments of so many samples, which overlap by half,
        each less its mean and under a Hann window.

    References
    ----------
    Inouye et al., "Quantification of EEG irregularity by use of the entropy of the power spectrum",
    Electroencephalogr. Clin. Neurophysiol. 79, 1991.

    Examples
    --------
    >>> time = np.arange(1000) / 1000
    >>> two_tones = np.sin(2 * np.pi * 50 * time) + np.sin(2 * np.pi * 120 * time)
    >>> print(round(spectral_entropy(two_tones, base=2), 4))
    1.0
    """
    if segment is None:
        return distribution(_periodogram, normalize, shared, min_windows=2)
    segment = check_int("segment", segment, 2, MAX_SAMPLES)
    return distribution(functools.partial(_welch, segment=segment), normalize, shared, min_windows=segment)


def _envelope_periodogram(rows: Floats, _delay: int, low: float, high: float, squared: bool) -> Floats:
    length = rows.shape[1]
    lines = rfft(spectra.rescale(rows))
    if low > 0 or high < 1:
        lines[:, : math.ceil(low * length / 2)] = lines[:, math.floor(high * length / 2) + 1 :] = 0
        irfft(lines, length, out=rows)
    spectra.quarter_turn(lines, 1 / length)  # which spares the inverse a pass
    spectra.magnitudes(rows, irfft(lines, length, norm="forward"))
    return _one_sided(rfft(rows * rows if squared else rows, out=lines), length)


@estimator
def envelope_spectrum_entropy(
    *,
    low: float = 0.0,
    high: float = 1.0,
    squared: bool = False,
    normalize: bool = False,
    **shared: Unpack[Counts],
) -> Kernel:
    """The `spectral_entropy` of the envelope |b + i H(b)|. Regular impacts lower it.

    b is the signal less its mean, within a band, and H is the Hilbert transform.

    Parameters
    ----------
    low : float
        The lower edge of the band, as a fraction of half the sampling rate.
    high : float
        Its upper edge.
    squared : bool
        Whether to square the envelope.

    References
    ----------
    Inouye et al., "Quantification of EEG irregularity by use of the entropy of the power spectrum",
    Electroencephalogr. Clin. Neurophysiol. 79, 1991.

    Examples
    --------
    >>> turn = 2 * np.pi * np.arange(1000) / 1000
    >>> modulated = (3 + np.cos(7 * turn) + np.cos(11 * turn)) * np.sin(200 * turn)
    >>> print(round(envelope_spectrum_entropy(modulated, base=2), 4))
    1.0
    """
    if not check_positive("low", low, or_zero=True) < check_positive("high", high) <= 1:
        raise InputError(
            f"the band is in fractions of half the sampling rate: 0 <= low < high <= 1, not {low} and {high}"
        )
    function = functools.partial(
        _envelope_periodogram, low=low, high=high, squared=check_bool("squared", squared)
    )
    return distribution(function, normalize, shared, min_windows=math.ceil(4 / (high - low)))


def _singular_values(rows: Floats, delay: int, m: int) -> Floats:
    spectra.rescale(rows, centres=False)
    step = max(CHUNK_SAMPLES // m**2, 1)
    squares = np.empty((len(rows), m))
    for start in range(0, len(rows), step):
        grams = np.zeros((len(rows[start : start + step]), m, m))
        spectra.gram_matrices(rows[start : start + step], delay, grams)
        squares[start : start + step] = np.linalg.eigvalsh(grams)[:, ::-1]
    values = np.sqrt(abs(squares))
    for row in np.flatnonzero(squares[:, -1] <= MIN_EIGENVALUE * squares[:, 0]):
        templates, triangle = (
            sliding_window_view(rows[row], (m - 1) * delay + 1)[:, ::delay],
            np.zeros((m, m)),
        )
        for start in range(0, len(templates), step := CHUNK_SAMPLES // m):
            triangle = np.asarray(np.linalg.qr(np.vstack([triangle, templates[start : start + step]]), "r"))
        values[row] = np.linalg.svd(triangle, compute_uv=False)
    return values


@estimator
def svd_entropy(m: int = 3, delay: int = 1, *, normalize: bool = False, **shared: Unpack[Counts]) -> Kernel:
    """Singular-spectrum entropy (Roberts et al. 1999): -sum p ln p over the shares of m singular values.

    They are those of the matrix whose rows are the templates. The mean stays in, so an offset matters.

    References
    ----------
    Roberts, Penny and Rezek, "Temporal and spatial complexity measures for electroencephalogram based
    brain-computer interfacing", Med. Biol. Eng. Comput. 37, 1999.

    Examples
    --------
    >>> print(round(svd_entropy([4, 7, 9, 10, 6, 11, 3], base=2), 4))
    1.0889
    """
    m, delay = embedding(m, delay, 2)
    function = functools.partial(_singular_values, m=m)
    return distribution(function, normalize, shared, m=m, delay=delay, lags=m - 1)


def _low_pass(wavelet: str | Sequence[float]) -> Floats:
    """Return the taps of the decomposition's low-pass filter."""
    if isinstance(wavelet, str):
        moments = DAUBECHIES[check_choice("wavelet, unless it is a filter,", wavelet, DAUBECHIES)]
        # Daubechies 1992, section 6.1: of each pair of zeros z and 1 / z, keep the one inside the circle.
        middle = 1 - 2 * np.roots([math.comb(moments - 1 + k, k) for k in range(moments)][::-1]) + 0j
        zeros = middle + np.sqrt(middle**2 - 1)
        taps = np.poly([*[-1] * moments, *np.where(abs(zeros) < 1, zeros, 1 / zeros)]).real[::-1]
        return np.asarray(taps * math.sqrt(2) / taps.sum())
    given = np.asarray(wavelet)
    if given.dtype.kind in "iuf" and given.ndim == 1 and len(given) in range(2, MAX_TAPS + 1, 2):
        overlaps = np.correlate(given, given, "full")[len(given) - 1 :: 2]
        if np.allclose([given.sum() ** 2 / 2, *overlaps], np.arange(len(overlaps) + 1) < 2, atol=1e-6):
            return given.astype(np.float64)
    raise InputError(
        f'wavelet must be a name such as "db4", or the low-pass filter of an orthogonal wavelet, with up to '
        f"{MAX_TAPS} taps, not {wavelet!r:.80}"
    )


def _bands(
    wavelet: str | Sequence[float], depth: int, packets: bool, normalize: bool, shared: Counts
) -> Kernel:
    taps, depth = _low_pass(wavelet), check_int("depth", depth, 1, MAX_DEPTH)
    options: dict[str, Any] = {f"tap {place}": tap for place, tap in enumerate(taps)}
    options |= {"taps": len(taps), "depth": depth, "packets": packets}
    cells = 2**depth if packets else depth + 1
    return patterns("spectra:new_wavelet", options, cells, normalize, shared, min_windows=2**depth)


@estimator
def wavelet_entropy(
    wavelet: str | Sequence[float] = "db4",
    depth: int = 3,
    *,
    normalize: bool = False,
    **shared: Unpack[Counts],
) -> Kernel:
    """Wavelet entropy (Rosso et al. 2001): -sum p ln p over the shares of energy in depth + 1 bands.

    They are the last approximation and each level's details, of the signal less its mean. The transform is
    periodic, as with PyWavelets' ``mode="periodization"``, so the ends add no energy.

    References
    ----------
    Rosso et al., "Wavelet entropy: a new tool for analysis of short duration brain electrical signals",
    J. Neurosci. Methods 105, 2001.

    Examples
    --------
    >>> print(round(wavelet_entropy([2, 0, 0, -2], "haar", depth=2, base=2), 4))
    1.0
    """
    return _bands(wavelet, depth, False, normalize, shared)


@estimator
def wavelet_packet_entropy(
    wavelet: str | Sequence[float] = "db4",
    depth: int = 3,
    *,
    normalize: bool = False,
    **shared: Unpack[Counts],
) -> Kernel:
    """Wavelet-packet entropy: as `wavelet_entropy`, over the 2**depth packets, which are equally wide.

    `pattern_counts` lists their shares in the natural order of the tree, which is not that of frequency.

    References
    ----------
    Coifman and Wickerhauser, "Entropy-based algorithms for best basis selection",
    IEEE Trans. Inf. Theory 38, 1992.

    Examples
    --------
    >>> print(round(wavelet_packet_entropy([3, -1, -1, -1], "haar", depth=2, base=3), 4))
    1.0
    """
    return _bands(wavelet, depth, True, normalize, shared)
