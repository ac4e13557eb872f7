"""The classifiers and reducers on one thread, beside scikit-learn, SciPy and NumPy."""

import copy
import time
from functools import partial

import numpy as np
from harness import Case, Peer, compare, duration, print_table
from scipy.spatial.distance import pdist
from signals import paper_windows
from sklearn.kernel_ridge import KernelRidge
from sklearn.neighbors import KNeighborsClassifier, kneighbors_graph
from sklearn.svm import SVC

import faultropy as fp


def blobs(per_class, features, classes, seed=0):
    """Overlapping normal classes, with the same centres for any seed."""
    centres = np.random.default_rng(99).normal(size=(classes, features)) * 4 / np.sqrt(features)
    labels = np.arange(per_class * classes) % classes
    return centres[labels] + np.random.default_rng(seed).normal(size=(len(labels), features)), labels


def numpy_online(model, offline, rows):
    """SOF's online stage for one class, a row at a time. Returns the number of prototypes."""
    size, count = len(model.prototypes_), len(offline)
    prototypes = np.concatenate([model.prototypes_, np.empty_like(rows)])
    supports = np.concatenate([model.supports_, np.ones(len(rows))])
    mean, scatter = offline.mean(axis=0), offline.var(axis=0).sum() * count
    ratio = model.radius_[0] / (scatter / count)
    for row in rows:
        count += 1
        scatter += ((row - mean) ** 2).sum() * (count - 1) / count
        mean += (row - mean) / count
        from_mean, own = ((prototypes[:size] - mean) ** 2).sum(axis=1), ((row - mean) ** 2).sum()
        from_row = ((prototypes[:size] - row) ** 2).sum(axis=1)
        nearest = from_row.argmin()
        if not from_mean.min() <= own <= from_mean.max() or from_row[nearest] > ratio * scatter / count:
            prototypes[size] = row
            size += 1
        else:
            supports[nearest] += 1
            prototypes[nearest] += (row - prototypes[nearest]) / supports[nearest]
    return size


def fit_case(per_class, features, classes=1, metric="euclidean"):
    X, y = blobs(per_class, features, classes)
    first = X[y == 0][:10_000]
    baseline = Peer(
        "pdist",
        partial(pdist, first, out=pdist(first)),
        classes * (per_class / len(first)) ** 2,
        agrees=False,
    )
    job = f"SOF fit, {per_class:,} rows a class, {features} features, {classes} classes, {metric}"
    return Case(job, lambda: fp.SOFClassifier(metric=metric).fit(X, y), [baseline])


def correlated(per_class, features, classes, seed=0):
    """Nine factors and some noise. Hundreds of independent features would leave one prototype a class."""
    factors, labels = blobs(per_class, min(features, 9), classes, seed)
    mixing = np.linalg.qr(np.random.default_rng(7).normal(size=(features, factors.shape[1])))[0]
    noise = np.random.default_rng(seed + 2).normal(size=(len(labels), features)) / np.sqrt(features)
    return factors @ mixing.T + 0.5 * noise, labels


