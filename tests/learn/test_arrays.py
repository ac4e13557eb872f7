"""The array forms in which the classifiers are saved."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import make_blobs

from faultropy import InputError, SVMTreeClassifier
from faultropy.learn.prototypes import METRICS, Prototypes

X, codes = make_blobs(90, 3, random_state=0)
y = np.array(["ball", "inner", "outer"], object)[codes]


@pytest.fixture(params=[*METRICS, "tree"])
def model(request):
    if request.param == "tree":
        return SVMTreeClassifier().fit(X, y).chain_
    return Prototypes(5, request.param, max_prototypes=12).fit(X, y)


def test_a_file_without_pickle_gives_the_same_model(model, tmp_path):
    np.savez(tmp_path / "model.npz", **model.to_arrays())
    with np.load(tmp_path / "model.npz", allow_pickle=False) as file:
        loaded = type(model).from_arrays(file)
    if isinstance(model, Prototypes):
        loaded.update(X + 1, y)
        model.update(X + 1, y)
    assert_array_equal(loaded.scores(X), model.scores(X))
    assert_array_equal(loaded.predict(X), model.predict(X))


def test_every_damaged_array_is_refused(model):
    arrays = model.to_arrays()
    for name, array in arrays.items():
        versions = [array[None], array.astype("S"), np.full(array.shape, np.nan)]
        versions += [array[1:]] if array.ndim else []
        versions += [array - 1000] if array.dtype.kind == "i" else []
        for version in versions[:1] + versions[2:] if name == "classes" else versions:
            with pytest.raises(InputError, match="damaged"):
                type(model).from_arrays({**arrays, name: version})
        with pytest.raises(InputError, match=f"{name} is missing"):
            type(model).from_arrays({key: arrays[key] for key in arrays if key != name})


@pytest.mark.parametrize("rows", [X[0], X[:, :2], X[:0], X * np.inf, X + 1j, [["a", "b", "c"]]])
def test_bad_rows_are_refused(model, rows):
    with pytest.raises(InputError, match="features"):
        model.predict(rows)


def test_the_array_forms_need_numpy_alone():
    code = "import sys, faultropy.learn.prototypes, faultropy.learn.svm_chain; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not {"sklearn", "scipy"} & set(loaded.stdout.split())
