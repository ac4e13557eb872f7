"""The spectrum of a window, in bands."""

import numpy as np
from numpy.typing import ArrayLike

from faultropy._types import Floats


def band_spectrum(x: ArrayLike, bands: int, *, workers: int = 1) -> Floats:
    """Return the logarithm of each band's share of the power."""
    x = np.asarray(x, dtype=float)
    power = np.abs(np.fft.rfft(x)[..., 1:]) ** 2
    power = np.add.reduceat(power, np.arange(bands) * power.shape[-1] // bands, axis=-1)
    shares: Floats = np.log(power / (power.sum(axis=-1, keepdims=True) + 1e-300) + 1e-12)
    return shares


def band_names(bands: int) -> list[str]:
    """Name the results of `band_spectrum`."""
    return [f"band{band + 1}of{bands}" for band in range(bands)]
