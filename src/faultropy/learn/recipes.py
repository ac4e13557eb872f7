"""The settings of the named methods that use HMDSOF, as data, so that training needs no scikit-learn."""

from typing import NamedTuple


class Recipe(NamedTuple):
    """The settings of `ShrinkageLDA`, and then of `HMDSOFClassifier`."""

    shrinkage: float
    drift: float
    granularity: int = 12
    n_means: int = 3


RECIPES = {"default": Recipe(shrinkage=0.7, drift=0.04), "mpe-lda-hmdsof": Recipe(shrinkage=0.0, drift=0.0)}
