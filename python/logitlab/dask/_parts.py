"""The partitions of Dask's collections, and the tasks that run on each."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import dask
import dask.array as da
import numpy as np
from dask.sizeof import sizeof
from numpy.typing import NDArray
from scipy import sparse

from .. import _arrays, _native
from .._arrays import Rows, Vector

# The results that one task of a tree merges.
FAN_IN = 8


class Part(NamedTuple):
    """A partition. Its labels are places among its own classes."""

    X: Any
    classes: NDArray[Any]
    labels: NDArray[np.uint32]
    weights: Vector | None


class Whole(NamedTuple):
    """What a part must know of all the rows."""

    classes: NDArray[Any]
    factors: Vector | None
    intercept: bool


class Survey(NamedTuple):
    n_rows: int
    totals: dict[Any, float]
    column_counts: Vector
    dtypes: set[Any]


def as_matrix(block: Any) -> Any:
    """A block as rows of floats, dense or CSR."""
    if hasattr(block, "tocsr"):
        return sparse.csr_array(block.tocsr(), dtype=np.float64)
    values = np.asarray(block)
    return _arrays.plain(values, dtype=np.float32 if values.dtype == np.float32 else np.float64)


def _make_part(X: Any, y: Any, weights: Any) -> Part:
    X, y = as_matrix(X), np.asarray(y).reshape(-1)
    if weights is not None:
        weights = _arrays.plain(weights, dtype=np.float64)
        if not (np.isfinite(weights) & (weights >= 0)).all():
            raise ValueError("sample_weight must be finite numbers of at least 0.")
    if any(own is not None and len(own) != X.shape[0] for own in (y, weights)):
        raise ValueError("The partitions of X, y and sample_weight must hold the same rows.")
    return Part(X, *_arrays.encode_labels(y), weights)


def whole_rows(X: Any) -> Any:
    """A collection whose blocks each hold all columns."""
    if not dask.is_dask_collection(X):
        return da.from_array(
            X if sparse.issparse(X) else np.asarray(X), chunks={0: "auto", 1: -1}, asarray=False
        )
    if getattr(X, "ndim", 2) != 2:
        raise ValueError("X must have two dimensions.")
    return X.rechunk({1: -1}) if isinstance(X, da.Array) and X.numblocks[1] > 1 else X


def cut(values: Any, X: Any, n_blocks: int) -> list[Any]:
    """`values` cut as the rows of X are."""
    if values is None:
        return [None] * n_blocks
    lengths = X.chunks[0] if isinstance(X, da.Array) else (np.nan,)
    if not dask.is_dask_collection(values):
        lengths = (
            tuple(
                dask.compute(*map(dask.delayed(lambda own: own.shape[0]), np.ravel(X.to_delayed())))
            )
            if np.isnan(lengths).any()
            else lengths
        )
        values = da.from_array(np.asarray(values), chunks=-1)
    if isinstance(values, da.Array) and not np.isnan([*lengths, *values.chunks[0]]).any():
        if sum(lengths) != len(values):
            raise ValueError(
                f"X has {sum(lengths)} rows, and y or sample_weight has {len(values)}."
            )
        values = values.rechunk({0: lengths})
    blocks = list(np.ravel(values.to_delayed()))
    if len(blocks) != n_blocks:
        raise ValueError("X, y and sample_weight must have the same partitions.")
    return blocks


def persist(X: Any, y: Any, sample_weight: Any) -> list[Any]:
    """The parts, kept on the workers. Dask spills them to disk if need be, and makes a lost one again."""
    blocks = list(np.ravel(X.to_delayed()))
    columns = (blocks, cut(y, X, len(blocks)), cut(sample_weight, X, len(blocks)))
    return list(dask.persist(*map(dask.delayed(_make_part), *columns)))


def reduce(
    task: Callable[..., Any], merge: Callable[[Sequence[Any]], Any], parts: list[Any], *shared: Any
) -> Any:
    """Runs `task(part, place, *shared)` on each part, and merges the results up a tree, in a fixed order."""
    once = dask.delayed(_Shared(shared), traverse=False)
    level = [dask.delayed(_call)(task, part, place, once) for place, part in enumerate(parts)]
    while len(level) > 1:
        level = [
            dask.delayed(merge)(level[at : at + FAN_IN]) for at in range(0, len(level), FAN_IN)
        ]
    return level[0].compute(optimize_graph=False)


class _Shared:
    """Arguments that Dask sends once, and does not look into."""

    def __init__(self, arguments: tuple[Any, ...]) -> None:
        self.arguments = arguments


def _call(task: Callable[..., Any], part: Part, place: int, shared: _Shared) -> Any:
    return task(part, place, *shared.arguments)


def _rows(part: Part, whole: Whole) -> Rows | None:
    """`None` if no row has weight."""
    places = np.searchsorted(whole.classes, part.classes).astype(np.uint32)
    labels = part.labels if len(places) == len(whole.classes) else places[part.labels]
    weights = part.weights
    if whole.factors is not None:
        weights = whole.factors[labels] * (1.0 if weights is None else weights)
    if not len(labels) or weights is not None and not weights.any():
        return None
    weights = None if weights is None else _arrays.plain(weights)
    return Rows(
        _arrays.features(part.X),
        _arrays.plain(labels),
        weights,
        len(whole.classes),
        whole.intercept,
    )


def survey(part: Part, _: int) -> Survey:
    totals = np.bincount(part.labels, part.weights, len(part.classes))
    counts = _native.column_counts(_arrays.features(part.X))
    dtypes = {part.classes.dtype} if len(part.labels) else set()
    return Survey(
        len(part.labels),
        dict(zip(part.classes.tolist(), totals.tolist(), strict=True)),
        counts,
        dtypes,
    )


def merge_surveys(surveys: Sequence[Survey]) -> Survey:
    labels = dict.fromkeys(label for own in surveys for label in own.totals)
    return Survey(
        sum(own.n_rows for own in surveys),
        {label: sum(own.totals.get(label, 0.0) for own in surveys) for label in labels},
        np.sum([own.column_counts for own in surveys], axis=0),
        set().union(*(own.dtypes for own in surveys)),
    )


def sample(
    part: Part, place: int, whole: Whole, counts: Any, seed: int
) -> list[tuple[Any, Any, Vector]]:
    if (rows := _rows(part, whole)) is None:
        return []
    chosen, weights = _native.sample(
        rows, (counts[0], counts[1], _arrays.plain(counts[2])), (seed << 32) + place
    )
    return [(part.X[chosen], rows.labels[chosen], weights)]


def merge_samples(samples: Sequence[list[Any]]) -> list[Any]:
    return [piece for pieces in samples for piece in pieces]


def answer(part: Part, _: int, whole: Whole, question: Any) -> Vector | None:
    rows = _rows(part, whole)
    kind, vectors, columns = question
    return (
        None
        if rows is None
        else _native.answer(rows, (kind, [_arrays.plain(own) for own in vectors], columns))
    )


def merge_answers(answers: Sequence[Vector | None]) -> Vector | None:
    given = [_arrays.plain(own) for own in answers if own is not None]
    return _native.merge(given) if given else None


def _size(part: Part) -> int:
    """Tells Dask what to spill. SciPy's sparse arrays are counted by their parts."""
    arrays = (part.X.data, part.X.indices, part.X.indptr) if sparse.issparse(part.X) else (part.X,)
    return sum(own.nbytes for own in (*arrays, part.labels, part.weights) if own is not None)


sizeof.register(Part, _size)
