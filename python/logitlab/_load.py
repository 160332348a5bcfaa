"""Models from files."""

import json
from os import PathLike
from typing import Any

import numpy as np

from . import _native, _schema
from ._estimator import LogisticRegression
from ._maxent import Maxent

# A wider model would take gigabytes as `coef_`.
WIDEST = 10**8


def load(path: str | PathLike[str]) -> LogisticRegression | Maxent:
    """Reads a model of the `logitlab` command, of `save`, or a two-class one of LIBLINEAR's.

    A model of an event file gives a `Maxent`, and one of a table or a LIBSVM file a `LogisticRegression`.
    """
    model = _native.Model.open(path)
    schema_text, training, point = model.__getnewargs__()
    schema = json.loads(schema_text)
    inputs = schema["inputs"]
    if "predicates" in inputs:
        return Maxent(model)
    columns = (
        _schema.index_columns(inputs["indices"])
        if "indices" in inputs
        else range(len(model.feature_names()))
    )
    width = columns[-1] + 1 if columns else 0
    if schema["family"] not in ("logistic", "softmax") or schema["offset"] or width > WIDEST:
        raise ValueError(
            f"{path}: LogisticRegression cannot hold groups, offsets, seen pairs, one-against-rest classes or "
            f"indices past {WIDEST}; use `logitlab predict`"
        )
    rows = point.reshape(len(columns) + schema["intercept"], -1)
    table = np.zeros((rows.shape[1], width + 1))
    table[:, [*columns, *[width] * schema["intercept"]]] = rows.T
    estimator = LogisticRegression(
        fit_intercept=schema["intercept"], **_penalty(json.loads(training))
    )
    estimator.classes_ = _classes(schema["classes"])
    estimator.n_features_in_ = width
    if "columns" in inputs:
        estimator.feature_names_in_ = np.array(model.feature_names(), dtype=object)
    if len(table) == 2:
        table, training = table[1:] - table[:1], _schema.UNKNOWN_TRAINING
    estimator._keep(table)
    estimator._schema, estimator._training = schema, training
    return estimator


def _penalty(training: dict[str, Any]) -> dict[str, Any]:
    strength, statistics = training["l1"] + training["l2"], training.get("statistics")
    if not statistics:
        return {}
    if strength == 0:
        return {"C": np.inf}
    return {"C": 1 / (strength * statistics["total_weight"]), "l1_ratio": training["l1"] / strength}


def _classes(names: list[str]) -> Any:
    """Numbers and truth values, where writing them gives the same names."""
    for parse in (int, float, lambda name: name == "True"):
        try:
            values = [parse(name) for name in names]
        except ValueError:
            continue
        if [_schema.class_name(value) for value in values] == names:
            return np.array(values)
    return np.array(names, dtype=object)
