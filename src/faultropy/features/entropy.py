"""Transformers from windows to entropies over scales or over the nodes of a tree."""

from collections.abc import Sequence
from typing import Any

from faultropy.entropy.kernels import ESTIMATORS, default_options
from faultropy.features.base import WindowTransformer
from faultropy.features.specs import FeatureSpec

_ESTIMATOR_OPTIONS = frozenset(name for estimator in ESTIMATORS for name in default_options(estimator))


def _explicit(settings: dict[str, Any]) -> dict[str, Any]:
    """Return a transformer's parameters as its function's keywords, with the estimator's defaults."""
    del settings["workers"]
    given = {
        name: value for name, value in settings.items() if value is not None or name not in _ESTIMATOR_OPTIONS
    }
    return default_options(settings["estimator"]) | given


class MultiscaleEntropy(WindowTransformer):
    """The entropy of each window at several scales: MPE, MSE, MFE, MDE and their composite forms.

    Parameters
    ----------
    estimator, scales, scheme, recalibrate, workers
        As in `multiscale_entropy`.
    m, delay, normalize, classes, amplitude_weight, r, tolerance, power, membership
        The estimator's options. None is its default; setting one that it lacks is an error.

    Examples
    --------
    >>> import numpy as np
    >>> mpe = MultiscaleEntropy("permutation", 32, m=6, normalize=True)
    >>> mpe.fit_transform(np.random.default_rng(0).normal(size=(5, 2048))).shape
    (5, 32)
    """

    def __init__(
        self,
        estimator: str = "permutation",
        scales: int | Sequence[int] = 32,
        *,
        scheme: str = "coarse",
        recalibrate: bool = False,
        m: int | None = None,
        delay: int | None = None,
        normalize: bool | None = None,
        classes: int | None = None,
        amplitude_weight: float | None = None,
        r: float | None = None,
        tolerance: float | None = None,
        power: float | None = None,
        membership: str | None = None,
        workers: int = 1,
    ) -> None:
        self.estimator, self.scales, self.scheme, self.recalibrate = estimator, scales, scheme, recalibrate
        self.m, self.delay, self.normalize, self.classes = m, delay, normalize, classes
        self.amplitude_weight, self.r, self.tolerance = amplitude_weight, r, tolerance
        self.power, self.membership, self.workers = power, membership, workers

    def spec(self) -> FeatureSpec:
        """Return the features' kind and every setting."""
        return FeatureSpec("multiscale", _explicit(self.get_params(deep=False)))


class HierarchicalEntropy(WindowTransformer):
    """The entropy of each node of a window's hierarchical decomposition: HFE, HE and the like.

    Parameters
    ----------
    estimator, levels, decimate, nodes, recalibrate, workers
        As in `hierarchical_entropy`.
    m, delay, normalize, classes, amplitude_weight, r, tolerance, power, membership
        The estimator's options. None is its default; setting one that it lacks is an error.

    Examples
    --------
    >>> import numpy as np
    >>> hfe = HierarchicalEntropy("fuzzy", 3, r=0.15)
    >>> hfe.fit_transform(np.random.default_rng(0).normal(size=(5, 2048))).shape
    (5, 8)
    """

    def __init__(
        self,
        estimator: str = "fuzzy",
        levels: int = 3,
        *,
        decimate: bool = True,
        nodes: str = "last",
        recalibrate: bool = False,
        m: int | None = None,
        delay: int | None = None,
        normalize: bool | None = None,
        classes: int | None = None,
        amplitude_weight: float | None = None,
        r: float | None = None,
        tolerance: float | None = None,
        power: float | None = None,
        membership: str | None = None,
        workers: int = 1,
    ) -> None:
        self.estimator, self.levels, self.decimate, self.nodes = estimator, levels, decimate, nodes
        self.recalibrate, self.m, self.delay, self.normalize = recalibrate, m, delay, normalize
        self.classes, self.amplitude_weight, self.r, self.tolerance = classes, amplitude_weight, r, tolerance
        self.power, self.membership, self.workers = power, membership, workers

    def spec(self) -> FeatureSpec:
        """Return the features' kind and every setting."""
        return FeatureSpec("hierarchical", _explicit(self.get_params(deep=False)))
