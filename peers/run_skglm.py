"""skglm's proximal Newton solver with working sets, whose objective is logitlab's."""

from typing import Any

import common
import numpy as np
from logitlab_command import Problem, Result, Solve, serve


def prepare(problem: Problem) -> Solve:
    from skglm import SparseLogisticRegression

    chosen = common.settings(problem, threads=1, layout="read")
    common.require_model(problem, softmax=False, weights=False)
    common.require(problem.l1 > 0, "it is a solver for the L1 penalty")
    strength, l1_share = common.strength_and_l1_share(problem)
    matrix = common.laid_out(problem, chosen["layout"], by_column=True)
    common.tune_libraries(chosen["threads"])

    def estimator(tolerance: float, most_iterations: int) -> Any:
        return SparseLogisticRegression(
            alpha=strength,
            l1_ratio=l1_share,
            tol=tolerance,
            max_iter=most_iterations,
            fit_intercept=problem.intercept,
        )

    def solve(tolerance: float) -> Result:
        model = estimator(tolerance, common.UNLIMITED).fit(matrix, problem.labels)
        intercept = model.intercept_ if problem.intercept else None
        return Result(model.coef_, intercept, iterations=model.n_iter_)

    # Numba compiles for each layout, so the sample must have that of the matrix.
    few = matrix[common.sample(problem)]
    few = np.asfortranarray(few) if isinstance(few, np.ndarray) else few
    estimator(1e-12, 2).fit(few, problem.labels[common.sample(problem)])
    return solve


serve(prepare)
