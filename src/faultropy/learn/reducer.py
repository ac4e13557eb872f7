"""The scikit-learn face of the discriminant."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from faultropy._types import Floats
from faultropy.learn.discriminant import Discriminant


class ShrinkageLDA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Linear discriminant analysis as a reducer, to one axis fewer than there are classes.

    It works with fewer rows than features, constant features, and classes of one row.

    Parameters
    ----------
    shrinkage : float, default 0
        From 0 to 1: how far the within-class covariance is drawn towards a diagonal one. 0 is plain LDA.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    discriminant_ : Discriminant
        The fitted map, as plain arrays.
    """

    def __init__(self, shrinkage: float = 0.0) -> None:
        self.shrinkage = shrinkage

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Find the axes that best separate the classes `y` of the rows `X`."""
        features, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_, classes = np.unique(labels, return_inverse=True)
        self.discriminant_ = Discriminant.fit(features, classes, shrinkage=self.shrinkage)
        self._n_features_out = self.discriminant_.axes.shape[1]
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Return the rows' coordinates on the discriminant axes."""
        check_is_fitted(self)
        return self.discriminant_.project(validate_data(self, X, dtype=np.float64, reset=False))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
