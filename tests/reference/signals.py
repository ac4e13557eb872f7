"""Signals that trip up entropy kernels."""

import numpy as np

AWKWARD = {
    "noise": lambda rng, n: rng.normal(size=n),
    "walk": lambda rng, n: rng.normal(size=n).cumsum(),
    "counts": lambda rng, n: rng.integers(0, 4, n).astype(float),
    "bytes": lambda rng, n: np.round(20 * rng.normal(size=n)),
    "tone": lambda rng, n: np.sin(2 * np.pi * np.arange(n) / 50 + 0.1),
    "spike": lambda rng, n: np.where(np.arange(n) == n // 3, 1e7, rng.normal(size=n)),
    "sparse": lambda rng, n: rng.normal(size=n) * (np.arange(n) % 7 == 2),
    "offset": lambda rng, n: 1000 + rng.normal(size=n),
    "decay": lambda rng, n: rng.normal(size=n) * np.exp(-200 * np.arange(n) / n),
}


def awkward(kind, n, seed=0):
    return AWKWARD[kind](np.random.default_rng(seed), n)
