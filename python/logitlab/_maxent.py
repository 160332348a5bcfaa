"""Maximum entropy on feature dictionaries, with the methods of NLTK's classifier."""

import json
import math
import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, Literal, Self

import numpy as np

from . import _arrays, _native
from ._arrays import Features, Options, Rows, Vector
from ._summary import Summary

FeatureSet = Mapping[Any, Any]


class Distribution(dict[Any, float]):
    """Each label's probability, with the methods of NLTK's distributions."""

    def prob(self, label: Any) -> float:
        return self.get(label, 0.0)

    def logprob(self, label: Any) -> float:
        """In base 2."""
        return math.log2(self[label]) if self.get(label) else -math.inf

    def max(self) -> Any:
        return max(self, key=self.prob)

    def samples(self) -> list[Any]:
        return list(self)


def _indicators(
    featuresets: Iterable[FeatureSet], columns: dict[str, int], *, grows: bool
) -> Features:
    """A pair is the predicate `name=value` of an event file, or `name` if its value is True."""
    starts, entries = [0], []
    for featureset in featuresets:
        names = [
            str(name) if value is True else f"{name}={value}" for name, value in featureset.items()
        ]
        if grows:
            entries += sorted({columns.setdefault(name, len(columns)) for name in names})
        else:
            entries += sorted({columns[name] for name in names if name in columns})
        starts.append(len(entries))
    return (
        len(columns),
        np.array(starts, np.uintp),
        np.array(entries, np.uint32),
        np.ones(len(entries)),
    )


class Maxent:
    """A classifier with a weight for each (feature, value, label) seen in training. `train` makes one."""

    def __init__(self, model: _native.Model, labels: Sequence[Hashable] | None = None) -> None:
        self._model = model
        self._labels = list(labels or json.loads(model.__getnewargs__()[0])["classes"])
        self._columns = {name: column for column, name in enumerate(model.feature_names())}

    @classmethod
    def train(
        cls,
        train_toks: Iterable[tuple[FeatureSet, Hashable]],
        algorithm: str | None = None,
        trace: int = 0,
        *,
        labels: Iterable[Hashable] | None = None,
        gaussian_prior_sigma: float = 0,
        max_iter: int | None = None,
        l2: float | None = None,
        l1: float | None = None,
        tol: float | None = None,
        features: Literal["seen", "all"] = "seen",
        n_jobs: int | None = None,
    ) -> Self:
        """Fits pairs of a feature dictionary and a label.

        `algorithm` is a solver's name, by default "auto". The penalty is `l2` and `l1`, or the
        `gaussian_prior_sigma` of each weight. With none, separated data get `l2 = 1/events`, as on the
        command line. `trace` is accepted and prints nothing.
        """
        pairs = list(train_toks)
        classes = sorted({*(labels or ()), *(label for _, label in pairs)}, key=str)
        if len({str(label) for label in classes}) < max(len(classes), 2) or not pairs:
            raise ValueError("A model needs events, and at least 2 labels that differ as text.")
        if features not in ("seen", "all") or gaussian_prior_sigma and l2 is not None:
            raise ValueError(
                'features must be "seen" or "all", and l2 cannot go with gaussian_prior_sigma.'
            )
        if gaussian_prior_sigma:
            l2 = 1 / (gaussian_prior_sigma**2 * len(pairs))
        columns: dict[str, int] = {}
        matrix = _indicators((featureset for featureset, _ in pairs), columns, grows=True)
        places = {label: place for place, label in enumerate(classes)}
        rows = Rows(
            matrix,
            np.array([places[label] for _, label in pairs], np.uint32),
            None,
            len(classes),
            False,
        )
        options = Options(
            (algorithm or "auto").lower(), tol, max_iter, 0, _arrays.n_threads(n_jobs)
        )
        names = ([str(label) for label in classes], list(columns))
        model, is_converged = _native.fit_events(rows, options, (l2, l1), names, features == "all")
        if not is_converged or l2 is l1 is None:
            for note in json.loads(model.__getnewargs__()[1])["notes"]:
                warnings.warn(note, stacklevel=2)
        return cls(model, classes)

    def _probabilities(self, featuresets: Iterable[FeatureSet]) -> Vector:
        matrix = _indicators(featuresets, self._columns, grows=False)
        return self._model.probabilities(matrix).reshape(-1, len(self._labels))

    def labels(self) -> list[Any]:
        return list(self._labels)

    def weights(self) -> Vector:
        """In natural logarithms, feature by feature. `summary().frame` names them."""
        return self._model.__getnewargs__()[2]

    def classify(self, featureset: FeatureSet) -> Any:
        """The likeliest label. Pairs that training did not see are ignored."""
        return self.classify_many([featureset])[0]

    def classify_many(self, featuresets: Iterable[FeatureSet]) -> list[Any]:
        return [self._labels[at] for at in self._probabilities(featuresets).argmax(axis=1)]

    def prob_classify(self, featureset: FeatureSet) -> Distribution:
        return self.prob_classify_many([featureset])[0]

    def prob_classify_many(self, featuresets: Iterable[FeatureSet]) -> list[Distribution]:
        return [
            Distribution(zip(self._labels, row, strict=True))
            for row in self._probabilities(featuresets).tolist()
        ]

    def summary(self, top: int | None = None) -> Summary:
        return Summary(self._model, top)

    def show_most_informative_features(self, n: int = 10) -> None:
        print(self.summary(n))

    def save(self, path: str | PathLike[str]) -> None:
        """Writes a model file for the `logitlab` command, and for `logitlab.load`. Labels become text."""
        self._model.save(path)
