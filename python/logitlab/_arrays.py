"""Arrays in the forms that the native module reads."""

import os
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native

Vector = NDArray[np.float64]
Features = NDArray[Any] | tuple[int, NDArray[np.uintp], NDArray[np.uint32], Vector]


class Rows(NamedTuple):
    features: Features
    labels: NDArray[np.uint32]
    weights: Vector | None
    n_classes: int
    intercept: bool


class Options(NamedTuple):
    solver: str
    tol: float | None
    max_iterations: int | None
    seed: int
    threads: int


def n_threads(n_jobs: int | None) -> int:
    """0 stands for one a core. joblib sets OMP_NUM_THREADS in its workers, so that they share the cores."""
    if n_jobs is None:
        limit = os.environ.get("OMP_NUM_THREADS", "")
        return int(limit) if limit.isdecimal() else 0
    return (
        n_jobs if n_jobs > 0 else 0 if n_jobs >= -1 else max((os.cpu_count() or 1) + 1 + n_jobs, 1)
    )


def plain(values: Any, dtype: Any = None) -> NDArray[Any]:
    """Contiguous and aligned, which an array that came over a wire or from a file may not be."""
    array: NDArray[Any] = np.require(np.asarray(values), dtype, ["C", "A"])
    # NumPy calls an empty array aligned wherever it points.
    return array if array.size else array.copy()


def is_ready(X: Any) -> bool:
    """Whether X is a matrix that needs no conversion."""
    is_matrix = type(X) is np.ndarray or getattr(X, "format", None) == "csr"
    return is_matrix and X.ndim == 2 and 0 not in X.shape and X.dtype in (np.float64, np.float32)


def features(X: Any) -> Features:
    """A dense matrix of floats as it is, or the arrays of a CSR matrix, shared where their types allow."""
    if isinstance(X, np.ndarray):
        return X if X.flags.aligned and X.size else X.copy()
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    columns = plain(X.indices)
    return (
        X.shape[1],
        X.indptr.astype(np.uintp),
        columns.view(np.uint32) if columns.dtype == np.int32 else columns.astype(np.uint32),
        plain(X.data, np.float64),
    )


def encode_labels(y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.uint32]]:
    """The classes in order, and each row's place among them."""
    if y.dtype.kind in "biuf" and y.size:
        with np.errstate(invalid="ignore"):
            whole = plain(y, dtype=np.int64)
        is_exact = np.can_cast(y.dtype, np.int64) or np.array_equal(whole, y)
        if is_exact and (encoded := _native.encode_labels(whole)):
            return np.array(encoded[0]).astype(y.dtype), encoded[1]
    if y.dtype.kind == "O":
        # Sorting Python objects is slow, so sort only those that differ.
        from pandas import factorize

        places, classes = factorize(y, sort=True, use_na_sentinel=False)
    else:
        classes, places = np.unique(y, return_inverse=True)
    return classes, places.astype(np.uint32)
