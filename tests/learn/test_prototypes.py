"""The engine's shortcuts change no result."""

import _thread
import os
import subprocess
import sys
import threading
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from faultropy._core import usable_levels
from faultropy._core.sof import score_prototypes
from faultropy.learn.prototypes import Prototypes

FINGERPRINT = """
import hashlib, sys
import numpy as np
from faultropy.learn.prototypes import METRICS, Prototypes
digest, workers = hashlib.sha256(), int(sys.argv[1])
for metric in METRICS:
    for width in (3, 37):
        X, y = np.random.default_rng(0).normal(size=(3000, width)), np.arange(3000) % 2
        model = Prototypes(8, metric).fit(X[:2600], y[:2600], workers=workers).update(X[2600:], y[2600:])
        for array in (model.prototypes, model.radius, model.scores(X[:300] + 1, 3, workers=workers)):
            digest.update(array)
print(digest.hexdigest())
"""


def test_the_bits_are_the_same_on_every_cpu_level_and_for_any_workers():
    runs = [(level, "1") for level in usable_levels()] + [(usable_levels()[-1], "3")]
    digests = {
        subprocess.check_output(
            [sys.executable, "-c", FINGERPRINT, workers], env={**os.environ, "FAULTROPY_CPU": level}
        )
        for level, workers in runs
    }
    assert len(digests) == 1


@pytest.mark.parametrize("width", [1, 4, 24, 100])
@pytest.mark.parametrize("apart", [0, 3, 1e7])
@pytest.mark.parametrize("n_means", [1, 3, 35])
def test_index_screen_and_skipped_classes_agree_with_a_plain_scan(width, apart, n_means):
    rng = np.random.default_rng(width)
    y = np.arange(600) % 4
    X = rng.normal(size=(600, width)) + apart * rng.normal(size=(4, width))[y]
    model = Prototypes().fit(X[:4], y[:4]).update(X[4:], y[4:])
    queries = np.vstack([X[:40] + rng.normal(size=(40, width)), X[:5], X[:5] * 1e6])
    scores = model.scores(queries, n_means)
    expected = [[score_prototypes(row, rule.prototypes, n_means) for rule in model.rules] for row in queries]
    assert_allclose(scores, expected, rtol=1e-12, atol=1e-13)
    assert_array_equal(model.predict(queries, n_means), scores.argmax(axis=1))


def test_rows_too_far_for_single_precision_get_finite_scores():
    X = np.random.default_rng(0).normal(size=(200, 30))
    scores = Prototypes().fit(X, np.arange(200) % 2).scores(np.full((1, 30), 1e90), 3)
    assert_allclose(scores, [[-3e181, -3e181]])


def test_one_more_row_does_not_copy_the_prototypes():
    X = np.random.default_rng(0).normal(size=(20_000, 3))
    model = Prototypes().fit(X[:1], [0]).update(X, np.zeros(len(X), int))
    peaks = []
    tracemalloc.start()
    for row in X[:20] + 1:
        tracemalloc.reset_peak()
        model.update([row], [0])
        peaks.append(np.ptp(tracemalloc.get_traced_memory()))
    tracemalloc.stop()
    assert len(model.prototypes) == len(X) + 20
    assert sorted(peaks)[-2] < X.nbytes / 10


@pytest.mark.parametrize("stage", ["fit", "update"])
def test_ctrl_c_stops_a_long_stage_and_leaves_a_sound_model(stage):
    X, y = np.random.default_rng(0).normal(size=(150_000, 20)), np.zeros(150_000, int)
    model = Prototypes().fit(X[:1], y[:1])
    timer = threading.Timer(0.4, _thread.interrupt_main)
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            getattr(model, stage)(X, y)
    finally:
        timer.cancel()
    assert model.supports.sum() == model.rules[0].count < len(X)
    assert model.scores(X[:1]) == 0


@pytest.mark.parametrize("width", [16, 70])
def test_a_row_scores_the_same_alone_as_in_a_batch(width):
    # On a lattice, rounding alone orders the many prototypes that are equally far.
    X = np.random.default_rng(0).integers(-2, 3, (1100, width)) * 0.001
    y = np.arange(1000) % 2
    model = Prototypes().fit(X[:2], y[:2]).update(X[2:1000], y[2:])
    alone = np.vstack([model.scores([row], 5) for row in X[1000:]])
    assert_array_equal(alone, model.scores(X[1000:], 5))


@pytest.mark.parametrize("unit", [1e-6, 1e-9, 1e-100])
def test_every_local_mean_has_a_say_in_a_tiny_unit(unit):
    model = Prototypes().fit(np.array([[1], [9], [-2], [-3]]) * unit, list("aabb"))
    assert_allclose(model.scores([[0]], 2) / unit**2, [[-(1 + 25) / 2, -(4 + 6.25) / 2]], rtol=1e-10)
    assert model.predict([[0]], 2) == "b"


def test_features_whose_squares_underflow_are_refused():
    with pytest.raises(ValueError, match="rescale"):
        Prototypes().fit([[1e-170], [2e-170], [9e-170]], [0, 0, 1])
