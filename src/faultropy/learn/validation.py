"""scikit-learn's checks of input, shared by the estimators."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from faultropy._types import Floats
from faultropy.errors import InputError
from faultropy.learn.arrays import Labels, feature_rows


@contextmanager
def as_input_errors() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from None


def checked_rows(estimator: Any, X: ArrayLike, *, reset: bool = False) -> Floats:
    """Return the rows for a fitted estimator, or with `reset` for one that is being fitted."""
    if not reset:
        check_is_fitted(estimator)
    with as_input_errors():
        return feature_rows(validate_data(estimator, X, reset=reset, dtype=np.float64, order="C"))


def labelled_rows(estimator: Any, X: ArrayLike, y: ArrayLike, *, reset: bool = True) -> tuple[Floats, Labels]:
    """Return training rows and their labels."""
    with as_input_errors():
        rows, labels = validate_data(estimator, X, y, reset=reset, dtype=np.float64, order="C")
        if labels.dtype.kind not in "biuU":  # these can be nothing but classes
            check_classification_targets(labels)
        return feature_rows(rows), labels


def decision_values(scores: Floats) -> Floats:
    """Class scores in scikit-learn's form: for two classes, the second's lead over the first."""
    return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores
