"""Rough distances from one single-precision matrix product, with a bound on their error.

In many dimensions no box rules a prototype out, but these do. The few that are left get exact distances, so
results do not depend on the BLAS.
"""

import numpy as np
from numpy.typing import NDArray

from faultropy._types import Floats

# Beyond this many times the prototypes' extent, the error bound lets every prototype through anyway.
FAR = 1e12
# A batch of estimates should stay in the cache, yet have enough rows for an efficient product.
CACHED_ESTIMATES = 2**20
EFFICIENT_ROWS = 256
MOST_ESTIMATES = 2**24


class Screen:
    """Estimates |z - p|^2 - |z|^2, after moving and scaling the prototypes p into the unit ball."""

    def __init__(self, prototypes: Floats) -> None:
        self.centre = prototypes.mean(axis=0)
        offsets = prototypes - self.centre
        squares = np.einsum("ij,ij->i", offsets, offsets)
        self.extent = max(float(np.sqrt(squares.max())), 1e-140)
        self.weights = np.empty((len(prototypes), prototypes.shape[1] + 1), np.float32)
        self.weights[:, :-1] = offsets * (-2 / self.extent)
        self.weights[:, -1] = squares / self.extent**2
        wanted = max(CACHED_ESTIMATES // (len(prototypes) + 4 * prototypes.shape[1]), EFFICIENT_ROWS)
        self.rows_at_once = max(min(wanted, MOST_ESTIMATES // len(prototypes)), 1)

    def __call__(self, rows: Floats) -> tuple[NDArray[np.float32], Floats]:
        """Return the estimates, a line for each row, and the most by which each line can be wrong."""
        offsets = rows - self.centre
        offsets *= 1 / self.extent
        np.clip(offsets, -FAR, FAR, out=offsets)
        terms = self.weights.shape[1]
        augmented = np.ones((len(rows), terms), np.float32)
        augmented[:, :-1] = offsets
        # In any order, a dot product is off by at most terms * eps / 2 * sum |a b|. The spare half covers
        # the conversions, and the square covers the rounding of the exact distances of a far row.
        norms = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
        errors = (terms + 4) * (2.0**-23 * (1 + 2 * norms) + 2.0**-52 * norms**2)
        return augmented @ self.weights.T, errors