def predict_case(per_class, features, classes, queries=2000):
    X, y = correlated(per_class, features, classes)
    half = len(y) // 2
    model = fp.HMDSOFClassifier().fit(X[:half], y[:half]).partial_fit(X[half:], y[half:])
    X = correlated(queries // classes + 1, features, classes, seed=1)[0][:queries]
    rivals = [
        KNeighborsClassifier(3, algorithm=algorithm).fit(model.prototypes_, model.prototype_labels_)
        for algorithm in ("brute", "kd_tree")[: 1 + (features < 50)]
    ]
    job = f"HMDSOF predict, {queries:,} rows, {len(model.prototypes_):,} prototypes, {features} features"
    contenders = [Peer(f"3-NN {knn.algorithm}", partial(knn.predict, X), agrees=False) for knn in rivals]
    return Case(f"{job}, {classes} classes", partial(model.predict, X), contenders)


def online_case(rows, features, granularity=12):
    (offline, y), (online, labels) = blobs(200, features, 1), blobs(rows, features, 1, seed=1)
    model = fp.SOFClassifier(granularity).fit(offline, y)
    return Case(
        f"SOF online, {rows:,} rows, {features} features, L = {granularity}",
        lambda: len(copy.deepcopy(model).partial_fit(online, labels).prototypes_),
        [Peer("NumPy loop", partial(numpy_online, model, offline, online))],
    )


def sof_cases():
    for per_class, features, classes in [
        (20, 9, 10),
        (1000, 9, 10),
        (100, 9, 100),
        (2000, 2, 2),
        (2000, 500, 2),
    ]:
        yield fit_case(per_class, features, classes)
    for metric in ("euclidean", "cosine", "mahalanobis"):
        yield fit_case(10_000, 9, metric=metric)
    yield fit_case(10_000, 50)
    yield fit_case(100_000, 9)
    for size in [(20, 9, 10), (1000, 9, 10), (10_000, 9, 2), (100, 9, 100), (1000, 2, 2), (1000, 2, 10)]:
        yield predict_case(*size)
    for size in [
        (1000, 13, 10),
        (1000, 20, 10),
        (1000, 50, 10),
        (1000, 500, 2),
        (1000, 500, 10),
        (100, 500, 100),
    ]:
        yield predict_case(*size)
    yield predict_case(1000, 9, 10, queries=1)
    yield predict_case(1000, 9, 10, queries=20_000)
    for size in [(1000, 9), (10_000, 9), (10_000, 9, 3), (10_000, 2), (2000, 100)]:
        yield online_case(*size)


def fit_and_predict(model, X, y):
    return lambda: model.fit(X, y).predict(X)


def other_cases():
    for per_class, features in ((20, 9), (200, 9), (200, 100)):
        X, y = blobs(per_class, features, 10)
        size = f"{len(X):,} rows, {features} features"
        ridge = Peer(
            "KernelRidge", fit_and_predict(KernelRidge(kernel="rbf"), X, np.eye(10)[y]), agrees=False
        )
        for model in (fp.ELMClassifier(), fp.KELMClassifier(), fp.LSSVMClassifier()):
            yield Case(
                f"{type(model).__name__} fit and predict, {size}", fit_and_predict(model, X, y), [ridge]
            )
        svc = Peer("SVC", fit_and_predict(SVC(C=100), X, y), agrees=False)
        yield Case(
            f"SVMTreeClassifier fit and predict, {size}", fit_and_predict(fp.SVMTreeClassifier(), X, y), [svc]
        )
    for rows, features in ((200, 8), (10_000, 8), (100_000, 8), (5000, 100)):
        X = blobs(rows // 10, features, 10)[0]
        graph = Peer("kneighbors_graph", partial(kneighbors_graph, X, 5), agrees=False)
        job = f"LaplacianScoreSelector fit, {rows:,} rows, {features} features"
        yield Case(job, partial(fp.LaplacianScoreSelector().fit, X), [graph])


def method_cases():
    from aeon.classification.convolution_based import MiniRocketClassifier

    windows, labels = paper_windows(), np.arange(500) // 50
    train = np.arange(500) % 50 < 20

    def job(model):
        return lambda: model.fit(windows[train], labels[train]).predict(windows[~train])

    rocket = job(MiniRocketClassifier(random_state=0))
    rocket()  # compiles it
    for name in ("default", "mpe-lda-hmdsof", "hfe-ls-isvmbt"):
        contender = Peer("MiniRocket", rocket, agrees=False)
        yield Case(f"{name}: train on 200 windows, predict 300", job(fp.pipeline(name)), [contender])


def sof(pattern):
    compare(sof_cases(), pattern)


def learners(pattern):
    compare(other_cases(), pattern)


def methods(pattern):
    compare(method_cases(), pattern)


def stream(_):
    """How the prototypes of one class grow over a million online rows of nine normal features."""
    offline, online = blobs(1000, 9, 1), blobs(1_000_000, 9, 1, seed=1)
    lines = []
    for settings in ({"granularity": 12}, {"granularity": 6}, {"granularity": 3}, {"max_prototypes": 2000}):
        model, sizes, start = fp.SOFClassifier(**settings).fit(*offline), [], time.perf_counter()
        for part in (slice(10_000), slice(10_000, 100_000), slice(100_000, None)):
            sizes.append(f"{len(model.partial_fit(online[0][part], online[1][part]).prototypes_):,}")
        took = duration(time.perf_counter() - start)
        lines.append((", ".join(f"`{name}={value}`" for name, value in settings.items()), *sizes, took))
    print_table(["Setting", "After 10,000", "100,000", "1,000,000 rows", "Time"], lines)
