"""Column names for the entropy features."""

from collections.abc import Sequence
from typing import Any


def multiscale_names(estimator: str, scales: int | Sequence[int], **_: Any) -> list[str]:
    """Name the results of `multiscale_entropy`, such as ``permutation_scale3``."""
    each = range(1, scales + 1) if isinstance(scales, int) else scales
    return [f"{estimator}_scale{scale}" for scale in each]


def hierarchical_names(estimator: str, levels: int, nodes: str = "last", **_: Any) -> list[str]:
    """Name the results of `hierarchical_entropy`, such as ``fuzzy_level3_node0``."""
    kept = range(levels + 1) if nodes == "all" else [levels]
    return [f"{estimator}_level{level}_node{node}" for level in kept for node in range(2**level)]
