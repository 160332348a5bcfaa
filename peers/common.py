"""What the peers share: their refusals, their layouts and their threads."""

from typing import Any

import numpy as np
from logitlab_command import Problem, Unsupported

UNLIMITED = 1_000_000
"""An iteration limit that leaves stopping to the tolerance."""


def require(holds: bool, reason: str) -> None:
    if not holds:
        raise Unsupported(reason)


def settings(problem: Problem, **defaults: Any) -> dict[str, Any]:
    """The config's parameters over `defaults`. One that the peer does not have is an error."""
    for name in problem.parameters.keys() - defaults.keys():
        raise ValueError(f"unknown parameter `{name}`; this peer has {', '.join(defaults)}")
    return defaults | problem.parameters


def require_model(problem: Problem, *, softmax: bool, weights: bool) -> None:
    """Declines all but the logistic model and, where the peer has it, softmax."""
    is_softmax = problem.model == "softmax" and problem.n_classes > 2
    require(problem.model == "logistic" or softmax and is_softmax, "it does not have this model")
    require(problem.offsets is None, "it takes no offsets")
    require(weights or problem.weights is None, "it takes no row weights")


def laid_out(problem: Problem, layout: str, *, by_column: bool = False) -> Any:
    """The matrix as `read`, `dense` or `sparse`, stored by row or by column."""
    from scipy.sparse import csc_matrix, csr_matrix

    matrix = problem.matrix()
    if not {"read": not problem.is_sparse, "dense": True, "sparse": False}[layout]:
        return csc_matrix(matrix) if by_column else csr_matrix(matrix)
    require(problem.n_rows * problem.n_columns <= 5e8, "the dense matrix would be over 4 GB")
    dense = matrix.toarray() if problem.is_sparse else matrix
    return np.asfortranarray(dense) if by_column else np.ascontiguousarray(dense)


def sample(problem: Problem) -> Any:
    """A few rows of each class: enough to load and compile a peer's code before the clock starts."""
    rows = [np.flatnonzero(problem.labels == label)[:8] for label in range(problem.n_classes)]
    return np.concatenate(rows)


def strength_and_l1_share(problem: Problem) -> tuple[float, float]:
    """The penalty as  strength * (share * |w|_1 + (1 - share) / 2 * |w|^2)."""
    strength = problem.l1 + problem.l2
    return strength, problem.l1 / strength if strength else 0.0


def tune_libraries(threads: int) -> None:
    """Sets the threads of the libraries loaded so far, and turns off checks of the input."""
    import warnings

    import sklearn
    from threadpoolctl import threadpool_limits

    threadpool_limits(threads)
    sklearn.set_config(assume_finite=True, skip_parameter_validation=True)
    warnings.simplefilter("ignore")
