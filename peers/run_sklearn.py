"""scikit-learn's LogisticRegression. Its penalty has the strength 1 / (C * sum(s))."""

import math
from typing import Any

import common
from logitlab_command import Problem, Result, Solve, serve


def prepare(problem: Problem) -> Solve:
    from sklearn.linear_model import LogisticRegression

    chosen = common.settings(problem, solver="lbfgs", threads=problem.threads, layout="read")
    solver = chosen["solver"]
    strength, l1_share = common.strength_and_l1_share(problem)
    common.require_model(problem, softmax=solver != "liblinear", weights=True)
    if solver == "liblinear":
        common.require(not problem.intercept, "this solver penalises the intercept")
        common.require(
            strength > 0 and l1_share in (0, 1), "this solver does not have this penalty"
        )
    else:
        common.require(solver == "saga" or not problem.l1, "this solver has no L1 penalty")
    common.require(
        solver != "newton-cholesky" or problem.n_parameters <= 20_000, "too many parameters"
    )
    matrix = common.laid_out(problem, chosen["layout"])
    common.tune_libraries(chosen["threads"])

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
        model = estimator(tolerance, common.UNLIMITED).fit(matrix, problem.labels, problem.weights)
        intercept = model.intercept_ if problem.intercept else None
        return Result(model.coef_.T, intercept, iterations=model.n_iter_[0])

    estimator(1.0, 1).fit(matrix[common.sample(problem)], problem.labels[common.sample(problem)])
    return solve


serve(prepare)
