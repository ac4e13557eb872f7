from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from faultropy._types import Floats, Integers

class Index:
    def __init__(self, rows: Floats, count: int) -> None: ...
    def __len__(self) -> int: ...
    def radius(
        self, mean_distance: float, granularity: int, tie: float, room: float, workers: int
    ) -> float: ...
    def chain(self, start: int) -> Integers: ...
    def assign(self, rows: Floats, workers: int) -> Integers: ...
    def densest_nearby(self, densities: Floats, limit: float, workers: int) -> Floats: ...
    def learn(
        self,
        rows: Floats,
        supports: Floats,
        count: Floats,
        mean: Floats,
        scatter: Floats,
        prior: Floats | None,
        reach: float,
        most_prototypes: int,
    ) -> int: ...

class Whitener:
    def __init__(self, mean: Floats, scatter: Floats, count: float, prior: Floats) -> None: ...
    def __call__(self, rows: Floats) -> Floats: ...

class Scorer:
    def __init__(self, classes: Iterable[tuple[Index, Whitener | None]]) -> None: ...
    def score(
        self,
        rows: Floats,
        n_means: int,
        out: Floats | Integers,
        workers: int,
        estimates: NDArray[np.float32] | None = None,
        errors: Floats | None = None,
    ) -> None: ...

def score_prototypes(row: Floats, prototypes: Floats, n_means: int) -> float: ...
