"""An estimator's features and classes in the words of the model file; docs/fit.md lists its keys."""

import json
from typing import Any

import numpy as np

from . import _native

UNKNOWN_TRAINING = json.dumps(
    {"solver": "", "l2": 0, "l1": 0, "standardize": False, "objective": 0, "gap": None, "notes": []}
)


def class_name(label: Any) -> str:
    """A label as a file would hold it."""
    return str(int(label)) if isinstance(label, float) and label.is_integer() else str(label)


def describe(estimator: Any) -> str:
    """The schema as JSON. Sparse columns are LIBSVM indices from 1, and dense ones are named x0, x1, ..."""
    family = "logistic" if len(estimator.classes_) == 2 else "softmax"
    if known := getattr(estimator, "_schema", None):
        return json.dumps(known | {"family": family})
    columns = range(
        estimator.coef_.shape[1]
        if "n_features_in_" not in vars(estimator)
        else estimator.n_features_in_
    )
    inputs: dict[str, list[Any]]
    if hasattr(estimator, "feature_names_in_"):
        inputs = {"columns": [{"name": name} for name in estimator.feature_names_in_]}
    elif getattr(estimator, "_is_sparse", False):
        inputs = {"indices": [column + 1 for column in columns]}
    else:
        inputs = {"columns": [{"name": f"x{column}"} for column in columns]}
    classes = [class_name(label) for label in estimator.classes_.tolist()]
    schema = {"family": family, "intercept": bool(estimator.fit_intercept), "classes": classes}
    return json.dumps(schema | {"na": [], "inputs": inputs})


def model(estimator: Any) -> _native.Model:
    """The estimator as it is now."""
    point = estimator._point()
    table = point.reshape(estimator.coef_.shape[1] + 1, -1)
    schema = describe(estimator)
    if hasattr(estimator, "_schema") and "indices" in estimator._schema["inputs"]:
        table = table[[*index_columns(estimator._schema["inputs"]["indices"]), -1]]
    training = getattr(estimator, "_training", UNKNOWN_TRAINING)
    if table.shape[1] > 1 and json.loads(training).get("statistics", {}).get("standard_errors"):
        # Those are of the differences from the first class.
        table = table - table[:, :1]
    point = (table if json.loads(schema)["intercept"] else table[:-1]).ravel()
    return _native.Model(schema, training, point)


def index_columns(indices: list[int]) -> list[int]:
    """The column of each LIBSVM index, as scikit-learn's loader places it."""
    return [index - min(indices[0], 1) for index in indices]


def arrange(estimator: Any, X: Any) -> Any:
    """For a model from the command line: the columns of a data frame by name, with text as indicators."""
    columns = getattr(estimator, "_schema", {}).get("inputs", {}).get("columns")
    if (
        columns is None
        or not hasattr(X, "columns")
        or list(X.columns) == list(estimator.feature_names_in_)
    ):
        return X
    import pandas as pd

    features: list[Any] = []
    for column in columns:
        if column["name"] not in X.columns:
            raise ValueError(f"X has no column {column['name']!r}, which the model needs")
        values = np.asarray(X[column["name"]])
        features += _indicators(column, values) if "levels" in column else [values]
    return pd.DataFrame(dict(zip(estimator.feature_names_in_, features, strict=True)))


def _indicators(column: dict[str, Any], values: Any) -> list[Any]:
    import warnings

    import pandas as pd

    places, distinct = pd.factorize(values)
    if (places < 0).any():
        raise ValueError(f"Input X contains NaN in column {column['name']!r}.")
    # As Python's own, a float32 would gain digits, and a time could become a count.
    spelt = distinct.astype(str) if distinct.dtype.kind in "fM" else distinct
    found = _native.find_levels(column["levels"], [class_name(value) for value in spelt.tolist()])
    if None in found:
        unseen = distinct[found.index(None)]
        warnings.warn(
            f"{unseen!r} in column {column['name']!r} was unseen in training, and is read as its first level",
            stacklevel=5,
        )
    levels = np.array([level or 0 for level in found])[places]
    return [levels == level for level in range(1, len(column["levels"]))]
