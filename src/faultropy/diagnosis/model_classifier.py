"""The fitted part of a model, as plain arrays: the reducer, the classifier and the limits of `unknown`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from faultropy._arguments import one_of, whole
from faultropy._types import Floats, Integers
from faultropy.diagnosis.novelty import Gauge, Likeness, Novelty, Sample
from faultropy.learn.arrays import Arrays, damaged, saved
from faultropy.learn.discriminant import Discriminant
from faultropy.learn.prototypes import Prototypes
from faultropy.learn.svm_chain import SVMChain

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

MOST_PROTOTYPES = 2000  # a class, however often it is updated
_ENGINES: dict[str, type[Prototypes] | type[SVMChain]] = {"prototypes": Prototypes, "svm-tree": SVMChain}
_SHRINKAGE = 0.1  # of the space for `unknown`, where the method has no discriminant of its own


class Ballot(NamedTuple):
    """How a recording's windows voted, and how those of the `winner` compare with its training."""

    votes: Integers
    winner: int
    likeness: Likeness
    points: Floats


@dataclass(frozen=True, eq=False)
class Classifier:
    """Tells the classes, numbered from 0, from windows' features. It never changes, so threads can share it.

    The `engine` sees the `selected` features if there are any, and otherwise their projection in `space`.
    """

    space: Discriminant
    selected: Integers | None
    engine: Prototypes | SVMChain
    n_means: int
    novelty: Novelty

    @classmethod
    def fit(cls, pipeline: "Pipeline", samples: Sequence[Sample]) -> Self:
        """Fit the steps of a named pipeline that follow its features."""
        from sklearn.base import clone

        reducer, classifier = pipeline[1:].fit(*_stacked(samples)).named_steps.values()
        selects = not hasattr(reducer, "discriminant_")

        def refit(kept: Sequence[Sample]) -> Discriminant:
            if selects:
                return Discriminant.fit(*_stacked(kept), shrinkage=_SHRINKAGE)
            space: Discriminant = clone(reducer).fit(*_stacked(kept)).discriminant_
            return space

        space = refit(samples) if selects else reducer.discriminant_
        # Laid out as a file gives it back, so that a loaded model rounds the same way.
        space = replace(space, whitening=np.ascontiguousarray(space.whitening))
        return cls(
            space,
            reducer.get_support(indices=True) if selects else None,
            classifier.chain_ if hasattr(classifier, "chain_") else classifier.engine_,
            getattr(classifier, "n_means", 1),
            Novelty.fit(samples, space, refit),
        )

    def updated(self, samples: Sequence[Sample]) -> Self:
        """Return a classifier that has also learned `samples`, through SOF's online stage.

        The old axes cannot tell a new class apart, so it gets an axis of its own.
        """
        features, numbers = _stacked(samples)
        new_means = [features[numbers == n].mean(axis=0) for n in np.setdiff1d(numbers, self.engine.classes)]
        space = self.space.extended(np.array(new_means)) if new_means else self.space
        arrays = self.engine.to_arrays()
        added = space.axes.shape[1] - self.engine.width
        # On a new axis, each old class has a mean of 0 and a variance of 1.
        for name in ("prototypes", "mean"):
            arrays[name] = np.pad(arrays[name], [(0, 0), (0, added)])
        rows = np.bincount(np.repeat(self.engine.classes, arrays["sizes"]), arrays["supports"])
        arrays["scatter"] = arrays["scatter"] + added * rows.reshape(-1, 1, 1)
        arrays["max_prototypes"] = np.array(MOST_PROTOTYPES)
        engine = Prototypes.from_arrays(arrays).update(space.project(features), numbers)
        return replace(self, space=space, engine=engine, novelty=self.novelty.updated(samples, space))

    def reduce(self, features: Floats) -> Floats:
        """Return the rows that the engine sees."""
        return self.space.project(features) if self.selected is None else features[:, self.selected]

    def vote(self, features: Floats) -> Ballot:
        """Classify each window of a recording."""
        points = self.reduce(features)
        if isinstance(self.engine, Prototypes):
            numbers = self.engine.predict(points, self.n_means)
        else:
            numbers = self.engine.predict(points)
        votes = np.bincount(numbers, minlength=len(self.engine.classes))
        winner = int(votes.argmax())
        likeness = self._gauge.likeness(features[numbers == winner], winner, self.novelty.scatter[winner])
        return Ballot(votes, winner, likeness, points)

    @cached_property
    def _gauge(self) -> Gauge:
        return Gauge(self.space, self.novelty.centres)

    def to_stored(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the settings and the named arrays for a file."""
        parts: dict[str, Mapping[str, Any]] = {
            "space": self.space.to_arrays(),
            "selector": {} if self.selected is None else {"columns": self.selected},
            "engine": self.engine.to_arrays(),
            "novelty": self.novelty.to_arrays(),
        }
        engine = next(name for name, kind in _ENGINES.items() if isinstance(self.engine, kind))
        arrays = {f"{part}.{name}": array for part, named in parts.items() for name, array in named.items()}
        return {"engine": engine, "n_means": self.n_means}, arrays

    @classmethod
    def from_stored(cls, settings: Mapping[str, Any], arrays: Arrays, classes: int, width: int) -> Self:
        """Rebuild what `to_stored` gave, and check that it fits that many `classes` and features."""
        space = Discriminant.from_arrays(_part(arrays, "space"))
        engine = _ENGINES[one_of("engine", settings["engine"], _ENGINES)].from_arrays(_part(arrays, "engine"))
        selected = None
        if isinstance(engine, SVMChain):
            selected = saved(arrays, "selector.columns", "i", (engine.width,), 0)
        fits = engine.width == space.axes.shape[1] if selected is None else selected.max() < width
        numbered = engine.classes.dtype.kind == "i" and np.array_equal(engine.classes, np.arange(classes))
        if not fits or not numbered or len(space.centre) != width:
            raise damaged("the features, the reducer and the classifier do not fit together")
        novelty = Novelty.from_arrays(_part(arrays, "novelty"), classes, width)
        return cls(space, selected, engine, whole("n_means", settings["n_means"]), novelty)


def _stacked(samples: Sequence[Sample]) -> tuple[Floats, Integers]:
    numbers = np.repeat([sample.number for sample in samples], [len(sample.features) for sample in samples])
    return np.concatenate([sample.features for sample in samples]), numbers


def _part(arrays: Arrays, part: str) -> Arrays:
    return {name.removeprefix(f"{part}."): a for name, a in arrays.items() if name.startswith(f"{part}.")}
