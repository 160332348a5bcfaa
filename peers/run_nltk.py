"""NLTK's GIS and IIS. They ignore the penalty, so compare the time of an iteration only."""

import math
from collections.abc import Iterator
from queue import Queue
from threading import Thread
from typing import Any

import common
import numpy as np
from logitlab_command import Problem, Result, Steps, serve


class Handover:
    """Stands in for NLTK's stopping test, to pause its loop after each iteration.

    That test would also compute the likelihood, which NLTK is thus spared.
    """

    def __init__(self) -> None:
        self.points: Queue[Any] = Queue()
        self.permits: Queue[bool] = Queue()

    def check(self, classifier: Any, _tokens: Any) -> bool:
        self.points.put(classifier.weights())
        return not self.permits.get()


def prepare(problem: Problem) -> Steps:
    from nltk.classify import maxent

    algorithm = common.settings(problem, algorithm="gis")["algorithm"]
    common.require(
        problem.model == "pairs", "it has weights for the seen pairs of an event file only"
    )
    common.require(problem.weights is None, "it takes no row weights")
    matrix = common.laid_out(problem, "sparse")
    common.require(bool(np.all(matrix.data == 1)), "its features are 0 or 1")
    rows = np.split(matrix.indices, matrix.indptr[1:-1])
    labels = problem.labels.tolist()
    tokens = [(dict.fromkeys(row.tolist(), 1), at) for row, at in zip(rows, labels, strict=True)]
    starts = problem.arrays["pair_starts"].astype(np.int64)
    columns = np.repeat(np.arange(problem.n_columns), starts[1:] - starts[:-1]).tolist()
    pairs = zip(columns, problem.arrays["pair_classes"].tolist(), strict=True)
    mapping = {(column, 1, label): at for at, (column, label) in enumerate(pairs)}
    encoding = maxent.BinaryMaxentFeatureEncoding(list(range(problem.n_classes)), mapping)
    # GIS gets the least valid constant and no correction feature, which it does not need.
    encoding.C = max(map(len, rows))
    train = getattr(maxent, f"train_maxent_classifier_with_{algorithm}")

    def steps() -> Iterator[Result]:
        handover = Handover()
        maxent.CutoffChecker = lambda _cutoffs: handover

        def loop() -> None:
            try:
                train(tokens, trace=0, encoding=encoding)
            except Exception as error:  # noqa: BLE001
                handover.points.put(error)

        Thread(target=loop, daemon=True).start()
        try:
            while not isinstance(point := handover.points.get(), Exception):
                yield Result(point * math.log(2))  # NLTK's scores are logarithms to base 2.
                handover.permits.put(True)
            raise point
        finally:
            handover.permits.put(False)

    return steps


serve(prepare)
