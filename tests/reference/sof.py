"""SOF and HMDSOF for one class, with every pair stored and one row learnt at a time."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

TIE = 1 + 1e-12


def radius(pairs, granularity):
    for _ in range(granularity):
        pairs = pairs[pairs <= pairs.mean() * TIE]
    return pairs.mean()


class Rule:
    def __init__(self, rows, granularity, metric="euclidean"):
        self.metric = metric
        self.rows = rows = self.prepare(rows)
        self.radius = radius(self.distances(rows, rows)[np.triu_indices(len(rows), 1)], granularity)
        self.ratio = self.radius / self.variance()

        distinct, repeats = np.unique(rows, axis=0, return_counts=True)
        density = repeats / self.distances(distinct, rows).sum(axis=1)
        between = self.distances(distinct, distinct)
        chain = [np.argmax(density * TIE >= density.max())]
        while len(chain) < len(distinct):
            between[:, chain[-1]] = np.inf
            chain.append(between[chain[-1]].argmin())
        along = [*density[chain], 0]
        peaks = [i for i in range(1, len(chain)) if along[i] > max(along[i - 1], along[i + 1]) * TIE]

        centres, sizes = self.clouds(distinct[chain][[0, *peaks]])
        density = sizes / (1 + self.distances(centres, [rows.mean(axis=0)])[:, 0] / self.variance())
        near = self.distances(centres, centres) <= self.radius * TIE
        kept = [density[i] * TIE >= density[near[i]].max() for i in range(len(centres))]
        self.prototypes, self.supports = self.clouds(centres[kept])

    def prepare(self, rows):
        return rows / np.linalg.norm(rows, axis=1, keepdims=True) if self.metric == "cosine" else rows

    def variance(self):
        return self.rows.shape[1] if self.metric == "mahalanobis" else self.rows.var(axis=0).sum()

    def distances(self, a, b):
        if self.metric == "mahalanobis":
            return cdist(a, b, "mahalanobis", VI=np.linalg.inv(np.atleast_2d(np.cov(self.rows.T)))) ** 2
        return cdist(a, b, "sqeuclidean")

    def clouds(self, centres):
        owners = self.distances(self.rows, centres).argmin(axis=1)
        used, sizes = np.unique(owners, return_counts=True)
        return np.array([self.rows[owners == i].mean(axis=0) for i in used]), sizes

    def learn(self, rows):
        for row in self.prepare(rows):
            self.rows = np.vstack([self.rows, row])
            self.radius = self.ratio * self.variance()
            *others, own = self.distances([self.rows.mean(axis=0)], [*self.prototypes, row])[0]
            distances = self.distances([row], self.prototypes)[0]
            if own > max(others) or own < min(others) or distances.min() > self.radius:
                self.prototypes = np.vstack([self.prototypes, row])
                self.supports = np.append(self.supports, 1)
            else:
                nearest = distances.argmin()
                self.supports[nearest] += 1
                self.prototypes[nearest] += (row - self.prototypes[nearest]) / self.supports[nearest]

    def scores(self, rows, n_means):
        scores = []
        for row in self.prepare(rows):
            ranked = self.prototypes[np.argsort(self.distances([row], self.prototypes)[0], kind="stable")]
            means = [ranked[: i + 1].mean(axis=0) for i in range(n_means)]
            scores.append(logsumexp(-self.distances([row], means)) - np.log(n_means))
        return np.array(scores)
