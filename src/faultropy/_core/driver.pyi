from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from faultropy._types import Floats

class Kernel:
    name: str
    m: int
    delay: int
    reach: int
    spare: int
    def __init__(
        self,
        name: str,
        m: int,
        delay: int,
        reach: int,
        spare: int,
        normalize: bool = False,
        classes: int = 0,
        amplitude_weight: float = 0,
        radius: float = 0,
        relative: bool = False,
        power: float = 0,
        half: bool = False,
        unscaled: bool = False,
    ) -> None: ...

class Scheme:
    outputs: int
    def __init__(
        self,
        kind: str,
        scales: Sequence[int] = (),
        levels: int = 0,
        all_levels: bool = False,
        recalibrate: bool = False,
    ) -> None: ...

def measure(
    array: NDArray[Any],
    axis: int,
    code: int,
    kernel: Kernel,
    scheme: Scheme,
    out: Floats,
    workers: int,
    propagate: bool,
) -> int: ...
