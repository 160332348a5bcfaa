"""scikit-learn's LogisticRegression. Its penalty has the strength 1 / (C * sum(s))."""

import math
from typing import Any

from common import (
    UNLIMITED,
    laid_out,
    require,
    require_model,
    sample,
    settings,
    strength_and_l1_share,
    tune_libraries,
)
from logitlab_command import Problem, Result, Solve, serve


def prepare(problem: Problem) -> Solve:
    from sklearn.linear_model import LogisticRegression

    chosen = settings(problem, solver="lbfgs", threads=problem.threads, layout="read")
    solver = chosen["solver"]
    strength, l1_share = strength_and_l1_share(problem)
    require_model(problem, softmax=solver != "liblinear", weights=True)
    if solver == "liblinear":
        require(not problem.intercept, "this solver penalises the intercept")
        require(strength > 0 and l1_share in (0, 1), "this solver does not have this penalty")
    else:
        require(solver == "saga" or not problem.l1, "this solver has no L1 penalty")
    require(solver != "newton-cholesky" or problem.n_parameters <= 20_000, "too many parameters")
    matrix = laid_out(problem, chosen["layout"])
    tune_libraries(chosen["threads"])

    def estimator(tolerance: float, most_iterations: int) -> Any:
        return LogisticRegression(
            C=1 / (strength * problem.total_weight) if strength else math.inf,
            l1_ratio=l1_share,
            solver=solver,
            tol=tolerance,
            max_iter=most_iterations,
            fit_intercept=problem.intercept,
            random_state=problem.seed,
        )

    def solve(tolerance: float) -> Result:
        model = estimator(tolerance, UNLIMITED).fit(matrix, problem.labels, problem.weights)
        intercept = model.intercept_ if problem.intercept else None
        return Result(model.coef_.T, intercept, iterations=model.n_iter_[0])

    estimator(1.0, 1).fit(matrix[sample(problem)], problem.labels[sample(problem)])
    return solve


serve(prepare)
