"""Slow, obvious entropies, written from the formulas.

Each estimator takes a list of series to pool, and beside each the signal that sets its tolerance.
"""

from collections import Counter

import numpy as np
from scipy.spatial.distance import cdist, pdist
from scipy.special import factorial, ndtr


def embed(x, length, delay, count=None):
    count = len(x) - (length - 1) * delay if count is None else count
    return np.stack([x[k * delay : k * delay + count] for k in range(length)], axis=1)


def pattern_entropy(patterns_and_weights, ceiling, normalize):
    pooled = Counter()
    for patterns, weights in patterns_and_weights:
        found = Counter()
        for pattern, weight in zip(map(bytes, np.ascontiguousarray(patterns)), weights, strict=True):
            found[pattern] += weight
        pooled.update({pattern: mass / weights.sum() for pattern, mass in found.items() if mass > 0})
    p = np.array(list(pooled.values()))
    p = p / p.sum() if len(p) else p
    return -(p * np.log(p)).sum() / (np.log(ceiling) if normalize else 1)


def ordinal(pool, m, delay, normalize, weigh):
    windows = [embed(x, m, delay) for x, _ in pool]
    patterns = [(np.argsort(w, axis=1, kind="stable"), weigh(w)) for w in windows]
    return pattern_entropy(patterns, factorial(m), normalize)


def permutation(pool, m=3, delay=1, normalize=False):
    return ordinal(pool, m, delay, normalize, lambda w: np.ones(len(w)))


def weighted_permutation(pool, m=3, delay=1, normalize=False):
    return ordinal(pool, m, delay, normalize, lambda w: (w - w[:, :1]).var(axis=1))


def amplitude_aware_permutation(pool, m=3, delay=1, amplitude_weight=0.5, normalize=False):
    def weigh(w):
        return amplitude_weight * abs(w).mean(axis=1) + (1 - amplitude_weight) * abs(np.diff(w)).mean(axis=1)

    return ordinal(pool, m, delay, normalize, weigh)


def class_words(x, source, m, delay, classes):
    y = ndtr((x - source.mean()) / source.std(ddof=1)) if np.ptp(source) else np.zeros(len(x))
    return embed(np.minimum(np.floor(classes * y), classes - 1).astype(int), m, delay)


def dispersion(pool, m=2, delay=1, classes=6, normalize=False):
    words = [class_words(x, source, m, delay, classes) for x, source in pool]
    return pattern_entropy([(w, np.ones(len(w))) for w in words], float(classes) ** m, normalize)


def fluctuation_dispersion(pool, m=3, delay=1, classes=6, normalize=False):
    steps = [np.diff(class_words(x, source, m, delay, classes)) for x, source in pool]
    return pattern_entropy([(w, np.ones(len(w))) for w in steps], (2.0 * classes - 1) ** (m - 1), normalize)


def log_ratio(pool, m, delay, r, tolerance, total):
    sums = np.zeros(2)
    for x, source in pool:
        width = r * source.std() if tolerance is None else tolerance
        sums += [total(embed(x, k, delay, len(x) - m * delay), width) for k in (m, m + 1)]
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.log(sums[0]) - np.log(sums[1])


def sample(pool, m=2, delay=1, r=0.2, tolerance=None):
    return log_ratio(pool, m, delay, r, tolerance, lambda t, width: (pdist(t, "chebyshev") <= width).sum())


def fuzzy(pool, m=2, delay=1, r=0.2, tolerance=None, power=2, membership="exponential"):
    def total(templates, width):
        d = pdist(templates - templates.mean(axis=1, keepdims=True), "chebyshev")
        if membership == "unscaled":
            return np.exp(-(d**power) / width).sum()
        return np.exp(-(np.log(2) if membership == "half" else 1) * (d / width) ** power).sum()

    return log_ratio(pool, m, delay, r, tolerance, total)


def approximate(pool, m=2, delay=1, r=0.2, tolerance=None):
    def phi(x, length, width):
        templates = embed(x, length, delay)
        return np.log((cdist(templates, templates, "chebyshev") <= width).mean(axis=1)).mean()

    widths = [r * source.std() if tolerance is None else tolerance for _, source in pool]
    return np.mean(
        [phi(x, m, width) - phi(x, m + 1, width) for (x, _), width in zip(pool, widths, strict=True)]
    )


def single(x, estimator, **options):
    x = np.asarray(x, dtype=float)
    return globals()[estimator]([(x, x)], **options)


def multiscale(x, estimator, scales, scheme="coarse", recalibrate=False, delay=1, **options):
    def entropy(series, stretch=1):
        pool = [(y, y if recalibrate else x) for y in series]
        return globals()[estimator](pool, delay=delay * stretch, **options)

    def at_scale(s):
        moving = embed(x, s, 1).mean(axis=1)
        shifted = [moving[shift::s][: len(moving) // s] for shift in range(s)]
        return {
            "coarse": lambda: entropy([moving[::s]]),
            "composite": lambda: np.mean([entropy([y]) for y in shifted]),
            "refined": lambda: entropy(shifted),
            "moving": lambda: entropy([moving], s),
        }[scheme]()

    return np.array([at_scale(s) for s in scales])


def hierarchical(x, estimator, levels, decimate=True, nodes="last", recalibrate=False, **options):
    tree = [[x]]
    for level in range(levels):
        lag = 2**level
        halves = [(u[: len(u) // 2 * 2 : 2], u[1::2]) if decimate else (u[:-lag], u[lag:]) for u in tree[-1]]
        tree.append([child for a, b in halves for child in ((a + b) / 2, (a - b) / 2)])
    chosen = [node for level in (tree if nodes == "all" else tree[-1:]) for node in level]
    return np.array([globals()[estimator]([(y, y if recalibrate else x)], **options) for y in chosen])
